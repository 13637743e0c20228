# shellcheck shell=sh
# What the tests of names have in common. They build the samples, and make frames up for them.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

SAMPLES=$TESTS/unit/symbol/samples
unset DEBUGINFOD_URLS

# The prefix of the toolchain that 'tool' runs.
cross=''

tool() {
	tool_name=$cross$1
	shift
	command -v "$tool_name" >/dev/null || skip "there is no $tool_name"
	"$tool_name" "$@"
}

# program OUTPUT GCC_OPTION...: both samples in one file.
program() {
	mkdir -p "$(dirname "$1")"
	tool gcc -O2 -g -o "$@" "$SAMPLES/program.c" "$SAMPLES/library.c"
}

# place FILE PATH: copies it, making the folders.
place() {
	mkdir -p "$(dirname "$2")"
	cp "$1" "$2"
}

AWK_HEX='function hex(text,  i, n) {
	sub(/^0x/, "", text)
	for (i = 1; i <= length(text); i++) n = n * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return n }'

# frames FILE [PATH]: turns the hexadecimal addresses on standard input into ./frames.
frames() {
	readelf -lW "$1" | grep -E '^ *LOAD .*E 0x' >segments
	awk -v binary="${2:-/usr/bin/app} $(name_frames -i "$1")" "$AWK_HEX"'
		NR == FNR { offset[NR] = hex($2); start[NR] = hex($3); size[NR] = hex($5); next }
		{ for (i in start) if (hex($1) >= start[i] && hex($1) < start[i] + size[i])
			printf "%s 0x%x\n", binary, hex($1) - start[i] + offset[i] }' segments - >frames
}

# address_of FILE SYMBOL
address_of() {
	tool nm "$1" | awk -v name="$2" '$3 == name { print $1 }'
}

# frame_at FILE SYMBOL [PATH]
frame_at() {
	address_of "$1" "$2" | frames "$1" "${3-}"
	[ -s frames ] || fail "no $2 in $1"
}

# ask NAME_FRAMES_OPTION...: about ./frames; leaves ./out and ./err.
ask() {
	run 0 name_frames "$@" <frames
}

# answers TEXT NAME_FRAMES_OPTION...: and warns of nothing.
answers() {
	answers_text=$1
	shift
	ask "$@"
	is out "$answers_text"
	is err
}

# unnamed NAME_FRAMES_OPTION...
unnamed() {
	ask "$@"
	has out '^[^ ]+\+0x[0-9a-f]+$'
}

# Lines of "ADDRESS START IS_THUMB" for each instruction of each function with a size, but for padding.
# A symbol within another, as in PowerPC's shared epilogues, is only a second entry.
list_by_function() {
	readelf -sW "$1" | awk '$4 == "FUNC" && $3 && $7 != "UND" { print $2, $3 }' >sized
	tool objdump -d --no-show-raw-insn "$1" | awk -v arm="$(readelf -h "$1" | grep -c 'Machine: *ARM')" "$AWK_HEX"'
		NR == FNR { odd = arm * hex($1) % 2; size[hex($1) - odd] = $2; thumb[hex($1) - odd] = odd; next }
		!/^ *[0-9a-f]+:\t/ { next }
		{ sub(":", "", $1); at = hex($1) }
		(at in size) && at >= start + size[start] { start = at }
		at < start + size[start] && $2 !~ /^(\.|nop|udf|xchg|cs|data16)/ { printf "%s %x %d\n", $1, start, thumb[start] }' sized -
}

# like_unstripped FILE PERCENT LUMPED: at least PERCENT of the instructions are given to their own
# function, and at most LUMPED of them to an earlier one.
like_unstripped() {
	list_by_function "$1" >instructions
	cut -d' ' -f2 instructions | frames "$1"
	mv frames starts
	frames "$1" <instructions
	mkdir -p root
	tool strip -o root/app "$1"
	answers_are=$(ask -s root && paste -d' ' out starts | awk "$AWK_HEX"'
		sub(/^app\+/, "", $1) { all++; own += $1 == $4; lumped += hex($1) < hex($4) }
		END { print all, 100 * own / all, lumped }')
	echo "$cross ${1##*corpus-}: instructions, percent in their own function, and in an earlier one: $answers_are"
	# shellcheck disable=SC2086 # three numbers
	set -- "$2" "$3" $answers_are
	holds "$3 > 100 && $4 >= $1 && $5 <= $2"
}
