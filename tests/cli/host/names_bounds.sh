# shellcheck shell=sh
# Code without a symbol, or whose symbol has no size, is named by the bounds of its function.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

test_each_instruction_is_named_for_the_start_of_its_function() {
	for build in 'x86_64-linux-gnu- -O2' 'aarch64-linux-gnu- -O2' 'powerpc-linux-gnu- -O2' \
		'aarch64-linux-gnu- -fno-unwind-tables' 'powerpc-linux-gnu- -fno-unwind-tables' \
		'arm-linux-gnueabihf- -marm' 'arm-linux-gnueabihf- -mthumb'; do
		cross=${build% *}
		option=${build#* }
		[ "$option" != -fno-unwind-tables ] || option="$option -fno-asynchronous-unwind-tables"
		# shellcheck disable=SC2086 # a list
		program full $option -no-pie
		like_unstripped full 100 0
		ask -a -s root
		paste -d' ' instructions out | awk '($9 == "thumb") != $3 || index($6, $2 "-") != 1' >wrong
		is wrong
	done
}

# The cases of dispatch() that only pass a call on prove nothing, and keep their offsets.
test_on_x86_64_without_eh_frame_most_are_and_none_for_another() {
	cross=x86_64-linux-gnu-
	program full -no-pie -fno-unwind-tables -fno-asynchronous-unwind-tables
	like_unstripped full 70 0
}

# It has several parts, and much assembly. On ARM, __pthread_setcancelstate() has a dead end that
# runs on into the 7 instructions of the next function, which nothing calls by its address.
test_so_are_those_of_a_static_c_library() {
	for build in aarch64-linux-gnu-:0 arm-linux-gnueabihf-:7 powerpc-linux-gnu-:0; do
		cross=${build%:*}
		program full -static
		like_unstripped full 99 "${build#*:}"
	done
}

# Once ./code.s is built and stripped, its labels far and last lie in a function that begins at far.
far_is_one_function() {
	tool gcc -nostdlib -static -Wl,--build-id -o full code.s
	mkdir root
	tool strip -o root/app full
	for label in far last; do address_of full $label; done | frames full
	ask -s root
	equal "$(uniq out)" "app+$(awk 'NR == 1 { print $3 }' frames)"
}

test_a_function_that_only_a_conditional_branch_leads_to_is_its_own() {
	cross=arm-linux-gnueabihf-
	echo '.syntax unified; .thumb; .globl _start; .type _start, %function; _start: bl first; b _start
		.type first, %function; first: cmp r0, #0; bne.w far; bx lr
		.rept 400; adds r0, #1; bx lr; .endr
		.type far, %function; far: push {r4, lr}; last: pop {r4, pc}' >code.s
	far_is_one_function
}

test_so_is_one_that_only_a_jump_leads_to_on_x86_64() {
	echo '.globl _start; _start: call first; call second; ud2
		first: jmp far
		second: ret
		far: inc %eax; last: ret' >code.s
	cross=x86_64-linux-gnu-
	far_is_one_function
}

test_a_function_is_one_row_across_the_parts_of_the_tables() {
	cross=arm-linux-gnueabihf-
	echo '.arm; .globl _start; _start: bl long; bl next; b _start
		.rept 62000; bx lr; .endr
		.type long, %function; long: push {r4, lr}; .rept 6000; add r0, #1; .endr; last: pop {r4, pc}
		.type next, %function; next: bx lr' >code.s
	tool gcc -nostdlib -static -Wl,--build-id -o full code.s
	mkdir root
	tool strip -o root/app full
	for label in long last next; do address_of full $label; done | frames full
	ask -s root
	equal "$(xargs <out)" "$(awk '{ name[NR] = "app+" $3 } END { print name[1], name[1], name[3] }' frames)"
}

# sizeless STEP BRANCH RETURN: 'copy' has a label within it, and a static function after it.
sizeless() {
	printf '%s\n' .text '.globl copy; .type copy, %function' "copy: $1" "again: $1; $2" "last: $3" \
		".type hidden, %function; hidden: $3" '.globl other; .type other, %function' "other: $3" >code.s
	tool gcc -shared -nostdlib -Wl,--build-id -o full code.s
	for label in copy again last hidden other; do address_of full $label; done | frames full
	rm -rf root
	place full root/app
	ask -s root
	is out copy copy copy hidden other
	tool strip root/app
	ask -s root
	is out copy copy copy "app+$(awk 'NR == 4 { print $3 }' frames)" other
}

test_a_symbol_without_a_size_reaches_to_the_end_of_its_function() {
	cross=x86_64-linux-gnu- && sizeless 'dec %rdi' 'jnz again' ret
	cross=aarch64-linux-gnu- && sizeless 'subs x0, x0, 1' 'b.ne again' ret
	cross=arm-linux-gnueabihf- && sizeless 'subs r0, #1' 'bne again' 'bx lr'
	cross=powerpc-linux-gnu- && sizeless 'addi 3, 3, 1' 'bdnz again' blr
}

# busy ROUNDS: a stripped ./app that spends its time in two functions. Sets $first and $second.
busy() {
	cat >app.c <<-END
		#define SPIN(name) __attribute__((noipa)) void name(long n) { for (volatile long i = 0; i < n; i++); }
		SPIN(first) SPIN(second)
		int main(int n, char **words) { first(${1}000000L * n); second(${1}000000L); return 0; }
	END
	tool gcc -O2 -o full app.c
	frame_at full first && first=app+$(cut -d' ' -f3 frames)
	frame_at full second && second=app+$(cut -d' ' -f3 frames)
	strip -o app full
	rm full
}

# Those of the lines in ./out that have at least @1 percent, in column @2.
big_rows() {
	awk -F, -v least="$1" -v column="$2" 'NR > 1 && $column >= least { print $1 }' out | sort | xargs
}

test_views_and_exports_have_a_row_for_each_function_and_srcline_the_offsets() {
	busy 100
	record 0 -g -- ./app
	csv --sort symbol -g none --where dso=app
	equal "$(big_rows 2 3)" "$first $second"
	csv --sort srcline -g none --where "symbol=$first"
	has out '^app\+0x'
	lacks out "^app\+${first#app+},"
	run 0 fieldprof export --format folded
	has out ";app\+${second#app+} [0-9]+$"
	run 0 fieldprof annotate "$first"
	has out ' ret'
	equal "$(grep -c ' ret' out)" 1
	rm app
	csv --sort symbol -g none --where dso=app
	lacks out "^app\+${first#app+},"
}

test_diff_compares_them_one_by_one_within_a_build_and_together_across_two() {
	busy 100
	record 0 -o old.data -- ./app
	record 0 -o new.data -- ./app twice
	run 0 fieldprof diff --format csv --sort symbol --where dso=app old.data new.data
	has out "^app\+${first#app+},"
	has out "^app\+${second#app+},"
	place app root/app
	busy 101
	record 0 -o other.data -- ./app
	for filter in dso=app 'symbol=[unnamed]'; do
		run 0 fieldprof diff --format csv --sort symbol --where "$filter" --sysroot root old.data other.data
		equal "$(sed 1d out | cut -d, -f1)" '[unnamed]'
	done
}
