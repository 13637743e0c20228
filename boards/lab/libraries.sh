# shellcheck shell=bash disable=SC2154
# Builds a sysroot from Debian's sources with $cc, where Debian has no packages. libmnl's source
# cannot be had in that way, so a stand-in takes its place.

stand_in=$top/boards/lab/mnl_stand_in.c

# static_library NAME COMPILER-ARGUMENT...
static_library() {
	local name=$1
	shift
	"$cc" -O2 -fPIC -c "$@"
	ar rcs "$root/usr/lib/lib$name.a" ./*.o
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
	static_library zstd -DZSTD_DISABLE_ASM lib/{common,compress,decompress}/*.c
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

# build_from_source NAME...
build_from_source() {
	local root=$PWD name

	mkdir -p usr/{include,lib}
	unpack_sources "$@"
	for name in "$@"; do
		(cd "src/$name" || exit; "build_$name")
	done
	rm -rf src
}

add_libmnl() {
	local root=$PWD

	cp -a "$1"/* .
	cp -r /usr/include/libmnl usr/include
	static_library mnl -Iusr/include "$stand_in"
}

# sysroot_from_source TITLE NAME...: prints its path.
sysroot_from_source() {
	local title=$1 base
	shift
	base=$(cached "libraries-$title-$(digest <"${BASH_SOURCE[0]}")" \
		"Building $* for $title, about 3 minutes" build_from_source "$@")
	cached "sysroot-$title-$(cat - "$stand_in" <<<"$base" | digest)" \
		"Building the stand-in for libmnl" add_libmnl "$base"
}
