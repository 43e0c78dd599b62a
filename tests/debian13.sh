#!/bin/sh
# Runs a command in a copy of this checkout on Debian 13, with the node's own GCC, CMake and Node.js. It needs root.
# Usage: debian13.sh PACKAGES COMMAND...
set -eu

if [ -z "${DEBIAN13_ROOT:-}" ]; then
	DEBIAN13_ROOT=$(mktemp -d /var/tmp/debian13.XXXXXX)
	export DEBIAN13_ROOT
	# Its mounts go with the namespace, before this removes it.
	trap 'rm -rf --one-file-system "$DEBIAN13_ROOT"' EXIT
	unshare --mount --propagation private "$0" "$@"
	exit
fi

root=$DEBIAN13_ROOT
mmdebstrap --quiet --variant=apt --include="$1" trixie "$root"
shift
chmod 755 "$root"
mkdir -p "$root/gradespool" "$root/old" "$root/run/gradespool-sandbox" /run/gradespool-sandbox
git ls-files -z | xargs -0 cp --parents -t "$root/gradespool"
for tool in cc c++ gcc g++ cmake node npm; do
	[ ! -e "/usr/local/bin/$tool" ] || cp -a "/usr/local/bin/$tool" "$root/usr/local/bin/"
done
cp -n /etc/ld.so.conf.d/* "$root/etc/ld.so.conf.d/"
cp /etc/hosts "$root/etc/"

# Not chroot, in which no user namespace can be made. The lock on slots is the machine's, as the cgroups are.
mount --bind "$root" "$root"
for folder in /dev /proc /sys /opt /run/gradespool-sandbox; do
	mount --rbind "$folder" "$root$folder"
done
cd "$root"
pivot_root . old
umount --lazy /old
cd /gradespool
ldconfig
exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root "$@"
