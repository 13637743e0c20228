# shellcheck shell=sh
# 'report --threads', of marks on this machine.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# mark_process PID OPTION...: one mark, "m", by a collector that follows only that process.
mark_process() {
	start_collector --dir d -e cpu-clock -M none --trigger none -p "$@"
	fieldprof mark --dir d m
	stop_collector
	kill "$1"
}

test_like_threads_share_a_paragraph_and_only_the_target_is_noted() {
	stuck_threads 20 &
	wait_for test -e ready
	mark_process $! --no-stacks
	run 0 fieldprof report --threads --format csv d
	equal "$(sed 1d out | cut -d, -f8 | uniq -c | xargs)" '28 stuck_threads'
	equal "$(sed -n 2p out | cut -d, -f5-7)" uninterruptible,1,parent

	run 0 fieldprof report --threads --where comm=more d
	has out '^20 threads: 20 sleeping$'
	has out '^    threads  (more \([0-9]+\),? ){16}in stuck_threads \([0-9]+\); and 4 more$'
	has out '^    stack    not taken$'
	refused 1 'no selected mark says what the threads were doing' report --threads --where mark=other d
	refused 1 'no selected mark' report --threads --until 2001-01-01 d
}

test_a_threads_name_stays_text() {
	mkfifo silent
	sh -c 'printf "a\033[2J\",b" >/proc/$$/comm; : >ready; read -r line <silent' &
	wait_for test -e ready
	mark_process $! --no-stacks
	run 0 fieldprof report --threads d
	has out 'threads  a\\x1b\[2J",b \('
	run 0 fieldprof report --threads --format json d
	has out '"comm": "a\\(u00|\\x)1b\[2J\\",b", .*"stack": \['
}

test_threads_go_with_no_other_view_and_need_a_mark() {
	refused 2 '--threads takes only' report --threads --sort comm "$TESTS/samples/format-1.data"
	refused 2 'takes only' report --threads --waits "$TESTS/samples/format-1.data"
	refused 1 'no selected mark' report --threads "$TESTS/samples/format-1.data"
	refused 1 'no selected mark' report --threads "$TESTS/samples/format-1.folder"
}
