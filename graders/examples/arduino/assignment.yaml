# The built-in LED flashes for 200 ms, once a second. Times are the simulated chip's, so load cannot change them.
require: "*.ino"
build:
  kind: command
  command: avr-g++ @/opt/uno -std=gnu++11 -include Arduino.h -o sketch.elf -x c++ *.ino -x none /opt/core.a
  run: watch-led sketch.elf
solution: solution
samples: {wrong: 0}
tests:
  - name: flashes on time
    stdout: "high 200\nlow 800\nhigh 200\nlow 800\nhigh 200\n"
    compare: {tolerance: 0.02}
    limits: {time: 10s}
