# shellcheck shell=bash disable=SC2154
# Assembles an emulated board's root file system in $root.

# add_libraries FILE FOLDER...: copies what FILE links, in turn, from the first FOLDER that has it.
# They go to $lib, or else to /lib.
add_libraries() {
	local file=$1 name folder
	shift
	for name in $("${CROSS_COMPILE}readelf" -dl "$file" |
		sed -n -e 's/.*(NEEDED).*\[\(.*\)\]/\1/p' -e 's/.*interpreter: .*\/\(.*\)\]/\1/p'); do
		[ ! -e "${lib:-$root/lib}/$name" ] || continue
		for folder in "$@" ""; do
			[ -n "$folder" ] || die "$file needs $name, which the board does not have"
			[ ! -e "$folder/$name" ] || break
		done
		cp -L "$folder/$name" "${lib:-$root/lib}/$name"
		add_libraries "${lib:-$root/lib}/$name" "$@"
	done
}

# add_program FILE SYSROOT
add_program() {
	local triplet=${CROSS_COMPILE%-}

	install "$1" "$root/usr/bin"
	add_libraries "$1" "/usr/$triplet/lib" "$2/usr/lib/$triplet" "$2/lib/$triplet"
}

# make_rootfs SYSROOT
make_rootfs() {
	local name

	mkdir -p "$root"/{bin,dev,etc,lib/modules,proc,sys,tmp,usr/bin,work}
	ln -s lib "$root/lib64"
	chmod 755 "$root"
	install "$1/bin/busybox" "$root/bin"
	install "$top/boards/lab/init" "$root"
	[[ $KERNEL = *-builtin ]] || install -m 644 "$module_build/fieldprof.ko" "$root/lib/modules"
	add_program "$board_build/fieldprof" "$1"
	# For the user's own programs, and the unit tests.
	for name in libgcc_s.so.1 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1; do
		cp -L "$("${CROSS_COMPILE}gcc" --sysroot="$1" -print-file-name=$name)" "$root/lib"
	done
	find "$1" -name libcmocka.so.0 -exec cp -L {} "$root/lib" \;
	printf '%s\n' root:x:0:0::/work:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
	printf '%s\n' ID=fieldprof-lab VERSION_ID=1 >"$root/etc/os-release"
}

# Their libraries take the place of the cross compiler's. A load is left out if the board lacks
# the program of its line '# Needs NAME.'
add_real_programs() {
	local programs load

	programs=$("$top/boards/lab/programs" "$board")
	cp -R --preserve=timestamps --remove-destination "$programs"/* "$root"
	mkdir "$root/loads"
	for load in "$top"/boards/loads/*; do
		[ ! -e "$root/usr/bin/$(sed -n 's/^# Needs \(.*\)\.$/\1/p' "$load")" ] || install "$load" "$root/loads"
	done
}

# replace_agent BOARD: with that board's, whose libraries get a folder of their own.
replace_agent() (
	load_board "$1"
	lib=$root/lib/${CROSS_COMPILE%-}
	mkdir "$lib"
	MAKEFLAGS='' make -s -j"$(nproc)" -C "$top" BOARD="$1" agent >&2
	add_program "$board_build/fieldprof" "$("$top/boards/lab/sysroot" "$1")"
	cp "$lib"/ld-* "$root/lib"
)
