# shellcheck shell=sh
# Real programs that must set no mark. It needs --icount and --with-programs.
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# repeat SECONDS PAUSE COMMAND...
repeat() {
	end=$(($(cut -d. -f1 /proc/uptime) + $1)) pause=$2
	shift 2
	while [ "$(cut -d. -f1 /proc/uptime)" -lt $end ]; do
		"$@"
		sleep "$pause"
	done
}

# rounds_in SECONDS LOAD: the e500 takes several times as long for one.
rounds_in() {
	began=$(cut -d' ' -f1 /proc/uptime)
	"$2" 2 >/dev/null
	awk -v seconds="$1" -v began="$began" '{ print int(2 * seconds / ($1 - began) + 0.5) }' /proc/uptime
}

test_a_steady_busy_board_sets_no_mark_and_a_runaway_on_it_does() {
	start_collector --dir d
	repeat 36 0.3 /loads/sqlite 1 &
	load=$!
	sleep 30
	lacks log marked
	split 60000 &
	sleep 5
	kill $!
	wait "$load"
	# The e500's rounds are longer, so its load has less room to rise.
	case $(uname -m) in ppc) rise='(load|run_queue)' ;; *) rise=load ;; esac
	has log "marked '$rise: .*busier: split'"
}

test_bursts_set_no_mark() {
	rounds=$(rounds_in 1.5 /loads/lua)
	start_collector --dir d
	sleep 25
	repeat 30 8 /loads/lua "$rounds"
	lacks log marked
}

test_a_job_of_cron_sets_no_mark() {
	mkdir -p tabs /etc
	grep -qs ^root: /etc/passwd || echo 'root:x:0:0::/:/bin/sh' >>/etc/passwd
	echo "* * * * * /loads/sqlite 24 && touch $PWD/done" >tabs/root
	start_collector --dir d
	sleep 25
	crond -f -c "$PWD/tabs" &
	for _ in $(seq 90); do [ -e 'done' ] || sleep 1; done
	kill $!
	sleep 2
	stop_collector
	facts
	holds "$(growth board:cpu_busy_ns) > 4e9"
	lacks log marked
}
