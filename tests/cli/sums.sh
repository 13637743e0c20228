# shellcheck shell=sh
# Sums are exact past 32, 53 and 64 bits.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# shares EVENT KERNEL DAEMON LIBC
shares() {
	equal "$(cell out no-vmlinux "$1:percent") $(cell out oprofiled "$1:percent")" "$2 $3"
	equal "$(cell out libc-2.3.3.so "$1:percent")" "$4"
}

test_the_e500_report_that_wrapped_in_oprofile_is_right() {
	for event in BRANCHES_FINISHED:7500 BRANCHES_MISPREDICTED:7500 \
		COMPLETED_INSNS:45000 CPU_CLK:45000; do
		name=${event%:*}
		fieldprof import -e "$name" -c "${event#*:}" -o "$name.data" \
			"$TESTS/cases/e500-overflow/$name.folded"
	done
	csv --sort dso ./*.data
	shares BRANCHES_FINISHED 86.5276 12.5305 0.9232
	shares BRANCHES_MISPREDICTED 29.9104 59.9544 10.0637
	shares COMPLETED_INSNS 85.5681 13.4258 0.9828
	shares CPU_CLK 85.5016 13.3693 1.0861
	equal "$(cell out no-vmlinux CPU_CLK:count)" $((3103418048 * 45000))

	run 0 fieldprof report --sort dso ./*.data
	total=$((3889486282 + 563256558 + 41498878 + 841696))
	has out "^# BRANCHES_FINISHED +7500 +$total +$((total * 7500)) "
	has out '86\.53% .* 29\.91% .* 85\.57% .* 85\.50% +1\.1259 +no-vmlinux$'
}

test_one_address_holds_2_to_the_32_plus_5_samples() {
	folded a '-e cycles -c 3' 'hot 4294967296' 'hot 5'
	csv --sort symbol a.data
	rows hot,4294967301,12884901903,100.0000
}

test_2_to_the_53_plus_1_is_exact_in_every_format() {
	folded a '-e cycles' 'even 9007199254740992' 'odd 9007199254740993'
	csv --sort symbol a.data
	rows odd,9007199254740993,9007199254740993,50.0000 \
		even,9007199254740992,9007199254740992,50.0000
	run 0 fieldprof report --format json a.data
	has out '"cycles:samples": 9007199254740993, "cycles:count": 9007199254740993,'
	run 0 fieldprof report a.data
	has out '^9007199254740993 .* odd$'
}

test_sums_over_several_files_pass_2_to_the_64() {
	for name in a b c; do
		folded $name '-e cycles -c 1000' 'main;hot 9000000000000000000' \
			'main;cold 3000000000000000000'
	done
	csv --sort symbol --children a.data b.data c.data
	rows main,0,0,0.0000,100.0000 \
		hot,27000000000000000000,27000000000000000000000,75.0000,75.0000 \
		cold,9000000000000000000,9000000000000000000000,25.0000,25.0000
}

# (2^64 - 1)^2 = 2^128 - 2^65 + 1
test_the_largest_count_times_the_largest_period_is_exact() {
	folded a '-e cycles -c 18446744073709551615' 'f 18446744073709551615'
	csv --sort symbol a.data
	rows f,18446744073709551615,340282366920938463426481119284349108225,100.0000
}

test_percentages_are_of_counts_when_periods_differ() {
	folded a '-e cycles -c 1000' 'often 30'
	folded b '-e cycles -c 9000' 'seldom 10'
	csv --sort symbol a.data b.data
	rows seldom,10,90000,75.0000 often,30,30000,25.0000
	run 0 fieldprof report a.data b.data
	has out '^# cycles +1000\.\.9000 +40 +120000 '
}
