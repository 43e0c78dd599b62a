#!/bin/sh
# Installs those of the named Debian packages that are missing, and starts no service in doing so.
set -eu

missing=
for package; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
if [ "$(id -u)" != 0 ]; then
	# shellcheck disable=SC2086
	exec sudo "$0" $missing
fi

echo "Installing$missing"
new_services=
for service in nginx postgresql docker-registry apache2 apache-htcacheclean pgbouncer prometheus; do
	[ -e "/etc/init.d/$service" ] || new_services="$new_services $service"
done
# Debian starts a service when its package is installed, unless this file forbids it.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap 'rm -f $policy' EXIT
	trap 'exit 1' INT TERM
	printf '#!/bin/sh\nexit 101\n' >$policy
	chmod +x $policy
fi
apt-get update -qq
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
for service in $new_services; do
	[ ! -e "/etc/init.d/$service" ] || update-rc.d "$service" disable
done
