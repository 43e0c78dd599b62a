# Students send their whole Maven or Gradle project, or only its src folder.
build: maven
solution: solution
samples: {wrong: 5}
tests:
  - {unit: junit, files: src/test, total: 10}
