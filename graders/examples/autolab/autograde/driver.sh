#!/bin/sh
# The student sees all that this prints. Its last line holds the scores.
ordinary=0
centuries=0

# Succeeds if the program answers the year $1 with $2.
answers() {
	answer=$(echo "$1" | timeout 5 ./leap)
	[ "$answer" = "$2" ] && return
	echo "For the year $1, your program printed '$answer' instead of '$2'."
	return 1
}

if gcc -Wall -o leap leap.c; then
	answers 2024 yes && answers 2023 no && ordinary=6
	answers 2000 yes && answers 1900 no && centuries=4
else
	echo "leap.c does not compile. Mend the first error above."
fi
echo "{\"scores\": {\"Ordinary years\": $ordinary, \"Centuries\": $centuries}}"
