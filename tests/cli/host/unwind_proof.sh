# shellcheck shell=sh
# The rules for real code are those of its compiler. tests/cfi/corpus.sh has the rest of the corpus.

# shellcheck source=tests/cfi/compare.sh
. "$TESTS/cfi/compare.sh"

# catches AWK_PROGRAM: some rule is wrong once the program has changed the lines of ./tables. Their
# fields are ADDRESS rule KIND BASE CFA IS_SAVED PC FP FP2 LR.
catches() {
	awk "$1 { print }" tables >doctored
	python3 -B "$TESTS/cfi/compare.py" --tables doctored sample >out
	has out '^wrong: '
}

test_the_comparison_catches_a_single_doctored_rule() {
	for compiler in arm-linux-gnueabihf-gcc 'clang --target=arm-linux-gnueabihf -mthumb'; do
		$compiler -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" -O2 -g1 -fPIC -shared -nostdlib \
			-o sample "$TESTS/../agent/metric/parse.c"
		table_dump sample >tables
		compare_with_cfi "$compiler" sample --tables tables
		# shellcheck disable=SC2016 # awk's fields
		for change in '$5 += 4' '$4 = 1' '$7 -= 4' '$7 = 1' '$8 = 1' '$3 = 1'; do
			catches '$5 > 8 && $8 < 0 && !done++ { '"$change"' }'
		done
		# The body's rule stays through an epilogue, as clang's CFI has it.
		# shellcheck disable=SC2016
		catches '$2 == "rule" { if ($5 && $5 < cfa) $5 = cfa; cfa = $5 }'
		# shellcheck disable=SC2016
		catches '$2 == "return" && ++calls > 30 { next }'
	done
}
