# shellcheck shell=sh
# What the stacks of the programs in this folder must be.

# shellcheck disable=SC2034 # for the tests
FLOW=$TESTS/programs/flow

# list_stacks RECORDING SYSROOT: leaves them in ./stacks, with no types in their names.
list_stacks() {
	fieldprof export --format folded --no-inline --sysroot "$2" "$1" 2>/dev/null |
		sed -E 's/\([^;]*\)//g; s/void //g' >stacks
	echo "$1: $(percent truncated)% truncated"
}

# percent PATTERN: of the samples in ./stacks, those that match.
percent() {
	pattern=$1 awk '{ all += $NF } $0 ~ ENVIRON["pattern"] { some += $NF } END { print 100 * some / all }' stacks
}

# only_as_in NAMES...: each is called only by the one before it, and the first only by main().
# NAMES is a pattern. A stack may have been cut short anywhere, if it is marked there.
only_as_in() {
	caller=main
	for names; do
		equal "$(sed -E "s/(;$caller|truncated.);($names)/;/" stacks | grep -E ";($names)[; ]" | head)" ""
		caller="($names)"
	done
}

# check_computed_goto RECORDING SYSROOT LEAST_PERCENT
check_computed_goto() {
	list_stacks "$1" "$2"
	only_as_in run interpret helper
	holds "$(percent ';main;run;interpret') >= $3 && $(percent 'interpret;helper') > 1"
}

# check_exceptions RECORDING SYSROOT
check_exceptions() {
	list_stacks "$1" "$2"
	only_as_in catcher 'level<2>' 'level<1>' 'level<0>'
	# While libgcc puts a landing pad's registers in place of its own, it has no caller.
	# On 32-bit ARM that is all of its second phase, which has more to do than the first; and
	# __cxa_end_cleanup(), which overwrites lr.
	case ${ARCH-} in
	arm) callerless='unwind_phase2|__gnu_Unwind_Resume|restore_core_regs|__cxa_end_cleanup' least=10 ;;
	*) callerless='_Unwind_(Resume|RaiseException)' least=50 ;;
	esac
	holds "$(percent truncated) - $(percent "truncated.;($callerless)[; ]") < 1"
	holds "$(percent ';main;.*level<.> ') > 0.5 && $(percent ';main;.*_Unwind_') > $least"
}
