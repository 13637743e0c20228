# shellcheck shell=sh
# Marks from applications, and those that come just as the collector ends.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

listen() {
	start_collector --dir d -e cpu-clock -M none --no-stacks --trigger none --mark-socket s "$@"
}

# app_mark TEXT: prints the result.
app_mark() {
	printf '%s\n' "$1" | app_marker s | cut -d' ' -f1
}

is_stopped() {
	grep -q '^State:.T' "/proc/$collector/status"
}

suspend_collector() {
	kill -STOP "$collector"
	wait_for is_stopped
}

marks() {
	fieldprof status --dir d --marks --format csv | awk -F, '$5 == "manual" { print $6 }'
}

test_an_application_marks_again_after_the_collector_restarts() {
	mkfifo lines
	app_marker s <lines >results &
	exec 3>lines
	# send TEXT LINE: waits for that line of the results.
	send() {
		echo "$1" >&3
		wait_for sh -c "[ \$(wc -l <results) = $2 ]"
	}

	send early 1
	listen 3>&-
	send first 2
	logged "marked 'first'"
	kill_collector
	wait "$collector" || true
	send killed 3
	listen 3>&-
	send second 4
	logged "marked 'second'"
	stop_collector
	send stopped 5
	exec 3>&-
	equal "$(cut -d' ' -f1 results | xargs)" 'ESRCH queued ESRCH queued ESRCH'
	equal "$(marks | xargs)" 'first second'
	[ ! -e s ]
}

test_a_text_is_one_short_line_and_stays_text() {
	listen
	equal "$(app_mark '')" EINVAL
	equal "$(app_mark "$(printf 'a\033[2Jb')")" EINVAL
	equal "$(app_mark "$(printf %201s x)")" EINVAL
	text="é%n$(printf %196s x)"
	equal "$(app_mark "$text")" queued
	stop_collector
	equal "$(marks)" "$text"
}

test_a_full_queue_is_an_error_and_refusals_are_counted() {
	listen --window 1h
	suspend_collector
	seq 2000 | app_marker s >results
	has results '^EAGAIN'
	kill -CONT "$collector"
	logged 'a mark was refused'
	stop_collector
	equal "$(marks)" 1
	equal "$(grep -c 'a mark was refused' log)" 1
	equal "$(status_of windows)" 1
	facts
	holds "$(growth collector:marks_refused) >= 9 && $(growth collector:marks_refused) < $(grep -c ^queued results)"
}

test_the_mark_command_gets_the_collectors_answer_through_the_socket() {
	refused 1 'cannot mark through s: no collector listens' mark --socket s early
	listen
	run 0 fieldprof mark --socket s first
	stop_collector
	equal "$(marks)" first
	refused 2 'conflicts' mark --socket s --dir d both
}

test_a_mark_just_before_the_end_is_kept() {
	sleep 600 &
	target=$!
	for way in signal socket control target; do
		rm -rf d
		listen -p $target
		suspend_collector
		case $way in
		socket) app_mark SIGUSR1 ;;
		control)
			fieldprof mark --dir d SIGUSR1 &
			wait_for sh -c "ls -l /proc/$!/fd | grep -q socket && grep -q '^State:.S' /proc/$!/status"
			;;
		*) kill -USR1 "$collector" ;;
		esac
		if [ $way = target ]; then
			kill $target
			# The collector looks for its target twice a second.
			sleep 0.6
		else
			kill "$collector"
		fi
		kill -CONT "$collector"
		wait "$collector"
		equal "$way $(marks)" "$way SIGUSR1"
	done
}

test_the_socket_takes_the_place_of_nothing_else() {
	echo precious >s
	listen
	has log 'applications cannot set marks through s'
	stop_collector
	equal "$(cat s)" precious

	rm s
	listen
	run 0 fieldprof collect --dir other -e cpu-clock -M none --no-stacks --mark-socket s --duration 10ms
	has err 'applications cannot set marks through s'
	equal "$(app_mark mine)" queued
	logged "marked 'mine'"
}

test_wrong_groups_and_sockets_name_their_line() {
	printf 'dir = d\nmark-group = no such group\n' >conf
	refused 2 "conf:2: expected a group's number, or a name in /etc/group, not 'no such group'" collect --config conf
	refused 2 'expected a group' collect --check --mark-group 4294967295
	refused 2 'at most 107 bytes' collect --check --mark-socket "$(printf %108s x | tr ' ' x)"
	run 0 fieldprof collect --check -e cpu-clock --mark-group root
	run 0 fieldprof collect --check -e cpu-clock --mark-group 4242
}
