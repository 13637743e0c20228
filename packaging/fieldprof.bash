# shellcheck shell=bash
# Bash completion. Commands, options, events and metrics all come from the program itself.

# _fieldprof_values PROGRAM COMMAND OPTION: fails if the option takes a file, or nothing.
_fieldprof_values() {
	case $2:$3 in
	*:-e | *:--event) "$1" list events --format csv | sed 1d | cut -d, -f3 ;;
	*:-M | *:--metrics) "$1" list metrics --format csv | sed 1d | cut -d, -f3 ;;
	*:-s | *:--sort | *:--outliers)
		echo comm process pid tid ancestry command dso symbol srcline context cpu pmu board firmware boot mark
		;;
	*:--rank-by) echo blocked runnable ;;
	*:--source) echo kmod perf ;;
	report:-g | report:--call-graph) echo caller callee ;;
	export:--format) echo fieldprof folded pprof html trace ;;
	diff:--format) echo text csv json html ;;
	*:--format) echo text csv json ;;
	*) return 1 ;;
	esac
}

_fieldprof() {
	local program=$1 word=$2 option=$3 command=${COMP_WORDS[1]} words listed=''

	COMPREPLY=()
	# Bash makes a word of the = in --option=value.
	[ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[[ " ${COMP_WORDS[*]::COMP_CWORD} " != *' -- '* ]] || return 0
	if ((COMP_CWORD == 1)) || [ "$command" = help ]; then
		words="--help --version $("$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')"
	elif words=$(_fieldprof_values "$program" "$command" "$option" 2>/dev/null); then
		[[ $word != *,* ]] || listed=${word%,*},
	elif [[ $word = -* ]]; then
		words="--help $("$program" "$command" --help 2>/dev/null |
			sed -En 's/^  (-., |    )(--[a-z-]+).*/\2/p')"
	fi
	# Not compgen -W, which would expand the names in a user's catalogue.
	mapfile -t COMPREPLY < <(tr ' ' '\n' <<<"$words" |
		START=${word#"$listed"} LISTED=$listed awk 'NF && substr($0, 1, length(ENVIRON["START"])) == ENVIRON["START"] "" {
			print ENVIRON["LISTED"] $0 }')
}

complete -o default -F _fieldprof fieldprof
