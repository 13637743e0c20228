# shellcheck shell=sh
# A binary's owner cannot use it against the root who reads it.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# The answers for the first frame fill the pipe, so the last is looked up after the cut.
test_a_file_that_another_user_cuts_short_while_its_lines_are_read_still_gives_them() {
	[ "$(id -u)" = 0 ] || skip "only root copies the files of others"
	program root/usr/bin/app
	chown 65534 root/usr/bin/app
	line=$(addr2line -se root/usr/bin/app "$(address_of root/usr/bin/app main)")
	frame_at root/usr/bin/app dispatch
	yes "$(cat frames)" | head -n 50000 >questions
	frame_at root/usr/bin/app main
	cat frames >>questions
	name_frames -l -s root <questions | { read -r _ && : >root/usr/bin/app && tail -n 1; } >out
	is out "main $line"
}
