# shellcheck shell=sh
# The rules for the whole corpus are those of its compilers. With VERBOSE=1 it shows the counts.

# shellcheck source=tests/cfi/compare.sh
. "$TESTS/cfi/compare.sh"

proves_programs() {
	for program in lua muparser sqlite3; do
		for build in 'gcc O2' 'gcc Os' 'clang O2' 'clang Os'; do
			# shellcheck disable=SC2086 # two words
			proves "$1" $program $build
		done
	done
}

test_programs_for_arm() {
	proves_programs arm
}

test_programs_for_thumb() {
	proves_programs thumb
}

test_programs_for_arm64() {
	proves_programs arm64
}

test_programs_for_powerpc() {
	proves_programs powerpc
}

test_libc_for_arm64() {
	proves arm64 libc
}

test_libc_for_powerpc() {
	proves powerpc libc
}
