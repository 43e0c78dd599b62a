#!/bin/sh
apt-get install -y --no-install-recommends gcc-arm-none-eabi qemu-system-arm
