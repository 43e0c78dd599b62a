#!/bin/sh
apt-get install -y --no-install-recommends linux-headers-cloud-amd64 make qemu-system-x86 busybox-static cpio
headers=$(echo /usr/src/linux-headers-*-cloud-amd64)
ln -s "$headers" /opt/headers
apt-get download "linux-image-${headers#*linux-headers-}"
dpkg-deb --extract linux-image-*.deb kernel
install -m 644 kernel/boot/vmlinuz-* /opt/vmlinuz
install boot.sh /usr/local/bin/boot
