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

test_frames_drawn_while_the_file_is_missing_are_left_out_with_their_samples() {
	collect_frames
	frame_counter elsewhere 1 1000
	frame_counter frames 1001 3000
	rm frames
	frame_counter elsewhere 4001 3500
	frame_counter frames 7501 2500
	rm frames
	frame_counter elsewhere 10001 700
	stop_collector
	costs_a_million d
}

test_a_recording_survives_a_stale_file_and_a_restart() {
	echo 300 >frames
	fieldprof record -F 4000 --counter frames=frames -- \
		sh -c 'frame_counter frames 1 1800; frame_counter frames 1 1500'
	costs_a_million fieldprof.data
}

# Each run would pass the stale number unseen if it took an empty file for a reading.
test_a_restart_is_seen_before_it_passes_a_stale_number() {
	for _ in $(seq 10); do
		echo 130 >frames
		fieldprof record --counter frames=frames -- frame_counter frames 1 200
		fieldprof report --format json --sort board >facts
		equal "$(growth frames)" 200
	done
}
