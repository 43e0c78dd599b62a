#!/bin/bash
# Builds the SOURCES that lie beside ENTRY into OUTPUT, with the other packages of their module.
export GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0 GOMAXPROCS=2 GOFLAGS=-mod=mod
folder=${ENTRY%/*}
root=$folder
while [ "$root" != . ] && [ ! -f "$root/go.mod" ]; do root=${root%/*}; done

# A go.mod that names a newer Go, or modules that cannot be fetched, would stop even a program that needs neither.
module=$(sed -n 's/^module[[:space:]]*//p' "$root/go.mod" 2>/dev/null | head -n 1)
printf 'module %s\ngo %s\n' "${module:-program}" "$(go env GOVERSION | grep -oE '[0-9]+\.[0-9]+' | head -n 1)" >"$root/go.mod"

files=()
while read -r source; do
	[ "${source%/*}" != "$folder" ] || files+=("./${source##*/}")
done <<<"$SOURCES"
cd "$folder" || exit
exec go build "$@" -o "$OUTPUT" "${files[@]}"
