# shellcheck shell=sh
# What the board's build takes, and what it says of the features that it leaves out.

test_it_is_small() {
	"$TESTS/bench/sizes" "$BOARD" >sizes
	equal "$(grep -c ' met$' sizes)" 2
}

test_the_stripped_module_works() {
	mkdir work
	STRIP=arm-linux-gnueabihf-strip "$TESTS/../packaging/strip-module" "$PROGRAMS/../../fieldprof.ko" work/stripped.ko
	"$TESTS/../boards/run" "$BOARD" --dir work -- 'rmmod fieldprof && insmod stripped.ko &&
		fieldprof record --source kmod -g -- ls -R /sys >/dev/null && fieldprof report --children >report'
	has work/report ' ls .* sys_getdents64$'
}

test_it_needs_three_libraries() {
	equal "$(readelf -d "$PROGRAMS/../../fieldprof" | sed -n 's/.*NEEDED.*\[lib\(.*\)\.so.*/\1/p' | sort | xargs)" \
		'c jansson m mnl zstd'
}

test_a_build_for_the_field_records_and_has_no_readers() {
	"$TESTS/bench/sizes" "$BOARD" >sizes
	mkdir work
	cp "$PROGRAMS/../../fieldprof-field" work
	"$TESTS/../boards/run" "$BOARD" --dir work -- './fieldprof-field --help >help &&
		./fieldprof-field record -e cpu-clock -- ls -R /sys >/dev/null && fieldprof report >report'
	equal "$(sed -n 's/^  \([a-z]*\) .*/\1/p' work/help | xargs)" 'doctor record stat collect mark status export'
	has work/report '^# cpu-clock'
}

test_a_build_for_the_field_exports_a_selection_that_fits_a_size() {
	"$TESTS/bench/sizes" "$BOARD" >sizes
	mkdir work
	cp -R "$PROGRAMS/../../fieldprof-field" "$TESTS/samples/format-1.folder" work
	# shellcheck disable=SC2016 # for the board
	"$TESTS/../boards/run" "$BOARD" --dir work -- 'send="./fieldprof-field export --format fieldprof"
		$send --max-size 3K -o all format-1.folder &&
		$send --where boot=-1 --where "comm=md5*" --since 12:00 -o part format-1.folder &&
		! $send --where dso=busybox -o none format-1.folder 2>refusal'
	cd work || return
	holds "$(wc -c <all) <= 3072"
	fieldprof report --format csv --sort board all | has - '^pump-7,235859,'
	fieldprof report --format csv --sort mark all | has - '^valve stuck,809,'
	equal "$(fieldprof report --format csv --sort comm,dso part)" \
		"$(fieldprof report --format csv --sort comm,dso --where boot=-1 --where 'comm=md5*' --since 12:00 format-1.folder)"
	has refusal "no key 'dso'"
}

test_what_it_leaves_out_is_refused_by_name() {
	# shellcheck disable=SC2016 # for the board
	"$TESTS/../boards/run" "$BOARD" -- 'for words in push "export --format pprof" "export --format html" \
		"diff --format html"; do fieldprof $words; echo "status $?"; done' >out 2>err
	equal "$(sort -u out)" 'status 2'
	equal "$(sed -n 's/.*built without the feature .\([a-z]*\).$/\1/p' err | xargs)" 'push pprof html html'
}
