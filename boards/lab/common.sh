# shellcheck shell=bash
# Shared by the scripts that build and run the emulated boards.

# Or a step that fails inside $(...) would hand an empty path to the next.
shopt -s inherit_errexit

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${FIELDPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fieldprof}

say() {
	echo "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# Sets $board, $board_dir and the variables of its board.conf; and $board_build and $module_build,
# where make puts its agent, and its module for $KERNEL.
read_board() {
	unset KERNEL_OF PARTS_OF CPUS MIN_CPUS
	board=$1
	board_dir=$top/boards/$board
	[ -f "$board_dir/qemu.sh" ] ||
		die "no emulated board '$board'; there are: $(cd "$top/boards" && echo qemu-*)"
	# shellcheck source=boards/qemu-arm64/board.conf
	. "$board_dir/board.conf"
	board_build=$top/build/${KERNEL_OF:-$board}
	module_build=$board_build
	[ "${KERNEL:-6.1}" = 6.1 ] || module_build+=/linux-$KERNEL
}

# The same, for a script that goes on to use the board's toolchain.
load_board() {
	read_board "$1"
	command -v "${CROSS_COMPILE}gcc" >/dev/null ||
		die "${CROSS_COMPILE}gcc is missing; run boards/setup $board"
}

# Whether the board's compiler is this machine's own, which brings no C library for a sysroot.
is_native() {
	[ "$DEBIAN_ARCH" = "$(dpkg --print-architecture)" ]
}

# A short name for whatever comes on standard input.
digest() {
	sha256sum | cut -c1-12
}

# cached NAME WHAT COMMAND...: prints the path of the cache's folder NAME, first running COMMAND
# in it unless an earlier run finished. Shows progress, and the log's end on failure.
cached() (
	local entry=$cache/$1 what=$2 start=$SECONDS job
	shift 2
	mkdir -p "$cache"
	exec 9>"$entry.lock"
	flock 9
	if [ ! -e "$entry/.complete" ]; then
		say "$what (once; log: $entry.log)"
		rm -rf "$entry"
		mkdir "$entry"
		cd "$entry" || exit
		(set -e; "$@"; touch "$entry/.complete") >"$entry.log" 2>&1 </dev/null &
		job=$!
		trap 'kill $job' INT TERM
		while kill -0 $job 2>/dev/null; do
			sleep 1
			(((SECONDS - start) % 20)) ||
				say "  $((SECONDS - start)) s: $(tail -n 1 "$entry.log" | cut -c1-70)"
		done
		if [ ! -e "$entry/.complete" ]; then
			tail -n 20 "$entry.log" >&2
			die "failed: $what"
		fi
	fi
	echo "$entry"
)
