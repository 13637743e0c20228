# shellcheck shell=sh
# doctor --sysroot, on binaries that real toolchains make with and without each flag.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

NO_TABLES='-fno-asynchronous-unwind-tables -fno-unwind-tables'

# build PREFIX OUTPUT FLAG...: a library of some 1 KB of code, nearly all in static functions.
build() {
	command -v "$1gcc" >/dev/null || skip "$1gcc is not installed"
	[ -f code.c ] || {
		echo 'int work(int);'
		for i in $(seq 24); do
			echo "static int f$i(int n) { return work(n + $i) * work(n) + work($i); }"
		done
		echo "int (*table[])(int) = { $(seq -s, -f 'f%g' 24) };"
	} >code.c
	compiler=$1gcc output=$2
	shift 2
	mkdir -p "$(dirname "$output")"
	"$compiler" -O1 -fPIC -shared -Wl,--build-id -o "$output" code.c "$@"
}

# The last column of the only row.
advised() {
	run 1 fieldprof doctor --sysroot root
	has out '^1 of 1 binaries'
	sed -n '2s/.*  //p' out
}

is_sound() {
	run 0 fieldprof doctor --sysroot root "$@"
	is out '0 of 1 binaries will give poor stacks or no names'
}

test_doctor_asks_no_tables_where_instructions_are_enough() {
	for prefix in arm-linux-gnueabihf- aarch64-linux-gnu- powerpc-linux-gnu- x86_64-linux-gnu-; do
		# shellcheck disable=SC2086 # a list
		build "$prefix" root/lib/libwork.so $NO_TABLES
		is_sound
	done
}

# with_assembly PREFIX TEXT: the library gains a function of that text.
with_assembly() {
	printf '%s\n' .text '.globl odd' '.type odd, %function' odd: "$2" '.size odd, . - odd' \
		'.section .note.GNU-stack, ""' >odd.s
	build "$1" root/libwork.so odd.s
}

test_doctor_finds_code_for_which_the_real_tables_have_no_rules() {
	# Each takes a stack pointer that nothing records.
	with_assembly x86_64-linux-gnu- 'mov %rdi, %rsp; .rept 400; add %rax, %rax; .endr; jmp *%rsi'
	equal "$(advised)" '.cfi directives in assembly'
	with_assembly aarch64-linux-gnu- 'mov sp, x0; .rept 400; add x1, x1, x1; .endr; br x2'
	equal "$(advised)" '.cfi directives in assembly'
	has out '^/libwork.so +stacks +[345][0-9]% '
	with_assembly arm-linux-gnueabihf- 'mov sp, r0; .rept 72; bl work; .endr; bx r2'
	run 1 fieldprof doctor --sysroot root
	has out '^/libwork.so +stacks +(4[5-9]|50)% '
}

test_doctor_passes_debians_libraries_and_a_stripped_go_program() {
	mkdir root
	echo 'package main; func main() { println(1) }' >main.go
	for machine in arm arm64; do
		GOARCH=$machine go build -ldflags='-s -w' -o root/$machine main.go
	done
	run 0 fieldprof doctor --sysroot root
	is out '0 of 2 binaries will give poor stacks or no names'
	for triplet in arm-linux-gnueabihf aarch64-linux-gnu powerpc-linux-gnu; do
		cp /usr/$triplet/lib/libc.so.6 root/$triplet
	done
	fieldprof doctor --sysroot root >out || :
	has out ' of 5 binaries'
	lacks out ' stacks +[0-9]'
}

test_doctor_finds_the_symbols_of_a_stripped_binary_in_a_copy_of_that_build() {
	build '' same/other-name
	build '' older/libwork.so -O2
	mkdir root
	strip -o root/libwork.so same/other-name
	equal "$(advised)" 'keep a copy from before strip or -s'
	run 1 fieldprof doctor --sysroot root --sysroot older
	is_sound --sysroot same

	mkdir -p root/usr/lib/debug
	objcopy --only-keep-debug same/other-name root/usr/lib/debug/work.debug
	is_sound
}

test_doctor_needs_a_debuglink_or_a_whole_copy_where_there_is_no_build_id() {
	build '' whole/libwork.so -Wl,--build-id=none
	mkdir root debug
	strip -o root/libwork.so whole/libwork.so
	objcopy --only-keep-debug whole/libwork.so debug/libwork.debug
	advised | has - '^-Wl,--build-id, '
	is_sound --sysroot whole
	run 1 fieldprof doctor --sysroot root --sysroot debug
	objcopy --add-gnu-debuglink=debug/libwork.debug root/libwork.so
	is_sound --sysroot debug
}

test_doctor_counts_each_binary_once_and_passes_over_the_rest() {
	build '' root/lib/libwork.so
	ln root/lib/libwork.so root/lib/second.so
	ln -s /usr/bin root/bin
	ln -s . root/loop
	mkfifo root/fifo
	echo 'int unused;' | gcc -s -shared -xc -o root/lib/libempty.so -
	gcc -c -o root/module.ko code.c
	head -c 100 root/lib/libwork.so >root/cut
	is_sound
}

test_doctor_keeps_a_file_name_text_and_says_what_it_cannot_unwind() {
	name=$(printf 'root/a\033[2J\nb')
	build '' "$name"
	# The machine becomes EM_MIPS.
	printf '\010\000' | dd of="$name" bs=1 seek=18 conv=notrunc 2>/dev/null
	run 1 fieldprof doctor --sysroot root
	has out '^/a\\x1b\[2J\\x0ab +stacks +100% +no unwinder'
}

test_doctor_does_not_pass_a_folder_without_binaries() {
	mkdir root
	refused 1 'root holds no program or library' doctor --sysroot root
}
