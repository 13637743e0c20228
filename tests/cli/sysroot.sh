# shellcheck shell=sh
# Names come only from the build that was recorded, wherever it is now.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_names_come_from_a_sysroot_once_the_program_is_gone() {
	here=$(pwd -P)
	cp "$(command -v split)" app
	record 0 -- ./app 100
	mkdir -p empty flat "tree$here"
	cp app flat
	mv app "tree$here"

	csv --sort symbol --where dso=app
	has err "no names for $here/app .*not found.*--sysroot"
	has out '^app\+0x[0-9a-f]+,'
	lacks out sixty

	csv --sort symbol --where dso=app --sysroot empty --sysroot tree
	has out '^sixty,'
	lacks err 'no names'
	csv --sort symbol --where dso=app --symfs flat/
	has out '^sixty,'
}
