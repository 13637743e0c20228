# shellcheck shell=sh
# A folder that the collector of release 0.1.0 filled. The expected figures are that release's.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

holds_the_old_samples() {
	csv --where board=pump-7 --sort boot,label:site,firmware d
	lacks err 'skipped|left out'
	has out '^f9517d92-af10-44f3-804b-5e8f5397a5ef,north,fieldprof-lab-1,232937,2400590953624,'
	has out '^bb9bf56a-32d6-4030-a267-6bf08ae224b0,north,fieldprof-lab-1,2922,30113404422,'
	csv --where board=pump-7 --sort comm,dso d
	has out '^md5sum,busybox,78,803848642,'
	csv --where 'mark=valve stuck' --sort mark d
	has out '^valve stuck,809,8337352559,'
}

test_it_opens_whole() {
	cp -R "$TESTS/samples/format-1.folder" d
	holds_the_old_samples
	for fact in first=2026-03-01T11:40:00Z last=2026-03-02T08:00:30Z held_s=2430 windows=169 \
		boots=2 marks=1 files=12 samples=235859 lost_samples=0; do
		equal "$(status_of "${fact%=*}")" "${fact#*=}"
	done
	run 0 fieldprof export --format folded d
	has out ';start_kernel;arch_call_rest_init;rest_init;cpu_startup_entry;do_idle;arch_cpu_idle 2427396211696$'
	has out '^exe;busybox\+0x5af;busybox\+0x4bdf;busybox\+0x504e0;el0t_64_sync;'
	lacks out '\[damaged\]'
}

test_the_collector_carries_on_in_it_and_merges_its_files() {
	cp -R "$TESTS/samples/format-1.folder" d
	# Copies of the marked span fill the quota, and readers count it once.
	set -- d/*.mark
	for _ in $(seq $((120000 / $(wc -c <"$1")))); do
		cat "$1"
	done >copies
	cat copies >>"$1"
	start_collector --dir d -e cpu-clock -M none --no-stacks --board-id new --quota 256K --window 1s
	wait_for test ! -e d/00000004-00000004-1-1e9ade38-49896ca5.minutes
	stop_collector
	ls d/00000013-00000013-3-*.minutes
	equal "$(status_of boots)" 3
	holds_the_old_samples
	csv --sort board d
	has out '^new,'
}
