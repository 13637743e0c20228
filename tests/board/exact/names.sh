# shellcheck shell=sh
# Names that only the board knows, and that are stored while recording.
. "$TESTS/board/lib.sh"

samples() {
	cell rows "$1" cycles:samples
}

test_names_in_the_vdso() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -F 5000 -- clock_watcher 100
		rows dso,symbol
		grep -q vdso /proc/self/maps || skip "this kernel has no vDSO"
		has rows '^\[vdso\],[a-z_]*clock_gettime'
		equal "$(grep '^.vdso' rows | grep -Evc '^\[vdso\],([a-z_]*clock_gettime[0-9a-z_]*|\[vdso\]\+0x[0-9a-f]{1,4}),')" 0
	done
}

test_names_from_a_perf_map_that_comes_late_and_grows() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -F 10000 -- generator 400 - 'first one' second
		rows dso,symbol
		has rows '^\[anon\],\[anon\]\+0x'
		# Each edge moves by as much as a batch of samples.
		near "$(share '[jit],first one')" 30 20
		near "$(share '[jit],second')" 41 10
	done
}

test_names_from_the_perf_map_of_a_process_that_has_gone() {
	fieldprof record -- generator 20 brief
	rows dso,symbol
	holds "$(share '[jit],brief') > 70"
}

test_names_from_a_perf_map_in_a_container() {
	mkdir -p root/private/tmp
	ln -s /private/tmp root/tmp
	cp -r /lib /opt/bin/generator root
	echo '0 ffffffffffff outside' >/tmp/perf-1.map
	trap 'rm /tmp/perf-1.map' EXIT
	fieldprof record -F 5000 -- unshare -m -p -f chroot root /generator 400 inside
	has root/private/tmp/perf-1.map inside
	rows dso,symbol
	holds "$(share '[jit],inside') > 90"
}

# The pauses let the agent look: one that replaces another between two looks stays unnamed.
test_names_of_modules_that_take_each_others_place() {
	for source in $SOURCES; do
		# shellcheck disable=SC2016 # for the inner shell
		fieldprof record --source "$source" -a -- sh -c 'for name in burner latecomer burner latecomer burner; do
			insmod /opt/bin/$name.ko
			grep ^$name /proc/modules | cut -d" " -f1,6
			sleep 0.2
			echo 50 >/sys/module/$name/parameters/spin_ms
			rmmod $name
			sleep 0.1
		done' >places
		rows dso,symbol
		near "$(samples '[burner],burner_spin')" 150 12
		near "$(samples '[latecomer],latecomer_spin')" 100 12
		sort -u places | cut -d' ' -f2 | sort | uniq -d >>shared
	done
	[ -s shared ] || skip "this kernel gave each module a place of its own"
}

test_names_in_a_module_that_is_still_starting() {
	trap 'rmmod latecomer' EXIT
	fieldprof record -F 10000 -- insmod /opt/bin/latecomer.ko init_ms=300
	rows dso,symbol
	holds "$(share '[latecomer],latecomer_init') > 85"
}
