#!/bin/sh
# boot COMMAND runs a shell command in a fresh guest that has the modules of this folder, and prints its output.
set -e
mkdir -p /tmp/guest/bin /tmp/guest/proc /tmp/guest/dev
cp ./*.ko /tmp/guest
cd /tmp/guest
cp /bin/busybox bin
ln -s busybox bin/sh
printf '#!/bin/sh\n/bin/busybox --install -s /bin\nmount -t proc proc /proc; mount -t devtmpfs dev /dev\n(%s) 2>&1 | cat >/dev/ttyS1\nreboot -f\n' "$1" >init
chmod +x init
find . | cpio --quiet -o -H newc >../initrd
exec qemu-system-x86_64 -m 128 -nodefaults -display none -no-reboot -serial file:/dev/stderr -serial file:/dev/stdout \
	-kernel /opt/vmlinuz -initrd ../initrd -append 'console=ttyS0 quiet panic=-1 oops=panic'
