# shellcheck shell=sh
# 'list --check' on perf's own files, read in place, and on files too large for a board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# Sets $arch to perf's folder in a kernel tree that boards/lab/kernel has unpacked. Asking that
# script would build a kernel if there is none.
find_perfs_files() {
	cache=${FIELDPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fieldprof}
	for tree in "$cache"/linux-6.1-*/; do
		arch=${tree}tools/perf/pmu-events/arch
		[ ! -e "$tree.complete" ] || return 0
	done
	tarball=/usr/src/linux-source-6.1.tar.xz
	[ -f $tarball ] || skip "perf's files are not here: install linux-source-6.1"
	tar -xf $tarball --strip-components=4 linux-source-6.1/tools/perf/pmu-events/arch
	arch=arch
}

# passes FOLDER: and the check has seen as many files and metrics as other tools do.
passes() {
	run 0 fieldprof list --check "$1"
	files=$(find "$1" -name '*.json' | wc -l)
	metrics=$(grep -rh '"MetricName"' "$1" | wc -l)
	holds "$metrics > 0"
	has out "^$files files, [0-9]+ events, $metrics metrics: no faults$"
}

test_all_of_perfs_arm64_files_pass_together_and_each_alone() {
	find_perfs_files
	passes "$arch/arm64"
	find "$arch/arm64" -name '*.json' >files
	while read -r file; do
		run 0 fieldprof list --check "$file"
	done <files
}

test_perfs_powerpc_files_pass() {
	find_perfs_files
	passes "$arch/powerpc"
}

test_a_chain_of_100000_metrics_is_refused_quickly() {
	awk 'BEGIN {
		for (i = 100000; i; i--)
			printf "%s{\"MetricName\":\"m%d\",\"MetricExpr\":\"m%d\"}\n", (i < 100000 ? "," : "["), i, i - 1
		print "]"
	}' >chain.json
	run 1 timeout 60 fieldprof list --check chain.json
	is err 'chain.json: metric m33: MetricExpr: column 1: metrics are nested more than 32 deep' \
		'fieldprof: 1 fault'
}

test_the_built_in_files_pass() {
	run 0 fieldprof list --check "$TESTS/../events"
}
