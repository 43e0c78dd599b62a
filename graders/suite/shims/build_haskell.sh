#!/bin/bash
# Builds ENTRY into OUTPUT. A module may lie below any folder on the way to one of the SOURCES, such as src or lib.
options=(-O1 -v0 -outputdir /tmp/objects "-i${ENTRY%/*}")
while read -r folder; do
	while [ "$folder" != . ]; do
		folder=${folder%/*}
		options+=("-i$folder")
	done
done <<<"$SOURCES"

# runghc and GHCi take a main function from a module of any name.
module=$(sed -n 's/^\(> \)\?module  *\([[:alnum:]_.]*\).*/\2/p' "$ENTRY" | head -n 1)
options+=(-main-is "${module:-Main}")

# Cabal passes on a package's language and extensions. Those that this GHC does not know are left out.
known=$(ghc --supported-extensions)
while read -r extension; do
	! grep -qx "$extension" <<<"$known" || options+=("-X$extension")
done < <(find . -maxdepth 3 \( -name '*.cabal' -o -name package.yaml \) -type f -exec awk '
	/^[ \t]*--/ { next }
	/:/ { listed = tolower($0) ~ /^[ \t]*default-(extensions|language):/ }
	listed' {} + | grep -oE '\b[A-Z][[:alnum:]]+' | sort -u)
exec ghc "${options[@]}" "$@" -o "$OUTPUT" "$ENTRY"
