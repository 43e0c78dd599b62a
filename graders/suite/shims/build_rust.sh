#!/bin/bash
# Builds ENTRY into OUTPUT as `cargo run` would, with its package's library, but optimised.
root=${ENTRY%/*}
while [ "$root" != . ] && [ ! -f "$root/Cargo.toml" ]; do root=${root%/*}; done

# Prints a key of one table of Cargo.toml.
setting() {
	[ ! -f "$root/Cargo.toml" ] ||
		sed -n "/^\[$1\]/,/^\[/s/^$2 *= *[\"']\([[:alnum:]_.+-]*\).*/\1/p" "$root/Cargo.toml" | head -n 1
}

edition=$(setting package edition)
# Cargo writes the newest edition that it knows, and most code is the same in the one before.
rustc --edition "${edition:=2021}" --print sysroot &>/dev/null || edition=2021
CARGO_PKG_NAME=$(setting package name)
CARGO_PKG_VERSION=$(setting package version)
export CARGO_PKG_NAME=${CARGO_PKG_NAME:-program} CARGO_PKG_VERSION=${CARGO_PKG_VERSION:-0.0.0}
options=(-O -C debug-assertions=on -C strip=debuginfo)
[[ $* == *--edition* ]] || options+=(--edition "$edition")

library=$(grep -m 1 '/lib\.rs$' <<<"$SOURCES") || true
if [ -n "$library" ] && [ "$library" != "$ENTRY" ] && ! grep -qE '^\s*(pub )?mod lib\b' "$ENTRY"; then
	name=$(setting lib name)
	name=${name:-$(setting package name)}
	# With only src/ at hand, the library is the first crate that the program uses and that is no other.
	if [ -z "$name" ]; then
		name=$(grep -oP '(?<![\w:])(?!(std|core|alloc|crate|self|super|[iuf]\d+|[iu]size|str|char)::)[a-z]\w*(?=::)' "$ENTRY" |
			while read -r word; do grep -qE "(mod |::|\{|, )$word\b" "$ENTRY" || echo "$word"; done | head -n 1)
	fi
	if [ -n "$name" ]; then
		name=${name//-/_}
		rustc "${options[@]}" "$@" --crate-type rlib --crate-name "$name" -o "${OUTPUT%/*}/lib$name.rlib" "$library"
		options+=(--extern "$name=${OUTPUT%/*}/lib$name.rlib")
	fi
fi
exec rustc "${options[@]}" "$@" --crate-name program -o "$OUTPUT" "$ENTRY"
