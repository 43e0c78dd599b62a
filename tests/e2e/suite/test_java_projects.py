"""Maven and Gradle projects."""
import pytest

from helpers import detail, suite, verdicts
from stack import EXAMPLES

pytestmark = pytest.mark.slow
EXAMPLE = EXAMPLES / "maven"
POM = (EXAMPLE / "solution/pom.xml").read_text()
CODE = "src/main/java/com/example/test/"
WORDS = """
    package com.example.test;
    public class Words {
        public static String greeting() throws Exception {
            return new String(Words.class.getResourceAsStream("/greeting.txt").readAllBytes());
        }
    }
"""
SOURCES = {CODE + "Words.java": WORDS, "src/main/resources/greeting.txt": "hi"}
TESTS = {"src/test/resources/expected.txt": "hi", "src/test/java/com/example/test/WordsTest.java": """
    package com.example.test;
    import org.junit.jupiter.api.*;
    class WordsTest {
        @Test void greets() throws Exception {
            org.assertj.core.api.Assertions.assertThat(WordsTest.class.desiredAssertionStatus()).isTrue();
            assert Words.greeting().equals(new String(getClass().getResourceAsStream("/expected.txt").readAllBytes()));
        }
        @Disabled @Test void later() { Assertions.fail(); }
    }
"""}


def below(folder, files):
    return {folder + path: content for path, content in files.items()}


def test_a_project_gets_its_grade_whole_or_as_its_sources(local):
    assignment = suite({"unit": {"kind": "junit", "decoys": False}, "files": "src/test"}, solution="solution")
    whole = below("lab/", SOURCES | {
        "pom.xml": "\ufeff" + POM.replace("\n", "\r\n"), "target/classes/greeting.txt": "stale",
        "src/main/java/module-info.java": "module lab { requires java.sql; }",
        "src/test/java/com/example/test/WordsTest.java": "class WordsTest { half written",
        ".mvn/wrapper/Downloader.java": "class Downloader { public static void main(String[] a) {} }"})
    lacking = SOURCES | {CODE + "Words.java": WORDS.replace("public class", "import no.such.Thing; public class"),
                         "build.gradle.kts": 'dependencies {\n api("no.such:thing:1.0")\n // api("a:b:1")\n}'}
    reports = local.grade_all(assignment | TESTS | below("solution/", SOURCES | {"pom.xml": POM}), whole, SOURCES,
                              SOURCES | {"src/main/resources/greeting.txt": "ho"}, lacking, options=["--no-speedups"])
    assert list(map(verdicts, reports)) == [["passed"], ["passed"], ["wrong_output"], ["build_failed"]]
    assert "AssertionError" in detail(reports[2]["tests"][0], "It said")
    assert reports[3]["build"]["log"].startswith("The project asks for no.such:thing, which is not installed here")


def test_the_declared_class_starts_the_program_with_the_declared_libraries(local):
    def program(name, text):
        return {f"{CODE}{name}.java": f"""
            package com.example.test;
            class {name} {{ public static void main(String[] a) {{ System.out.print({text}); }} }}"""}

    sources = program("Main", 0) | program("App", 'org.assertj.core.util.Strings.concat("o", "k")')
    gradle = "dependencies { implementation group: 'org.assertj', name: 'assertj-core', version: '99' }\n" \
             "application {\n    mainClass = 'com.example.test.App'\n}"
    pom = POM.replace("<properties>", "<properties><exec.mainClass>com.example.test.App</exec.mainClass>")
    reports = local.grade_all(suite({"stdout": "ok"}, build="gradle"), sources | {"pom.xml": pom},
                              below("app/", sources | {"build.gradle": gradle}) | {"settings.gradle": "include 'app'"})
    assert list(map(verdicts, reports)) == [["passed"]] * 2
