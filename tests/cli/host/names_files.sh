# shellcheck shell=sh
# A binary's files are found wherever a build leaves them, and no other build's are used.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# Makes ./full, ./stripped and ./app.dbg, and a frame at the start of 'dispatch'.
split_program() {
	program full "$@"
	objcopy --only-keep-debug full app.dbg
	objcopy --strip-all --add-gnu-debuglink=app.dbg full stripped
	frame_at full dispatch
	id=$(name_frames -i full)
	LINE="dispatch $(addr2line -se full "$(address_of full dispatch)")"
}

test_a_debug_file_is_found_in_each_usual_place_and_under_any_name() {
	split_program
	by_id=.build-id/$(echo "$id" | sed 's|..|&/|').debug
	for path in "$by_id" "usr/lib/debug/$by_id" usr/bin/.debug/app.dbg usr/bin/app.dbg \
		usr/lib/debug/usr/bin/app.debug build/app-1.0/.libs/renamed; do
		rm -rf root
		place stripped root/usr/bin/app
		place app.dbg "root/$path"
		answers "$LINE" -l -s root
	done
}

test_a_debug_file_alone_gives_names_but_no_code() {
	for layout in -pie -no-pie -Wl,-z,noseparate-code; do
		split_program $layout
		place app.dbg root/app
		answers "$LINE" -l -s root
	done
	ask -a -s root
	has out ' no-code$'
	place stripped other/app
	ask -a -s root -s other
	has out ' [0-9a-f]+$'
}

test_the_best_copy_in_a_build_tree_wins_despite_fifos_and_loops() {
	split_program
	place stripped output/target/usr/bin/app
	mkdir -p output/a output/staging
	strip --strip-debug -o output/a/app full
	place full output/build/app-1.0/src/app
	mkfifo output/app output/staging/fifo
	ln -s .. output/staging/loop
	ln -s self output/self
	answers "$LINE" -l -s output
	echo '/usr/bin/gone 0123456789 0x10' >frames
	unnamed -s output
}

test_one_warning_names_the_other_builds_and_the_missing_identities() {
	split_program
	program root/build/app -Wl,--build-id=0x1234567890
	echo '/lib/libgone.so.1 0123456789 0x10' >>frames
	ask -s root
	lacks out dispatch
	equal "$(wc -l <err)" 1
	has err "/usr/bin/app \($id\): root/build/app is another build"
	has err '/lib/libgone.so.1 \(0123456789\): not found'
	place stripped root/usr/bin/app
	ask -s root
	has err 'root/build/app is another build'
}

test_without_a_build_id_a_debug_file_must_have_the_links_checksum() {
	split_program -Wl,--build-id=none
	place app.dbg root/somewhere/app.dbg
	unnamed -s root
	place stripped root/bin/renamed
	answers "$LINE" -l -s root
	echo >>root/somewhere/app.dbg
	unnamed -s root
	has err 'root/somewhere/app.dbg is another build'
}

test_minidebuginfo_names_functions() {
	split_program
	objcopy --strip-all --keep-symbol=dispatch app.dbg mini
	tool xz -0 mini
	mkdir root
	objcopy --add-section .gnu_debugdata=mini.xz stripped root/app
	answers dispatch -s root
}

test_dwarf_names_a_function_that_the_symbol_table_lacks() {
	split_program -gz
	mkdir root
	objcopy --strip-symbol=dispatch full root/app
	answers dispatch -s root
}

test_debuginfod_supplies_lines_and_code() {
	split_program
	place app.dbg "server/buildid/$id/debuginfo"
	place stripped "server/buildid/$id/executable"
	export DEBUGINFOD_URLS="file://$PWD/server" DEBUGINFOD_CACHE_PATH="$PWD/cache"
	answers "$LINE" -l
	ask -a
	has out ' [0-9a-f]+$'
	sed -i "s/$id/0123456789/" frames
	place full server/buildid/0123456789/debuginfo
	unnamed
}

test_cxx_and_rust_names_are_demangled_when_stored_too() {
	echo 'namespace motor { int spin(int, char) { return 1; } } int main() {}' >app.cc
	tool g++ -o app app.cc
	frame_at app _ZN5motor4spinEic
	answers 'motor::spin(int, char)' -s .
	printf '[jit] - 0 %s\n' _Z1fv@plt _ZN4core3fmt5write17h0123456789abcdefE _Znot i >frames
	ask
	is out 'f()@plt' core::fmt::write _Znot i
}

test_annotate_gets_the_extent_bytes_source_and_instruction_set() {
	cross=arm-linux-gnueabihf-
	echo '.syntax unified; .thumb; .type f, %function; .globl f
		f: nop; bx lr
		.word 0x11223344; .size f, .-f
		.arm; .type g, %function; .globl g; g: bx lr; .size g, 4' >code.s
	mkdir full stripped
	tool gcc -g -shared -nostdlib -Wl,-Ttext=0x5000 -o full/app code.s
	printf '%s\n' 5002 5004 5008 | frames full/app
	ask -a -s full
	has out "^app 5002 5000-5008 40 little thumb $(pwd -P)/code.s:2 f\+0x4 00bf704744332211$"
	has out '^app 5004 5000-5008 40 little data '
	has out '^app 5008 5008-500c 40 little native .* 1eff2fe1$'
	tool strip -o stripped/app full/app
	ask -a -s stripped
	equal "$(cut -d' ' -f6 out | xargs)" 'thumb thumb native'
}

test_a_small_build_says_what_it_lacks_only_when_that_matters() {
	split_program
	run 0 name_frames_small -s . <frames
	is out dispatch
	is err
	echo '[jit] - 0 _Z1fv' >>frames
	run 0 name_frames_small -l -s . <frames
	has out '^dispatch app\+0x'
	has out '^_Z1fv '
	has err 'without elfutils'
	has err 'without libiberty'
}

test_a_library_without_section_headers_names_what_it_exports() {
	echo 'int first(int n) { return n + 1; } int second(int n) { return n * 3; }' >exports.c
	for cross in '' arm-linux-gnueabihf- powerpc-linux-gnu-; do
		for hash in sysv gnu; do
			tool gcc -O2 -fPIC -shared -Wl,--hash-style=$hash -o lib.so exports.c
			{ address_of lib.so first; address_of lib.so second; } | frames lib.so "$PWD/lib.so"
			# e_shoff, and e_shnum with e_shstrndx, as sstrip leaves them.
			perl -0777 -pi -e 'my $wide = ord(substr $_, 4, 1) == 2;
				substr($_, $wide ? 40 : 32, 4 + 4 * $wide) =~ s/./\0/gs;
				substr($_, $wide ? 60 : 48, 4) =~ s/./\0/gs' lib.so
			readelf -S lib.so | has - 'no sections'
			ask
			is out first second
		done
	done
}
