#!/bin/sh
apt-get install -y --no-install-recommends arduino-core-avr gcc-avr avr-libc gcc libc6-dev libsimavr-dev libelf-dev
gcc -I/usr/include/simavr -o /usr/local/bin/watch-led watch-led.c -lsimavr -lelf

# The Arduino core is compiled once, here, and not for each sketch.
avr=/usr/share/arduino/hardware/arduino/avr
echo "-mmcu=atmega328p -DF_CPU=16000000L -DDECIMAL_DIG=9 -Os -I$avr/cores/arduino -I$avr/variants/standard" >/opt/uno
avr-gcc @/opt/uno -w -c $avr/cores/arduino/*.c
avr-g++ @/opt/uno -w -std=gnu++11 -c $avr/cores/arduino/*.cpp
avr-ar rcs /opt/core.a ./*.o
