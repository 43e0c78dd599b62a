#!/bin/bash
# Builds ENTRY into OUTPUT with the modules of SOURCES that it needs. They are copied to one folder, under the
# names of their modules, with a first line that keeps the student's paths in messages.
top=$PWD
mkdir /tmp/modules
cd /tmp/modules || exit

# A file that was written for `ocaml FILE` has directives, which the compiler does not know.
without_directives() {
	sed -E -e '1s/^#!.*//' \
		-e 's/^\s*#(load|require|directory|mod_use)\s*"[^"]*"//' \
		-e 's/^\s*#use\s*"topfind"//' \
		-e 's/^\s*#use\s*"([^"]*\/)?(\w+)\.ml"/include \u\2/' "$1"
}

copy() {
	[ -e "$2" ] || { echo "# 1 \"${1//\"/}\"" && without_directives "$top/$1"; } >"$2"
}

copy "$ENTRY" gradespool_main.ml
libraries=()
while read -r source; do
	name=${source##*/}
	[[ $name =~ ^[[:alpha:]][[:alnum:]_]*\.mli?$ && ${source%i} != "$ENTRY" ]] || continue
	copy "$source" "${name,}"
	[[ $name == *.ml && -f $top/${source%/*}/dune ]] || continue
	library=$(tr '\n' ' ' <"$top/${source%/*}/dune" | sed -n 's/.*(library[^;]*(name  *\([[:alnum:]_]*\)).*/\1/p')
	module=${name%.ml}
	[ -z "$library" ] || libraries+=("${library,} ${module^}")
done <<<"$SOURCES"

# Dune wraps a library's modules in one of the library's name, unless it has such a module itself.
for member in "${libraries[@]}"; do
	read -r library module <<<"$member"
	[ -e "$library.ml" ] || echo "module $module = $module" >>"$library.wrapper"
done
for wrapper in *.wrapper; do
	[ ! -e "$wrapper" ] || mv "$wrapper" "${wrapper%.wrapper}.ml"
done

# Lists each module after those that it needs.
declare -A seen
ordered=()
visit() {
	local file needed
	[ -z "${seen[$1]}" ] || return 0
	seen[$1]=yes
	for file in "$1.mli" "$1.ml"; do
		[ -e "$file" ] || continue
		for needed in $(ocamldep -modules "$file" 2>/dev/null | cut -d : -f 2); do visit "${needed,}"; done
		ordered+=("$file")
	done
}
visit gradespool_main
exec ocamlopt -I +unix -I +str unix.cmxa str.cmxa "$@" -o "$OUTPUT" "${ordered[@]}"
