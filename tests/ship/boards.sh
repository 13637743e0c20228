# shellcheck shell=sh
# Each real board's profile builds, against Linux 6.1 with that board's own defconfig.
# shellcheck source=tests/ship/lib.sh
. "$TESTS/ship/lib.sh"

# Only the kernel's headers are made, so modpost knows none of its symbols.
prepare_kernel() {
	set -- make -s -j"$(nproc)" -C "$("$lab/source" 6.1)" O="$PWD/linux" ARCH="$ARCH" CROSS_COMPILE="$CROSS_COMPILE"
	"$@" "$DEFCONFIG" >/dev/null
	cat "$folder/kernel.config" >>linux/.config
	"$@" olddefconfig 2>/dev/null
	"$@" modules_prepare
	[ "$ARCH" != powerpc ] || "$@" arch/powerpc/lib/crtsavres.o
	equal "$(grep '^CONFIG' "$folder/kernel.config" | grep -vxFf linux/.config)" ''
}

check_board() (
	folder=$1 name=${1##*/}
	mkdir "$name"
	cd "$name" || exit
	# shellcheck source=boards/imx6/board.conf
	. "$folder/board.conf"
	has "$folder/README.md" 'Not run on hardware'
	for core in $(echo "$CORES" | tr , ' '); do
		fieldprof list --core "$core" --format csv events >known
		for event in $(echo "$EVENTS" | tr , ' '); do
			has known ",$event,"
		done
	done
	prepare_kernel
	# Boards of one architecture share an agent.
	build BOARD="$name" O="$PWD/../$ARCH" SYSROOT="$("$lab/sysroot" "$LIKE")" KERNEL_SRC="$PWD/linux" \
		KBUILD_OPTIONS='KCFLAGS=-Werror KBUILD_MODPOST_WARN=1' bundle 2>log || fail "$(cat log)"
	lacks log 'this kernel lacks'
	tar -tf "../$ARCH"/fieldprof-*-"$name".tar.gz | has - '/fieldprof\.ko$'
	wc -c "../$ARCH"/fieldprof-*-"$name"/fieldprof*
)

test_each_profile_gives_a_bundle() {
	for folder in "$top"/boards/*/README.md; do
		check_board "${folder%/*}"
	done
	[ -d p2020rdb ]
}
