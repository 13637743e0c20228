# shellcheck shell=sh
# However DWARF or a module is packed, it gives what it gives unpacked; and if a part is missing, says so.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

host_tool() {
	command -v "$1" >/dev/null || skip "there is no $1"
	"$@"
}

# build OUTPUT COMPILER_OPTION...: by $cc, with the objects and any .dwo files in ./objects.
build() {
	build_output=$1
	shift
	mkdir -p objects "$(dirname "$build_output")"
	for unit in program library; do
		# shellcheck disable=SC2086 # a command
		host_tool ${cc:-gcc} -O2 -g -fPIC "$@" -c -o objects/$unit.o "$SAMPLES/$unit.c"
	done
	tool gcc -Wl,--build-id=0x0123456789abcdef -o "$build_output" objects/program.o objects/library.o
}

# plainly COMPILER_OPTION...: ./frames for every instruction, and in ./expected what plain DWARF says.
plainly() {
	rm -rf root objects
	build root/app "$@"
	tool objdump -d -j .text root/app | sed -n 's/^ *\([0-9a-f]*\):\t.*/\1/p' | frames root/app
	ask -l -s root
	has out '^square library.h:[0-9]+ weight library.h:[0-9]+ '
	mv out expected
}

# as_plainly NAME_FRAMES_OPTION...
as_plainly() {
	ask -l "$@"
	is err
	diff expected out >differences || fail "${cc-} $cross differs: $(head -n 10 differences)"
}

# with_dwz DWZ_OPTION...: root/app and another program share ./common.
with_dwz() {
	plainly
	build other -O1
	host_tool dwz -m common "$@" root/app other
}

test_the_shared_file_of_dwz_is_found_by_path_by_build_id_and_on_a_server() {
	with_dwz -M /usr/lib/debug/.dwz/app.debug
	id=$(name_frames -i common)
	for path in usr/lib/debug/.dwz/app.debug "usr/lib/debug/.build-id/$(echo "$id" | sed 's|..|&/|').debug" renamed; do
		place common "debug/$path"
		as_plainly -s root -s debug
		rm -r debug
	done
	place common "server/buildid/$id/debuginfo"
	export DEBUGINFOD_URLS="file://$PWD/server" DEBUGINFOD_CACHE_PATH="$PWD/cache"
	as_plainly -s root
}

test_it_may_be_beside_the_program_compressed_or_of_dwarf_5() {
	for cross in '' powerpc-linux-gnu-; do
		cc=${cross}gcc
		with_dwz -M ../common
		tool objcopy --compress-debug-sections common
		as_plainly -s root
		with_dwz -M ../common --dwarf-5
		as_plainly -s root
	done
}

test_it_may_hold_only_strings() {
	plainly
	echo 'short square, weight, dispatch; long main(void) { return 0; }' >other.c
	gcc -g -w -o other other.c
	host_tool dwz -m root/common -M common root/app other
	readelf -S root/common >sections
	lacks sections debug_info
	as_plainly -s root
}

test_without_it_there_are_names_and_a_warning() {
	for form in --no-odr --dwarf-5; do
		with_dwz -M /lib/common $form
		ask -l -s root
		has out '^dispatch app\+0x'
		lacks out ':'
		has err 'no lines from root/app: dwz .* /lib/common \([0-9a-f]+\), which is not found; .*--sysroot'
		build another -O0
		build other -O0
		host_tool dwz -m common $form another other
		place common root/lib/common
		ask -l -s root
		lacks out ':'
		has err 'only from another build'
	done
}

# split PACKER COMPILER_OPTION...
split() {
	packer=$1
	shift
	plainly "$@"
	build root/app -gsplit-dwarf "$@"
	as_plainly -s root
	host_tool "$packer" -o app.dwp objects/program.dwo objects/library.dwo
	mv objects root/moved
	as_plainly -s root
	rm -r root/moved
	place app.dwp root/usr/lib/debug/app.dwp
	as_plainly -s root
}

test_split_dwarf_is_read_where_it_was_built_below_a_sysroot_and_from_a_package() {
	for cross in '' arm-linux-gnueabihf- powerpc-linux-gnu-; do
		cc=${cross}gcc
		split "${cross}dwp" -gdwarf-4
	done
	cross=arm-linux-gnueabihf- cc='clang --target=arm-linux-gnueabihf'
	split llvm-dwp -gdwarf-5
	cross='' cc=clang
	split llvm-dwp -gdwarf-5 -ffunction-sections
	split llvm-dwp -gdwarf-4 -fsplit-dwarf-inlining
	cc=gcc
	split llvm-dwp -gdwarf-5
}

# No packer of Debian 12 takes them.
test_so_are_big_endian_and_compressed_dwo_files_of_dwarf_5() {
	cross=powerpc-linux-gnu- cc=powerpc-linux-gnu-gcc
	plainly -gdwarf-5
	build root/app -gdwarf-5 -gsplit-dwarf -gz
	as_plainly -s root
}

test_the_dwo_files_of_another_build_are_not_used() {
	plainly
	build root/app -gsplit-dwarf
	build other -gsplit-dwarf -O1
	ask -l -s root
	has out '^dispatch library.c:'
	lacks out '^square |^weight '
	equal "$(wc -l <err)" 1
	has err 'inlined functions are missing from root/app: .*/objects/[a-z]+\.dwo; .*app\.dwp.*--sysroot'
}

# damage FILE SECTION SEED: changes a few bytes of it.
damage() {
	readelf -SW "$1" | sed 's/^.*\]//' | awk -v name="$2" '$1 == name { print $4, $5 }' >extent
	read -r offset bytes <extent
	perl -0777 -pi -e "srand $3; for my \$i (0..2) { substr(\$_, 0x$offset + rand 0x$bytes, 1) = chr rand 256 }" "$1"
}

test_a_damaged_package_or_compressed_section_is_survived() {
	cc=clang
	plainly
	build app -gdwarf-5 -gsplit-dwarf
	tool llvm-dwp -o app.dwp objects/program.dwo objects/library.dwo
	rm -r objects
	objcopy --compress-debug-sections=zstd root/app packed
	for seed in $(seq 12); do
		for section in .debug_cu_index .debug_rnglists.dwo; do
			cp app app.dwp root
			damage root/app.dwp $section "$seed"
			ask -l -s root
			has out '^dispatch '
		done
		cp packed root/app
		damage root/app .debug_line "$seed"
		ask -l -s root
		has out '^dispatch '
	done
}

test_sections_that_zstd_has_compressed_are_read() {
	for cross in '' arm-linux-gnueabihf- powerpc-linux-gnu-; do
		cc=${cross}gcc
		plainly
		tool objcopy --compress-debug-sections=zstd root/app
		readelf -tW root/app | has - ZSTD
		as_plainly -s root
	done
}

module() {
	echo 'int poll_bus(void) { return 1; }' >module.c
	tool gcc -O2 -g -fno-pic -r -Wl,--build-id -o my-bus.ko module.c
	echo "[my_bus] $(name_frames -i my-bus.ko) 0" >frames
}

test_a_compressed_module_is_found_by_its_build_id() {
	module
	objcopy --compress-debug-sections=zstd my-bus.ko
	for pair in xz:xz gzip:gz zstd:zst; do
		for name in my-bus renamed; do
			rm -rf root && mkdir root
			tool "${pair%:*}" <my-bus.ko >"root/$name.ko.${pair#*:}"
			answers 'poll_bus module.c:1' -l -s root
		done
	done
	mv root/renamed.ko.zst root/my-bus.ko.zst
	ask -a -s root
	has out ' [0-9a-f]+$'
	run 0 name_frames_small -s root <frames
	has err 'compressed, and this fieldprof was built without'
	echo '[my_bus] 0123456789 0' >frames
	unnamed -s root
	has err 'my-bus.ko.zst is another build'
}

test_one_that_is_cut_off_or_too_large_is_refused() {
	module
	for pair in xz:xz gzip:gz zstd:zst; do
		rm -rf root && mkdir root
		tool "${pair%:*}" <my-bus.ko | head -c -9 >"root/my-bus.ko.${pair#*:}"
		unnamed -s root
		has err 'compressed file is damaged'
	done
	head -c 16M /dev/zero | zstd >zeroes
	{ zstd <my-bus.ko && for _ in $(seq 64); do cat zeroes; done; } >root/my-bus.ko.zst
	unnamed -s root
	has err 'over 1 GiB'
}
