# Firmware for an STM32F405 that asks for a word on USART1 and sends it back in capitals.
require: main.c
provide: [startup.c, flash.ld]
build:
  kind: command
  command: arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O1 -ffreestanding -nostdlib -T flash.ld -o firmware.elf *.c -lgcc
  run: qemu-system-arm -M netduinoplus2 -display none -monitor none -serial stdio -no-reboot -kernel firmware.elf
limits: {time: 3s}
solution: solution
samples: {wrong: 1}
tests:
  - name: "shouts {0}"
    each: [[abc, ABC], [r2d2, R2D2]]
    dialogue: [{expect: "word?", send: "{0}"}, {expect: "{1}"}]
