# shellcheck shell=sh
# Other builds and stripped binaries never give a wrong name.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# build OUTPUT GCC_OPTION...
build() {
	mkdir -p "$(dirname "$1")"
	gcc -O2 -o "$@" "$TESTS/programs/split.c"
}

names() {
	csv --sort symbol --where dso=app "$@"
}

# Its code is the same to the byte, and lies at the same offsets.
test_another_build_is_never_used_and_is_named_in_a_warning() {
	build app -Wl,--build-id=0x1111111111111111
	build wrong/app -Wl,--build-id=0x2222222222222222 -Dsixty=forty
	record 0 -- ./app 100
	mkdir right
	mv app right

	names --sysroot wrong
	has err 'wrong/app is another build'
	lacks out 'sixty|forty|thirty'
	names --sysroot wrong --sysroot right
	has out '^sixty,'
	is err

	cp wrong/app app
	names
	has err "$(pwd -P)/app is another build"
	lacks out 'sixty|forty|thirty'
}

test_a_stripped_binary_gives_offsets_that_lie_in_the_function() {
	build full/app
	strip -o app full/app
	record 0 -- ./app 100
	names
	equal "$(sed 1d out | grep -Evc '^app\+0x[0-9a-f]+,')" 0
	mv out offsets

	nm -S full/app | grep ' sixty$' >symbol
	read -r start size _ <symbol
	objdump -h full/app | awk '$2 == ".text" { print "0x" $4, "0x" $6 }' >section
	read -r address file_offset <section
	first=$((0x$start - address + file_offset)) inside=0
	while IFS=+, read -r _ offset samples _; do
		case $offset in 0x*) ;; *) continue ;; esac
		inside=$((inside + (offset >= first && offset < first + 0x$size) * samples))
	done <offsets
	names --sysroot full
	equal "$(cell out sixty $TIMER:samples)" $inside
}

test_without_a_build_id_the_unstripped_file_matches_and_other_code_does_not() {
	build full/app -Wl,--build-id=none
	build wrong/app -Wl,--build-id=none -O1
	strip -o app full/app
	record 0 -- ./app 100
	rm app
	names --sysroot full
	has out '^sixty,'
	names --sysroot wrong
	has err 'wrong/app is another build'
	lacks out sixty
}
