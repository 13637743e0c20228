# shellcheck shell=sh
# The rules for real code are those of its compiler. tests/cfi/corpus.sh has the rest of the corpus.

# shellcheck source=tests/cfi/compare.sh
. "$TESTS/cfi/compare.sh"

# catches AWK_PROGRAM: some rule is wrong once the program has changed the lines of ./tables. Their
# fields are ADDRESS rule KIND BASE CFA IS_SAVED PC FP FP2 LR CONDITION.
catches() {
	awk "$1 { print }" tables >doctored
	python3 -B "$TESTS/cfi/compare.py" --tables doctored sample >out
	has out '^wrong: '
}

test_debians_libc_for_arm_has_the_rules_of_its_debug_file() {
	proves thumb libc
}

test_lua_has_the_rules_of_gcc_in_thumb_and_of_clang_in_arm() {
	proves thumb lua gcc Os
	proves arm lua clang Os
}

# Its switches go through libgcc's helpers, and its longest branches are calls.
test_an_interpreter_in_thumb_1_has_all_its_rules() {
	awk -v seed=6 -v cases=30 -f "$TESTS/unit/unwind/write_program.awk" >program.c
	arm-linux-gnueabihf-gcc -Os -g1 -mthumb -march=armv6 -mfloat-abi=soft -fPIC -shared -nostdlib \
		-Wl,--no-warn-mismatch -o sample program.c -lgcc
	compare_with_cfi Thumb-1 sample
	holds "$instructions > 4000 && $no_rule == 0 && $false_starts == 0"
}

test_the_comparison_catches_a_single_doctored_rule() {
	for compiler in arm-linux-gnueabihf-gcc 'clang --target=arm-linux-gnueabihf -mthumb'; do
		$compiler -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" -O2 -g1 -fPIC -shared -nostdlib \
			-o sample "$TESTS/../agent/metric/parse.c"
		table_dump sample >tables
		compare_with_cfi "$compiler" sample --tables tables
		# The longest stretch with a frame.
		body=$(awk '$2 == "rule" { if (framed) print $1, last; last = $1; framed = $5 > 8 && $8 < 0 }' tables |
			while read -r end start; do echo "$((0x$end - 0x$start)) $start"; done |
			sort -n | sed -n '$s/.* //p')
		# shellcheck disable=SC2016 # for awk
		for change in '$5 += 4' '$4 = 1' '$7 -= 4' '$7 = 1' '$8 = 1' '$3 = 1'; do
			catches "/^$body rule/ { $change }"
		done
		# The body's rule stays through an epilogue, as clang's CFI has it.
		# shellcheck disable=SC2016
		catches '$2 == "rule" { if ($5 && $5 < cfa) $5 = cfa; cfa = $5 }'
		# shellcheck disable=SC2016
		catches '$2 == "return" && ++calls > 30 { next }'
	done
}
