# shellcheck shell=sh
# What the tests of builds and packages have in common.

top=$(realpath "$TESTS/..")
# shellcheck disable=SC2034
lab=$top/boards/lab
# The tests' own, which make would take for a user's.
unset BOARD KERNEL KBUILD_OPTIONS MAKEFLAGS MAKELEVEL
# Only the workstation's parts are built for this job, so a board builds its own.
unset FIELDPROF_BUILT

# build MAKE_ARGUMENT...: into ./out.d
build() {
	make -s -j"$(nproc)" -C "$top" O="$PWD/out.d" "$@"
}

# is_for FILE MACHINE
is_for() {
	readelf -h "$1" | has - "Machine: +$2"
}

# works PROGRAM: it records and reports on this machine, and knows its events.
works() {
	"$1" record -e cpu-clock:u -g -o works.data -- split 200
	"$1" report --sort symbol works.data | has - 'sixty'
	"$1" list --core e6500 events | has - 'CPU_CLK'
}

# is_installed PREFIX
is_installed() {
	works "$1/bin/fieldprof"
	"$1/bin/fieldprof" --version | has - '^fieldprof [0-9]'
	for file in man/man1/fieldprof.1 man/man1/fieldprof-record.1 man/man5/fieldprof.conf.5 \
		bash-completion/completions/fieldprof; do
		[ -s "$1/share/$file" ] || [ -s "$1/share/$file.gz" ] || fail "$file is not installed"
	done
}
