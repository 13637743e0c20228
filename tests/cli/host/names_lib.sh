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
