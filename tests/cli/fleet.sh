# shellcheck shell=sh
# Reports over the folders of many boards.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# board NUMBER RETRY_WEIGHT SETTING...
board() {
	board_name=pump-$1 board_seed=$1 board_weight=$2
	shift 2
	mkdir -p "fleet/$board_name"
	printf '%s\n' 'main;poll 60' 'main;encode 40' "main;retry $board_weight" |
		synthesize "fleet/$board_name/data" board="$board_name" seed="$board_seed" windows=3 "$@"
}

fleet() {
	board 1 0 firmware=1.4 label:site=north 'kernel=6.1 ppc'
	board 2 0 firmware=1.4 label:site=south 'kernel=6.1 armv7l'
	board 3 25 firmware=1.5 label:site=north 'kernel=6.12 aarch64'
	board 4 0 firmware=1.5 label:site=south samples=10
}

test_boards_are_sorted_and_selected_by_name_firmware_and_label() {
	fleet
	csv --sort firmware,label:site fleet
	equal "$(cut -d, -f1-3 out | sed 1d | xargs)" \
		'1.4,north,3000 1.4,south,3000 1.5,north,3000 1.5,south,30'
	csv --sort board --where firmware=1.5 --where label:site=north fleet
	equal "$(cut -d, -f1,2 out | sed 1d)" pump-3,3000
}

# A fifth of pump-3 is in retry(), where the others have nothing.
test_the_board_that_differs_comes_first_and_a_small_one_is_only_noisy() {
	fleet
	csv --outliers board fleet
	heading board,samples,distance,noise,excess,dso,symbol
	equal "$(sed -n 2p out | cut -d, -f1,6,7)" pump-3,app,retry
	near "$(cell out pump-3 excess)" 20 3
	holds "$(cell out pump-3 distance) >= $(cell out pump-3 excess)"
	holds "$(cell out pump-4 noise) > 2 * $(cell out pump-1 noise)"
	csv --outliers label:site --sort symbol fleet
	near "$(cell out north distance)" 10 2
}

test_a_board_with_another_event_is_left_out_and_that_is_said() {
	fleet
	folded first '-e cpu-clock' 'f 5'
	csv --outliers board first.data fleet
	equal "$(sed -n 2p out | cut -d, -f1)" pump-3
	has err 'left out 1 of 5 candidates, for lack of samples of cycles'
}

test_outliers_need_several_boards_and_a_table_of_their_own() {
	board 1 0
	refused 1 'more than one board' report --outliers board fleet
	refused 2 '--outliers cannot be combined' report --outliers board --children fleet
	refused 2 'takes one key' report --outliers board,firmware fleet
}

test_a_copy_that_has_grown_counts_each_window_once() {
	board 1 0
	head -c $(($(wc -c <fleet/pump-1/data) - 20)) fleet/pump-1/data >fleet/earlier
	csv --sort board fleet
	equal "$(cell out pump-1 cycles:samples)" 3000
}
