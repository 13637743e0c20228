# shellcheck shell=sh
# The benchmark's output, on the board and on the workstation.

# row NAME FIGURE TARGET DETAILS: FIGURE is an expression of awk's, and TARGET is empty or as '<= 0.7'.
row() {
	awk -v board="$BOARD" -v load="$LOAD" -v name="$1" -v target="$3" -v details="$4" "BEGIN {
		figure = $2
		verdict = target == \"\" ? \"\" : (figure $3) ? \"met\" : \"MISSED\"
		printf \"%-10s %-10s %-35s %9.\" (figure >= 100 ? 0 : 3) \"f %-9s %-6s %s\\n\",
			board, load, name, figure, target, verdict, details
	}"
}

# give_up REASON: ends a measurement that has no figure.
give_up() {
	printf '%-10s %-10s FAILED: %s\n' "$BOARD" "$LOAD" "$*"
	exit 1
}
