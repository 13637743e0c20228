# shellcheck shell=sh
# What shell tests have in common. $TESTS is the tests/ folder; fieldprof and the programs of
# tests/programs/ are on the PATH. $BOARD is empty on the workstation.

fail() {
	echo "$*" >&2
	exit 1
}

# Only for what this machine cannot do. It is counted and shown.
skip() {
	echo "$*"
	exit 77
}

# run STATUS COMMAND...: leaves the command's output in ./out and ./err, and checks its status.
run() {
	wanted_status=$1
	shift
	"$@" >out 2>err && actual_status=0 || actual_status=$?
	[ "$actual_status" = "$wanted_status" ] ||
		fail "'$*' exited with $actual_status, not $wanted_status: $(cat out err)"
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# has FILE PATTERN: an extended regular expression. The file may be - for standard input.
has() {
	content=$(cat "$1")
	printf '%s\n' "$content" | grep -Eq -e "$2" || fail "no '$2' in $1: $content"
}

lacks() {
	content=$(cat "$1")
	! printf '%s\n' "$content" | grep -Eq -e "$2" || fail "unexpected '$2' in $1: $content"
}

# holds CONDITION, in awk's arithmetic
holds() {
	awk "BEGIN { exit !($1) }" || fail "not true: $1"
}

# near ACTUAL EXPECTED TOLERANCE
near() {
	holds "($1) - ($2) <= $3 && ($2) - ($1) <= $3"
}

# cell FILE ROW COLUMN: from CSV without quoted fields. ROW is a line's first field, or its first
# few with commas between. Prints nothing if there is no such row.
cell() {
	awk -F, -v row="$2," -v name="$3" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
		column && index($0, row) == 1 { print $column }
		END { if (!column) print "no column " name }' "$1"
}

# column_sum FILE COLUMN: exact up to 2^53
column_sum() {
	awk -F, -v name="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
		{ sum += $column }
		END { if (column) printf "%.4f\n", sum; else print "no column " name }' "$1" |
		sed 's/\.0000$//'
}

# value NAME [COLUMN]: from stat's CSV in ./counts; a line for each interval or CPU.
value() {
	awk -F, -v name="$1" -v column="${2:-4}" '$3 == name { print $column }' counts
}

# event_total RECORDING MEMBER: a number of the first event in the JSON report, such as "lost".
event_total() {
	fieldprof report --format json --sort cpu "$1" 2>/dev/null |
		sed -n "/^  {\"event\":/{s/.*\"$2\": \([^,}]*\).*/\1/p;q;}"
}

# On 32-bit ARM, perf's copy of a stack at the end of the address space makes Linux warn.
pad_stacks() {
	[ "${BOARD-}" = qemu-arm ] || return 0
	PADDING=$(printf %17000s '')
	export PADDING
}

# wait_for COMMAND...: until it succeeds, for a minute at most.
wait_for() {
	tries=1200
	until "$@" >/dev/null 2>&1; do
		[ $((tries -= 1)) -gt 0 ] || fail "waited in vain for '$*'"
		sleep 0.05
	done
}
