# shellcheck shell=sh
# Other compilers and C libraries, and a user's own cross build.
# shellcheck source=tests/ship/lib.sh
. "$TESTS/ship/lib.sh"

# The tests of the commands, with the program in ./out.d.
passes_the_command_tests() {
	PATH=$PWD/out.d:$PATH ONLY='' "$TESTS/harness/suite" "$TESTS"/cli/*.sh >verdicts
	! grep -A5 '^FAIL' verdicts || fail "those failed"
	holds "$(grep -c ^PASS verdicts) > 100"
}

test_clang_builds_it_without_a_warning() {
	build CC=clang CFLAGS=-Werror
	readelf -p .comment out.d/fieldprof | has - clang
	passes_the_command_tests
}

test_it_works_with_musl() {
	sysroot=$("$lab/sysroot" qemu-x86-64 musl)
	build CC=musl-gcc STATIC=1 CFLAGS=-Werror CPPFLAGS="-isystem $sysroot/usr/include" LDFLAGS="-L$sysroot/usr/lib"
	! grep -q 'GNU C Library\|GLIBC' out.d/fieldprof || fail "it holds glibc"
	passes_the_command_tests
}

test_the_field_build_works_with_musl() {
	sysroot=$("$lab/sysroot" qemu-x86-64 musl)
	build CC=musl-gcc STATIC=1 FIELD_ONLY=1 CFLAGS=-Werror CPPFLAGS="-isystem $sysroot/usr/include" \
		LDFLAGS="-L$sysroot/usr/lib"
	run 2 out.d/fieldprof report
	out.d/fieldprof record -e cpu-clock:u -g -o recording -- split 200
	fieldprof export --format folded recording | has - ';main;sixty'
}

test_clang_makes_a_field_build_for_arm64() {
	build BOARD=qemu-arm64 CC='clang --target=aarch64-linux-gnu' FIELD_ONLY=1 CFLAGS=-Werror agent
	mkdir board
	cp out.d/fieldprof board
	"$top/boards/run" qemu-arm64 --icount --dir board -- 'set -e
		./fieldprof record -g -e INST_RETIRED -c 100000 -- ls -R /sys >/dev/null
		fieldprof report --sort comm' >report
	has report '% +ls'
}

test_a_static_cross_build_takes_nothing_of_this_machine_and_runs_alone() {
	sysroot=$("$lab/sysroot" qemu-arm static)
	mkdir -p trap board/empty
	printf 'Name: x\nDescription: x\nVersion: 1\nCflags: -include /nowhere\n' |
		tee trap/libmnl.pc trap/libzstd.pc >trap/jansson.pc
	PKG_CONFIG_PATH=$PWD/trap build CROSS_COMPILE=arm-linux-gnueabihf- ARCH=arm SYSROOT="$sysroot" STATIC=1 \
		KERNEL_SRC="$("$lab/kernel" qemu-arm)" CPPFLAGS=-H LDFLAGS=-Wl,--trace >used 2>&1
	has used "$sysroot/.*/zstd.h"
	has used "$sysroot/.*/libmnl.a"
	lacks used '^\.* *(/usr/include|/usr/local|(/usr)?/lib/x86_64)|warning'
	is_for out.d/fieldprof.ko ARM

	cp out.d/fieldprof board/empty
	"$top/boards/run" qemu-arm --icount --dir board -- 'set -e
		chroot empty /fieldprof record -e cpu-clock -c 100000 -o rec -- /fieldprof list --core armv8 >/dev/null
		chroot empty /fieldprof report --sort comm rec' >report
	has report '% +fieldprof'
}

test_either_half_builds_alone_and_the_module_installs() {
	tree=$("$lab/kernel" qemu-arm64)
	build CROSS_COMPILE=aarch64-linux-gnu- ARCH=arm64 KERNEL_SRC="$tree" CC=false DESTDIR="$PWD/root" modules_install
	[ ! -e out.d/fieldprof ]
	is_for "root/lib/modules/$(cat "$tree/include/config/kernel.release")/extra/fieldprof.ko" AArch64
}

test_plain_kbuild_builds_the_module() {
	cp -r "$top/kmod" "$top/shared" .
	make -s -j"$(nproc)" -C "$("$lab/kernel" qemu-arm)" ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf- M="$PWD/kmod"
	is_for kmod/fieldprof.ko ARM
}

test_a_missing_kernel_option_is_named() {
	tree=$("$lab/kernel" qemu-arm)
	for option in CONFIG_PERF_EVENTS CONFIG_NET; do
		run 2 build CROSS_COMPILE=arm-linux-gnueabihf- ARCH=arm KERNEL_SRC="$tree" KBUILD_OPTIONS="$option=" module
		has err "needs a kernel with $option=y"
	done
}

test_the_bundle_installs_and_collects_on_a_board() {
	mkdir board
	make -s -C "$top" BOARD=qemu-arm bundle
	cp "$top"/build/qemu-arm/fieldprof-*.tar.gz board
	# shellcheck disable=SC2016 # for the board
	"$top/boards/run" qemu-arm --icount --dir board -- 'set -e
		rmmod fieldprof; rm /usr/bin/fieldprof /lib/modules/fieldprof.ko; mkdir -p /var/run /var/lib
		tar -xzf fieldprof-*.tar.gz -C /tmp
		/tmp/fieldprof-*/install
		echo "window = 1s" >>/etc/fieldprof.conf
		/tmp/fieldprof-*/install
		/etc/init.d/S60fieldprof start; sleep 3; /etc/init.d/S60fieldprof stop
		fieldprof report /var/lib/fieldprof; tail -n 1 /etc/fieldprof.conf' >report 2>&1 || fail "$(cat report)"
	has report '^# Source +kmod'
	has report '^window = 1s'
	lacks report warning
}
