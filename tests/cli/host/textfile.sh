# shellcheck shell=sh
# collect --textfile, as the real promtool, node_exporter and Prometheus read it.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# figure SERIES
figure() {
	grep -F "fieldprof_$1 " text/f.prom | sed -n '/^#/!s/.* //p'
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

collect_while_splitting() {
	mkdir text
	echo 5 >frames
	echo '[{"MetricName": "faults_a_second", "MetricExpr": "faults / duration_time"}]' >mine.json
	fieldprof collect --dir d --window 200ms -e cpu-clock --no-stacks --catalog mine.json \
		-M faults_a_second --counter 'fra"mes=frames' --board-id "$(printf 'pump\\\n\377')" \
		--textfile text/f.prom -- sh -c 'split 300; echo 12 >frames; split 100' 2>err ||
		skip_if_forbidden
}

test_promtool_accepts_it_and_its_counts_are_the_folder_s() {
	umask 077
	collect_while_splitting
	promtool check metrics <text/f.prom
	equal "$(stat -c %a text/f.prom) $(ls text)" '644 f.prom'
	equal "$(figure 'samples_total{event="cpu-clock"}')" "$(event_total d samples)"
	equal "$(figure 'events_total{event="cpu-clock"}')" "$(event_total d counted)"
	equal "$(figure 'user_units_total{name="fra\"mes"}')" 7
	holds "$(figure 'metric{name="faults_a_second"}') >= 0"
	equal "$(figure sampling) $(figure storing)" '0 1'
	holds "$(figure folder_bytes) > 0 && $(figure cpu_seconds_total) > 0"
}

query() {
	curl -sS --noproxy '*' "http://$prometheus/api/v1/query?query=$1" >answer && grep -q '"value"' answer
}

test_prometheus_scrapes_it_through_node_exporter() {
	collect_while_splitting
	exporter=127.0.0.1:$(free_port) prometheus=127.0.0.1:$(free_port)
	echo "scrape_configs: [{job_name: boards, scrape_interval: 1s, static_configs: [{targets: ['$exporter']}]}]" \
		>prometheus.yml
	prometheus-node-exporter --web.listen-address="$exporter" --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=text 2>exporter.log &
	servers=$!
	prometheus --web.listen-address="$prometheus" --config.file=prometheus.yml \
		--storage.tsdb.path=series 2>prometheus.log &
	servers="$servers $!"
	trap 'kill $servers; wait' EXIT
	wait_for query 'sum(fieldprof_samples_total)'
	has answer "\"$(event_total d samples)\"\\]"
	query node_textfile_scrape_error
	has answer '"0"\]'
	query fieldprof_info
	has answer '"board":"pump\\\\\\\\x0a\\\\xff"'
}

test_a_file_that_cannot_be_written_does_not_stop_the_collector() {
	refused 2 'ends in .prom' collect --check --textfile text/f.txt
	start_collector --dir d --window 100ms -e cpu-clock --no-stacks --textfile text/f.prom
	logged 'cannot write text/f.prom'
	mkdir text
	wait_for grep -q '^fieldprof_sampling 1' text/f.prom
	stop_collector
}
