# shellcheck shell=sh
# annotate on every instruction set, and inlined frames in the other views.
#
# Only this machine's code can be recorded here. So each cross build gets the recorded program's
# build ID, and has work() at the same place in its file.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

START=0x800000

write_source() {
	mkdir -p src
	printf '%s\n' '#define HOT __attribute__((section(".hot"), noinline))' \
		'extern volatile unsigned long rounds; unsigned long callee(unsigned long);' \
		'static inline __attribute__((always_inline)) void spin(unsigned long n) {' \
		"	while (n--) __asm__ volatile(\"\"); /* $(printf '\033')[2J */" '}' \
		'HOT unsigned long work(unsigned long n) {' '	spin(n);' \
		'	n = callee(rounds) ^ 0x12345678;' '	__asm__ volatile(EXTRA);' '	return n; }' \
		'HOT unsigned long callee(unsigned long n) { return n + 1; }' \
		'volatile unsigned long rounds = 100000000;' \
		'int main(void) { return !work(rounds); }' >src/app.c
}

# build OUTPUT TOOL_PREFIX GCC_OPTION...
build() {
	output=$1 cross=$2
	shift 2
	command -v "${cross}gcc" >/dev/null || skip "there is no ${cross}gcc"
	mkdir -p "$(dirname "$output")"
	"${cross}gcc" -O1 -g -fno-pie -no-pie -fno-toplevel-reorder -DEXTRA="\"${EXTRA-}\"" \
		-Wl,--section-start=.hot=$START,--build-id="${ID-0x1234567812345678}" \
		-Wl,-z,max-page-size=0x10000,-z,noseparate-code,-z,norelro -o "$output" "$@" src/app.c
}

recorded() {
	write_source
	build app ''
	record 0 -- ./app
}

annotated() {
	run 0 fieldprof annotate "$@"
	! grep -q 'without capstone' err || skip 'built without capstone'
}

# Prints "ADDRESS MNEMONIC", less the suffixes and aliases that disassemblers disagree about.
mnemonics() {
	sed -n -E 's/^[ 0-9.%]* (80[0-9a-f]{4}):[[:space:]]+([^[:space:]]+).*/\1 \2/p' |
		sed -E 's/\.[nw]$//; s/[-+]$//; s/ movz$/ mov/; s/^(.* [a-z]{3,})[lq]$/\1/; s/ call$/ cal/'
}

# check TOOL_PREFIX GCC_OPTION...
check() {
	recorded
	rm app
	csv --sort symbol --where dso=app
	mv out offsets
	build board/app "$@" -nostdlib -static -Wl,-e,main
	annotated --sysroot board work
	"$1objdump" --disassemble=work --no-show-raw-insn board/app | mnemonics >expected
	holds "$(wc -l <expected) > 5"
	equal "$(mnemonics <out)" "$(cat expected)"
	has out '0x80[0-9a-f]{4} <callee>$'
	has out '0x80[0-9a-f]{4} <work\+0x[0-9a-f]+>$'
	has out 'app.c:8  n = callee\(rounds\)'
	check_shares
}

# Each instruction has the samples of the offsets that lie in it.
check_shares() {
	sed -n 's/^app+\(0x100[0-9a-f][0-9a-f]\),\([0-9]*\),.*/\1 \2/p' offsets >hits
	while read -r offset samples; do
		while read -r address _; do
			[ $((0x$address - START)) -gt $((offset - 0x10000)) ] || holder=$address
		done <expected
		echo "$holder $samples"
	done <hits | awk '{ at[$1] += $2; all += $2 }
		END { for (a in at) printf "%.2f%% %s:\n", at[a] * 100 / all, a }' | sort >shares
	[ -s shares ]
	equal "$(awk '$1 ~ /%$/ && $2 ~ /^80.*:$/ { print $1, $2 }' out | sort)" "$(cat shares)"
}

test_this_machine() {
	check ''
}

test_arm64() {
	check aarch64-linux-gnu-
}

test_arm_with_its_literal_pool() {
	check arm-linux-gnueabihf- -marm -march=armv6+fp
	has out '\.word +0x12345678$'
}

test_thumb_with_conditional_instructions_and_no_mapping_symbols() {
	EXTRA='ite eq; moveq r1, #1; movne r1, #2; ldr r1, =0x76543210; b 1f; .ltorg; 1:'
	(EXTRA='' && recorded)
	rm app
	build board/app arm-linux-gnueabihf- -mthumb -nostdlib -static -Wl,-e,main
	arm-linux-gnueabihf-objdump --disassemble=work --no-show-raw-insn board/app | mnemonics >expected
	has expected movne
	annotated --sysroot board work
	equal "$(mnemonics <out)" "$(cat expected)"
	has out '0x80[0-9a-f]{4} <callee>$'

	arm-linux-gnueabihf-strip -K work board/app
	annotated --sysroot board work
	has out '\.word +0x76543210$'
	has out ' movne '
}

test_powerpc_with_spe_as_words() {
	check powerpc-linux-gnu-
	# evaddw r3,r4,r5, which to AltiVec is vaddubs
	EXTRA='.long 0x10642a00'
	build board/app powerpc-linux-gnu- -nostdlib -static -Wl,-e,main
	annotated --sysroot board work
	has out '\.word +0x10642a00$'
}

test_source_stays_text_and_is_found_below_a_sysroot() {
	recorded
	annotated work
	has out '% +app.c:4  while .*/\* \\x1b\[2J \*/$'
	mv src moved
	annotated work
	has out '% +app.c:4$'
	has err 'no source for .*src/app.c'
	annotated --sysroot moved work
	has out 'app.c:4  while'
}

test_functions_of_one_name_are_each_shown() {
	recorded
	ID=0x8765432187654321 build other ''
	record 0 -o other.data -- ./other
	annotated work fieldprof.data other.data
	has out '^# work in .*/app, build 1234'
	has out '^# work in .*/other, build 8765'
}

test_a_function_that_cannot_be_shown_is_explained() {
	recorded
	refused 1 "no sample fell in a function called 'wrok'" annotate wrok
	has err "Did you mean 'work'"
	refused 1 "'spin' has samples only where it is inlined" annotate spin
	has err "such as 'work'"
	folded a '-e cycles' 'main;lib`f 1'
	refused 1 "no file that gives the address of 'f' in lib" annotate f a.data
	refused 2 'is empty' annotate ''
	refused 1 "no file that gives the address of 'f' in lib" annotate a.data
}

test_without_a_symbol_it_takes_the_hottest_function_that_has_code() {
	recorded
	annotated
	has out '^# work in '
	# A folder of that name does not hide the function.
	mkdir work folder
	annotated work
	has out '^# work in '
	mv fieldprof.data folder
	annotated folder
	has out '^# work in '
	folded a '-e cpu-clock:u -c 1000000' 'lib`f 1000000'
	annotated a.data folder/fieldprof.data
	has out '^# work in '
	has err "'f' in lib is hotter"
}

test_a_long_function_shows_its_hot_parts_and_the_share_of_the_rest() {
	EXTRA='.rept 3000; nop; .endr'
	recorded
	annotated --full work
	equal "$(grep -c ' nop$' out)" 3000
	mv out full
	annotated work
	holds "$(wc -l <out) < 60"
	has out '\.\.\. 30[0-9][0-9] instructions \.\.\.$'
	equal "$(grep -E '% +80[0-9a-f]{4}:' out)" "$(grep -E '% +80[0-9a-f]{4}:' full)"

	# Here there are samples all over it.
	printf '%s\n' 'int main(void) { for (int i = 0; i < 50000; i++)' \
		'__asm__ volatile(".rept 3000; imul %%eax, %%eax; .endr" ::: "eax"); }' >flat.c
	gcc -O1 -o flat flat.c
	record 0 -F 10000 -- ./flat
	annotated main
	holds "$(grep -c ' imul' out) >= 200 && $(wc -l <out) < 350"
	total=$(awk '$1 ~ /%$/ { total += $1 } END { print total }' out)
	holds "$total > 99 && $total < 101"
}

test_inlined_functions_are_frames_but_never_own_samples() {
	recorded
	csv --sort symbol
	lacks out spin
	csv --sort symbol --children
	has out '^spin,0,0,0.0000,[1-9]'
	csv --sort symbol --children --no-inline
	lacks out spin
	csv --sort symbol,srcline
	has out '^work,app.c:4,'
	run 0 fieldprof report --sort symbol --children -g caller
	has out '^ +0 .*%  spin \(inlined\)$'
	has out '^ +[0-9.]+%  spin \(inlined\)$'
	run 0 fieldprof export --format folded
	has out '^app;work;spin [0-9]+$'
	run 0 fieldprof export --format folded --no-inline
	lacks out spin
}
