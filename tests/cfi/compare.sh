# shellcheck shell=sh
# For the tests that compare unwind tables with the compiler's CFI.

instructions=0 no_rule=0 functions=0 missed_starts=0 false_starts=0

# compare_with_cfi TITLE FILE OPTION...: fails if a rule is wrong. Sets a variable for each count
# that compare.py prints, and leaves that line in ./counts.
compare_with_cfi() {
	title=$1
	shift
	python3 -B "$TESTS/cfi/compare.py" "$@" >compared
	equal "$title: $(sed '$d' compared | head)" "$title: "
	tail -n 1 compared >counts
	# shellcheck source=/dev/null
	. ./counts
}

# proves MACHINE PROGRAM [COMPILER LEVEL]: of that piece of the corpus, no rule is wrong, 99.5% of the
# instructions have one, and the starts of functions are found.
proves() {
	command -v clang >/dev/null || skip "there is no clang"
	piece=$("$TESTS/../boards/lab/corpus" "$@")
	compare_with_cfi "$*" "$piece/code"
	echo "$* $(cat counts)"
	holds "$instructions > 20000 && $no_rule <= 0.005 * $instructions"
	holds "$missed_starts + $false_starts <= 0.05 * $functions"
}
