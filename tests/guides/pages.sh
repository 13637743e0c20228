# shellcheck shell=sh
# The commands of the README and the guides work, and print what the pages show. See run_page.py.

top=$TESTS/..
guides=$top/docs/guides

# Lays out what the pages take for granted: a board with Lua, and a workstation with its build.
set_up() {
	example=$("$top/boards/lab/example" qemu-arm64)
	mkdir -p board desk/output/target/usr/bin
	cp "$example/lua" "$top/boards/lab/sensors.lua" "$TESTS"/guides/scenes/* \
		"$top/packaging/fieldprof.conf" "$top/packaging/S60fieldprof" board
	cp -R "$example/build" desk/output
	aarch64-linux-gnu-strip -o desk/output/target/usr/bin/lua "$example/lua"
	cp "$("$top/boards/lab/programs" qemu-arm64)/usr/bin/xz" desk/output/target/usr/bin
	ln -s "$("$top/boards/lab/kernel" qemu-arm64)" desk/linux
	ln -s "$("$top/boards/lab/sysroot" qemu-arm64)" desk/staging
	unset DEBUGINFOD_URLS
}

follow() {
	set_up
	"$TESTS/guides/run_page.py" "$1"
}

test_readme() {
	follow "$top/README.md"
}

test_first_profile() {
	follow "$guides/first-profile.md"
}

test_own_board() {
	follow "$guides/own-board.md"
}

test_counting() {
	follow "$guides/counting.md"
}

test_late() {
	mkdir board
	arm-linux-gnueabihf-gcc -O2 -w -o board/control-loop "$TESTS/cases/control-loop.c"
	PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 disk.img 32M
	follow "$guides/late.md"
}

test_slow_boot() {
	mkdir board
	cp -R "$TESTS/cases/slow-boot" "$MODULES/slow_sensor.ko" board
	follow "$guides/slow-boot.md"
}

test_comparing() {
	follow "$guides/comparing.md"
	has desk/profile.html str_format
}

test_field() {
	follow "$guides/field.md"
}

test_reset() {
	mkdir board
	aarch64-linux-gnu-gcc -O2 -o board/hog "$TESTS/cases/hog.c"
	PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 disk.img 64M
	follow "$guides/reset.md"
}

test_fleet() {
	# shellcheck source=harness/pyroscope.sh
	. "$TESTS/harness/pyroscope.sh"
	serve
	PYROSCOPE_URL=$url follow "$guides/fleet.md"
	has accepted 'board=pump-3.*str_format'
}

test_troubleshooting() {
	follow "$guides/troubleshooting.md"
}

test_from_perf() {
	follow "$guides/from-perf.md"
}

# try LINE...: a page with these lines, which must fail.
try() {
	printf '%s\n' "$@" >page.md
	run 1 "$TESTS/guides/run_page.py" page.md
}

test_a_page_that_is_stale_or_cannot_be_run_fails() {
	mkdir desk
	printf '%s\n' 'main;parse 30' 'main;send 10' | fieldprof import -e cycles -o desk/fieldprof.data -
	report='    $ fieldprof report --sort symbol'
	columns='    samples  percent  symbol'
	printf '%s\n' "$report" '    ...' "$columns" '    7  9.5%  send' '    5  1.0%  parse' >page.md
	run 0 "$TESTS/guides/run_page.py" page.md

	try '    $ fieldprof report --sorted symbol'
	has err 'page.md:1: .* exit status 2, not 0'
	try "$report" '    ...' '    samples  share  symbol' '    ...'
	has err 'shown, but not printed there: samples  share'
	try "$report" '    ...' "$columns" '    7  9.5%  receive' '    ...'
	has err 'shown, but not printed: .* receive'
	try "$report" '    ...' "$columns" '    7  9.5%  send'
	has err 'printed, but not shown: .* parse'
	try "$report" '' 'Then:' '' '    fieldprof report'
	has err 'page.md:5: this is no indented command with a prompt'
	try "$report" '' '```' 'fieldprof report' '```'
	has err 'page.md:3: this is no indented command with a prompt'
}

test_every_guide_is_followed() {
	for guide in "$guides"/*; do
		has "$TESTS/guides/pages.sh" "follow \"\\\$guides/${guide##*/}\"\$"
	done
}
