# shellcheck shell=sh
# What the stacks of the programs in this folder must be.

FLOW=$TESTS/programs/flow

# list_stacks RECORDING SYSROOT: leaves the user frames in ./stacks, and those from main() on in ./whole.
list_stacks() {
	fieldprof export --format folded --no-inline --sysroot "$2" "$1" 2>/dev/null |
		sed -E 's/;\[kernel[^ ]*//; s/\([^;]*\)//g; s/void //g' >stacks
	grep -v truncated stacks | sed -nE 's/.*;main([; ])/main\1/p' >whole
}

# percent FILE PATTERN: of all the samples in ./stacks, those in that file that match.
percent() {
	pattern=$2 awk 'NR == FNR { all += $NF; next } $0 ~ ENVIRON["pattern"] { some += $NF }
		END { print 100 * some / all }' stacks "$1"
}

# check_computed_goto RECORDING SYSROOT LEAST_PERCENT
check_computed_goto() {
	list_stacks "$1" "$2"
	echo "$1: $(percent stacks truncated)% truncated"
	# No frame of the program lies below one of the C library, as below _mcount().
	equal "$(grep -E 'run|interpret|helper' stacks | grep -v truncated |
		grep -Ev ';main;run(;interpret(;helper)?)?(;[_l][^;]*)* ' | head)" ""
	holds "$(percent stacks truncated) <= 100 - $3 && $(percent whole 'interpret;helper') > 1"
}

# check_exceptions RECORDING SYSROOT
check_exceptions() {
	list_stacks "$1" "$2"
	echo "$1: $(percent stacks truncated)% truncated"
	# Each of the program's frames lies right below its one caller.
	equal "$(sed -E 's/;main;catcher(;level<2>(;level<1>(;level<0>)?)?)?//' stacks |
		grep -E 'catcher|level<' | head)" ""
	# While libgcc puts a landing pad's registers in place of its own, it has no caller.
	equal "$(grep truncated stacks | grep -E 'catcher|level<|_Unwind_[A-Za-z]*;.*;.*;.*;' | head)" ""
	holds "$(percent whole 'level<[0-9]> ') > 0.5 && $(percent whole _Unwind_) > 50"
}
