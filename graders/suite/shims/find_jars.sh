#!/bin/sh
# For each GROUP:ARTIFACT:VERSION, prints the path of its jar and the text of its pom, each followed by a NUL.
# Either is empty if there is no such file. Of the versions, it takes the one asked for, or else the newest.
for library; do
	rest=${library#*:}
	artifact=${rest%:*}
	folder=$(echo "${library%%:*}" | tr . /)/$artifact
	base=
	for home in "/usr/local/share/maven-repo/$folder" "/usr/share/maven-repo/$folder"; do
		[ -d "$home" ] || continue
		# Debian's names, such as debian-android, would sort as newer than any number.
		for version in "${rest#*:}" $(cd "$home" && printf '%s\n' [0-9]* | sort -rV) debian; do
			[ -f "$home/$version/$artifact-$version.jar" ] && base=$home/$version/$artifact-$version && break 2
		done
	done
	printf '%s\0' "${base:+$base.jar}"
	[ -n "$base" ] && [ -f "$base.pom" ] && cat "$base.pom"
	printf '\0'
done
