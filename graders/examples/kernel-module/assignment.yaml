# A module that greets its parameter in /proc/hello, and takes that file away again. It is loaded in a guest,
# whose kernel it may crash as it likes.
require: hello.c
provide: {Kbuild: "obj-m := hello.o"}
build: {kind: command, command: make -s -C /opt/headers M=/work modules, run: boot}
limits: {time: 60s, memory: 768MiB}
solution: solution
samples: {wrong: 1}
tests:
  - {name: greets, args: ["insmod hello.ko who=class && cat /proc/hello"], stdout: "Hello, class!"}
  - {name: cleans up, args: ["insmod hello.ko && rmmod hello && ls /proc | grep -c hello"], stdout: "0", needs: greets}
