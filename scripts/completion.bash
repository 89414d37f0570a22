# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completes perf-profgen and, once this file is loaded, `perf profgen`. Every word comes from --help-all.

# Prints what may follow an option that takes a value, or nothing if that is not a fixed list.
_perf_profgen_values() {
	local help=$1 option=$2

	if [[ $option == --format ]]; then
		sed -n '/^Formats:/,/^$/{/^ /p;}' <<<"$help" | tr -d ,
	else
		sed -n "s/^  \(-., \)\{0,1\}$option=\([^ ]*|[^ ]*\).*/\2/p" <<<"$help" |
			tr '|' '\n' | grep -v '^[[:upper:]]'
	fi
}

_perf_profgen() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split help choices first=1 index
	_init_completion -s || return

	local -a program=("${words[0]}")
	if [[ ${words[0]##*/} == perf ]]; then
		program+=(profgen)
		first=2
	fi
	for ((index = first; index < cword; index++)); do
		if [[ ${words[index]} == -- ]]; then
			# _command_offset counts in COMP_WORDS, which is split at '=' too.
			while [[ ${COMP_WORDS[index]} != -- ]]; do ((index++)); done
			_command_offset $((index + 1))
			return
		fi
	done
	__expand_tilde_by_ref 'program[0]'
	help=$("${program[@]}" --help-all 2>/dev/null) || return

	if [[ $prev =~ ^--[a-z-]+$ && $help =~ [\ ,]\ $prev=([^[:space:]]+) ]]; then
		case ${BASH_REMATCH[1]} in
		DIR) _filedir -d ;;
		FILE*) _filedir ;;
		*) choices=$(_perf_profgen_values "$help" "$prev") ;;
		esac
	elif [[ $split == true ]]; then
		return
	elif [[ $cur == -* ]]; then
		choices=$(
			sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*=\{0,1\}\).*/\2/p' <<<"$help"
			grep -F " perf profgen ${words[first]} " <<<"$help" | grep -o -e '--[a-z][a-z-]*'
		)
	elif ((cword == first)); then
		choices=$(sed -n 's/^ *perf profgen \([a-z][a-z]*\) .*/\1/p' <<<"$help")
	else
		_filedir
	fi
	if [[ ${choices-} ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
		[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
	fi
}

# perf's own completion knows only its built-in commands. It still gets all of those.
_perf_or_profgen() {
	if [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} == profgen ]]; then
		compopt +o bashdefault +o default +o nospace
		_perf_profgen
		return
	fi
	if ! declare -F _perf >/dev/null; then
		_completion_loader perf
		_perf_profgen_attach
	fi
	! declare -F _perf >/dev/null || _perf "$@"
	if [[ $COMP_CWORD -eq 1 && profgen == "$2"* ]]; then
		COMPREPLY+=(profgen)
	fi
}

_perf_profgen_attach() {
	complete -o bashdefault -o default -o nospace -F _perf_or_profgen perf
}

complete -F _perf_profgen perf-profgen
_perf_profgen_attach
