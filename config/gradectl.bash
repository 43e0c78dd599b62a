# shellcheck shell=bash
# Completion for gradectl, from what its --help says. Anything but a command or an option is a path.

_gradectl() {
	local word=${COMP_WORDS[COMP_CWORD]} choices=

	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ $word == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- ' --[a-z-]+')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _gradectl gradectl
