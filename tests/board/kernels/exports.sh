# shellcheck shell=sh
# Debian's kernels export more than upstream's, so a module that links here may not for its users.

top=$TESTS/..

test_the_module_uses_no_symbol_that_only_debian_exports() {
	grep -rhoP '^\+EXPORT_SYMBOL\w*\(\K\w+' --exclude-dir=patches-rt "$("$top/boards/lab/source" patches)" |
		sort -u >debians
	has debians '^task_work_add$'
	readelf -sW "$MODULES/../../fieldprof.ko" | awk '$7 == "UND" { print $8 }' | sort -u >used
	has used '^perf_event_create_kernel_counter$'
	equal "$(comm -12 debians used)" ''
}
