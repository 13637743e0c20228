# shellcheck shell=sh
# A PMU outside the cores. tests/modules/fake_ddr.c has its two instances' rates.
. "$TESTS/board/lib.sh"

load_ddr() {
	insmod /opt/bin/fake_ddr.ko "$@"
	trap 'rmmod fake_ddr' EXIT
}

test_ddr_bandwidth_sums_the_instances() {
	for soc in i.MX8MM=16 i.MX8MN=8 i.MX8MP=16; do
		load_ddr identifier="${soc%=*}"
		for source in $SOURCES; do
			count --source "$source" -M ddr -- sleep 1
			near "$(value ddr_read_bandwidth)" "2 * 100 * ${soc#*=}" 5
			near "$(value ddr_write_bandwidth)" "2 * 25 * ${soc#*=}" 2
			near "$(value ddr_bandwidth)" "2 * 125 * ${soc#*=}" 7
			equal "$(value ddr_bandwidth 5)" MB/s
		done
		rmmod fake_ddr
	done
	trap - EXIT
}

test_a_scale_is_applied_once() {
	load_ddr
	printf '%s\n' '[{"MetricName": "whole", "MetricExpr": "imx8_ddr0@scaled@ * 64"},
		{"MetricName": "half", "MetricExpr": "imx8_ddr0@scaled\\-half@ * 64"}]' >mine.json
	for source in $SOURCES; do
		count --source "$source" --catalog mine.json -M whole -- true
		equal "$(value imx8_ddr0/scaled/) $(value imx8_ddr0/scaled/ 5)" '64.0000 MiB'
		equal "$(value whole)" 67108864.0000
		count --source "$source" -e imx8_ddr/scaled/ -- true
		equal "$(value imx8_ddr/scaled/)" 128.0000
	done
}

test_a_metric_of_another_soc_is_not_listed_and_says_which_it_needs() {
	load_ddr identifier=i.MX93
	fieldprof list metrics | lacks - ddr_
	run 1 fieldprof stat -M ddr_bandwidth -- true
	has err 'needs the PMU imx8_ddr, on the SoC i.MX8M'
}

test_a_system_event_cannot_be_sampled() {
	load_ddr
	run 1 fieldprof record -e imx8_ddr/read-cycles/ -- true
	has err stat
}
