# shellcheck shell=sh
# The unwind rules of stripped ARM and Thumb code agree with what the compiler says of it.

CROSS=arm-linux-gnueabihf-

compile() {
	compiler=$1
	shift
	"$compiler" -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" "$@"
}

build_arm_rules() {
	agent=$TESTS/../agent
	compile gcc -ffunction-sections -Wl,--gc-sections -o arm_rules \
		"$TESTS/unit/unwind/arm_rules.c" "$agent"/unwind/arm.c "$agent"/unwind/arm_*.c \
		"$agent"/unwind/thumb.c "$agent"/unwind/exidx.c "$agent"/unwind/flow*.c \
		"$agent"/elf/code.c "$agent"/elf/elf.c "$agent"/base/file.c "$agent"/base/mem.c \
		"$agent"/base/vec.c
}

# Every instruction, and every address that a call returns to, with the Thumb bit.
addresses_in() {
	"${CROSS}objdump" -d "$1" | awk -F '\t' '
		NF < 3 || $3 ~ /^(\.|nop|udf)/ { next }
		{
			sub(/:/, "", $1)
			thumb = substr($2, 5, 1) == " "
			gsub(/ /, "", $2)
			print $1, thumb, length($2) / 2, $3 ~ /^blx?$/, $3, $4
		}' |
		while read -r address thumb bytes is_call text; do
			printf '%x 0 %s\n' $((0x$address + thumb)) "$text"
			[ "$is_call" = 0 ] ||
				printf '%x 1 %s\n' $((0x$address + thumb + bytes)) "$text"
		done
}

compare() {
	compile "${CROSS}gcc" -g -fPIC -shared -o sample.so "$@" "$TESTS/../agent/metric/parse.c"
	"${CROSS}strip" -o stripped.so sample.so
	"${CROSS}readelf" -wF sample.so >frames
	addresses_in sample.so | ./arm_rules stripped.so >rules
	awk -f "$TESTS/unit/unwind/arm_compare.awk" frames rules >out
	equal "$*: $(sed '$d' out)" "$*: "
	read -r addresses rules compared <out
	holds "$rules > 0.99 * $addresses && $compared > 0.6 * $addresses && $compared > 500"
}

test_every_instruction_has_the_rule_of_its_debug_frame() {
	command -v "${CROSS}gcc" >/dev/null || skip "there is no ${CROSS}gcc"
	build_arm_rules
	compare -O2 -mthumb -fstack-protector-all
	compare -O2 -marm
	compare -Os -mthumb -funwind-tables
	compare -O0 -mthumb
}
