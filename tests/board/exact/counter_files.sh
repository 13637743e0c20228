# shellcheck shell=sh
# --per gives a frame's true cost, a million instructions, whatever happens to the counter's file.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

# costs_a_million RECORDING
costs_a_million() {
	rows symbol --per frames "$1"
	near "$(cell rows draw_half cycles:per_frames)" 1e6 4e4
}

collect_frames() {
	start_collector --dir d --no-stacks -F 4000 --window 1h --counter frames=frames
}

test_a_file_that_is_empty_half_of_the_time_loses_nothing() {
	echo 0 >frames
	collect_frames
	frame_counter frames 1 4000
	stop_collector
	costs_a_million d
	facts
	equal "$(growth frames) $(status_of windows)" '4000 1'
}
