# shellcheck shell=sh
# Filters that match nothing, and labels that have the name of a built-in key.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# data NAME SAMPLES [KEY=VALUE...]: d/NAME has them all in a function of that name.
data() {
	data_name=$1 data_samples=$2
	shift 2
	mkdir -p d
	echo "$data_name 1" | synthesize "d/$data_name" "samples=$data_samples" "$@"
}

two_versions() {
	data parse 30 firmware=1.4 board=a label:site=north boot_number=1 packets=5
	data send 70 firmware=1.5 board=a label:site=south boot_number=2 start=1772409600
}

# says PATTERN REPORT_OPTION...: selects nothing, and says that.
says() {
	says_pattern=$1
	shift
	csv "$@" d
	no_rows
	has err "$says_pattern"
}

test_a_filter_that_matches_nothing_lists_the_values() {
	two_versions
	says "no samples with firmware=2; its firmware is one of '1.5', '1.4'$" --where firmware=2
	says "no samples with symbol=pars; its symbol is one of 'send', 'parse'$" --where symbol=pars
	says "comm is one of 'app'$" --where comm=nosuch
	says 'boot is one of 2 or 0, 1 or -1$' --where boot=-2
	says "has no 'label:sight'; it has 'label:site'$" --where label:sight=north
	says "has no 'pid'$" --where pid=1
	says 'it covers 2026-03-01T00:00:00Z to 2026-03-02T00:01:00Z$' --since 2026-04-01
	refused 1 "no counter 'frames'" report --per frames d
	has err 'Its counters are: packets\.$'
	refused 1 'no marked span' report --where mark=stutter d
}

test_filters_that_exclude_each_other_list_what_the_rest_leaves() {
	two_versions
	says "symbol=send among those that the other filters select; there, symbol is one of 'parse'$" \
		--where firmware=1.4 --where symbol=send
	says 'other filters select covers 2026-03-01T00:00:00Z to 2026-03-01T00:01:00Z$' \
		--where firmware=1.4 --since 2026-03-02
	says "firmware is one of" --where firmware=2 --where symbol=send
	lacks err 'symbol'
}

# takes VALUE SYMBOL...: of a.data, in which each has a sample.
takes() {
	csv --sort symbol --where "symbol=$1" a.data
	shift
	equal "$(sed -E '1d; s/(,[^,]*){3}$//; s/^"(.*)"$/\1/' out | sort)" "$(printf '%s\n' "$@" | sort)"
}

test_values_take_the_wildcards_of_the_shell() {
	two_versions
	csv --sort symbol --where 'firmware=1.[0-4]' d
	rows parse,30,30000000,100.0000
	csv --sort symbol --where 'label:site=s*' --where 'symbol=?end' d
	rows send,70,70000000,100.0000
	is err
	says "no samples with symbol=x\\*; its symbol is one of" --where 'symbol=x*'
	says "has no 'label:rack'" --where 'label:rack=*'
}

test_a_name_that_is_copied_from_a_report_is_no_pattern() {
	set -- 'f(char*)' 'f(char**)' 'f(char const*)' 'main.(*T).Run' 'main.(*MyT).Run' 'operator*(A)' 'operator+(A)' \
		'L<int*>::add()' 'L<int const*>::add()' 'g(int (*)(int))' 'g(int (&)(int))' '[kernel]' k 'a*b' aab
	printf '%s 1\n' "$@" | fieldprof import -e cycles -o a.data -
	for name; do
		[ "$name" = 'a*b' ] || takes "$name" "$name"
	done
	takes 'a*b' 'a*b' aab
	takes 'a\*b' 'a*b'
	takes 'f(*)' 'f(char*)' 'f(char**)' 'f(char const*)'
	takes 'main.(*T).*' 'main.(*T).Run'
	takes 'L<*>::add*' 'L<int*>::add()' 'L<int const*>::add()'
	takes 'operator*' 'operator*(A)' 'operator+(A)'
	takes '[k*]' '[kernel]'
}

test_one_misspelt_value_among_several_is_noticed() {
	two_versions
	csv --sort symbol --where symbol=send --where symbol=prase d
	rows send,70,70000000,100.0000
	has err 'no samples with symbol=prase'
	csv --where symbol=send --where symbol=parse --where boot=0 --where boot=2 --where boot=1 d
	is err
}

test_a_long_list_has_the_largest_values_and_the_likeliest() {
	seq 1 30 | sed 's/.*/function& &/; 1s/.*/decode 1/' | fieldprof import -e cycles -o d -
	says "one of 'function30', .*'function21' and 20 more, among them 'decode'$" --where symbol=decod
}

test_every_reader_lists_the_values() {
	two_versions
	run 1 fieldprof diff --old firmware=1.4 --new firmware=2 d
	has err "the new side has no samples with firmware=2; its firmware is one of '1.5', '1.4'"
	for command in 'export --format folded' 'annotate send' 'report --timeline 1h' \
		'report --outliers firmware'; do
		# shellcheck disable=SC2086 # a list
		fieldprof $command --where comm=nosuch d >out 2>err || true
		has err "comm is one of 'app'"
	done
	cp -R "$TESTS/samples/format-1.folder" old
	csv --where mark=stuck old
	no_rows
	has err "mark is one of 'valve stuck'$"
}

test_a_label_stands_in_for_the_board_or_the_firmware() {
	data parse 30 firmware=os board=serial label:firmware=os label:board=rig-1
	data send 70 firmware=os board=serial label:firmware=beta label:board=rig-2
	run 0 fieldprof diff --format csv --sort symbol --old firmware=os --new firmware=beta d
	equal "$(cut -d, -f1,3,4 out | sed 1d | sort | xargs)" 'parse,30,0 send,0,70'
	csv --sort board,firmware,label:firmware d
	rows rig-2,beta,beta,70,70000000,70.0000 rig-1,os,os,30,30000000,30.0000
	run 0 fieldprof report d/send
	has out '^# Board +rig-2$'
	has out '^# Firmware +beta$'
	csv --sort board --where board=serial d
	equal "$(column_sum out cycles:samples)" 100
}

test_any_other_key_means_a_label_if_only_that_has_the_value() {
	for key in comm process pid tid dso symbol srcline context cpu pmu boot mark; do
		data parse 30 "label:$key=before"
		data send 70 "label:$key=after"
		rm -f d/*.old
		run 0 fieldprof diff --format csv --sort symbol --old $key=before --new $key=after d
		equal "$(cut -d, -f1,3,4 out | sed 1d | sort | xargs)" 'parse,30,0 send,0,70'
		is err
	done
	printf 'parse 1\nsend 1\n' | synthesize both label:symbol=send
	csv --sort symbol --where symbol=send both
	lacks out parse
}
