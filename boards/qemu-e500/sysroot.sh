# shellcheck shell=bash disable=SC2154
# Sourced by boards/lab/sysroot. Debian has no 32-bit PowerPC packages beyond the toolchain, so
# this board's come from source, and a stand-in takes the place of libmnl.

cc=${CROSS_COMPILE}gcc

# static_library NAME COMPILER-ARGUMENT...
static_library() {
	local name=$1
	shift
	"$cc" -O2 -fPIC -c "$@"
	"${CROSS_COMPILE}ar" rcs "$root/usr/lib/lib$name.a" ./*.o
	rm ./*.o
}

build_busybox() {
	make defconfig
	# MODPROBE_SMALL's rmmod exits with 0 when it fails.
	sed -i -E -e 's/^# CONFIG_STATIC is not set/CONFIG_STATIC=y/' \
		-e '/^CONFIG_(TC|MODPROBE_SMALL)=/s/=y/=n/' .config
	make -j"$(nproc)" CROSS_COMPILE="$CROSS_COMPILE"
	install -D busybox "$root/bin/busybox"
}

build_libzstd() {
	static_library zstd lib/{common,compress,decompress}/*.c
	cp lib/zstd.h lib/zstd_errors.h "$root/usr/include"
}

build_jansson() {
	sed -e 's/@json_inline@/inline/' -e 's/@json_have_[a-z_]*@/1/' src/jansson_config.h.in \
		>src/jansson_config.h
	: >src/jansson_private_config.h
	static_library jansson -DHAVE_{STDINT_H,UNISTD_H,FCNTL_H,SYS_TIME_H,GETTIMEOFDAY,GETPID} \
		-Isrc src/*.c
	cp src/jansson.h src/jansson_config.h "$root/usr/include"
}

build_cmocka() {
	static_library cmocka -DHAVE_{SIGNAL_H,INTTYPES_H,STRINGS_H,SIGLONGJMP,STRSIGNAL} \
		-Iinclude src/cmocka.c
	cp include/cmocka.h "$root/usr/include"
}

build_from_source() {
	local root=$PWD name names=(libzstd jansson cmocka busybox)

	mkdir -p usr/{include,lib}
	unpack_sources "${names[@]}"
	for name in "${names[@]}"; do
		(cd "src/$name" || exit; "build_$name")
	done
	rm -rf src
}

add_libmnl() {
	local root=$PWD

	cp -a "$1"/* .
	cp -r /usr/include/libmnl usr/include
	static_library mnl -Iusr/include "$board_dir/mnl_stand_in.c"
}

base=$(cached "libraries-$DEBIAN_ARCH-$(digest <"${BASH_SOURCE[0]}")" \
	"Building BusyBox and libraries for $DEBIAN_ARCH, about 3 minutes" build_from_source)
cached "sysroot-$DEBIAN_ARCH-$(cat - "$board_dir/mnl_stand_in.c" <<<"$base" | digest)" \
	"Building the stand-in for libmnl" add_libmnl "$base"
