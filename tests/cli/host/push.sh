# shellcheck shell=sh
# push, against a stand-in on loopback that decodes what it gets.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/pyroscope.sh
. "$TESTS/harness/pyroscope.sh"

# data FILE SETTING...: a thousand million cycles a window.
data() {
	printf '%s\n' 'main;parse 3' 'main;draw 1' | synthesize "$@"
}

statuses() {
	cut -d' ' -f1 requests | xargs
}

test_each_event_arrives_with_its_names_and_labels_and_only_once() {
	serve
	data one windows=3 instructions=1 board='pump "7"' firmware=1.4 label:rack-no.=2 label:board=x
	push 0 one
	has err 'sent 3 windows in 6 requests'
	has accepted '^fieldprof:cycles:count:cycles:count board=pump "7",firmware=1.4,rack_no_=2,service_name=fieldprof\|app;main;parse\|'
	csv --sort symbol one
	equal "$(accepted_total ':cycles:.*;parse')" "$(cell out parse cycles:count)"
	equal "$(accepted_total :instructions:)" "$(column_sum out instructions:count)"

	data two
	push 0 one two
	has err 'sent 1 window in 1 request; 3 had been sent before'
	equal "$(accepted_total :cycles:)" 4000000000
	push 0 --service other two
	has accepted service_name=other
}

test_a_filter_sends_its_own_samples_and_leaves_the_rest_for_later() {
	serve --drop-copies
	printf '%s\n' 'main;parse 3' 'main;new & old%20 2' 'main;draw 1' | synthesize one windows=3
	csv --sort symbol one
	parse=$(cell out parse cycles:count) draw=$(cell out draw cycles:count)
	push 0 --where comm=nosuch one
	has err 'sent 0 window'
	push 0 --where symbol=parse one
	equal "$(accepted_total)" "$parse"
	push 0 --where symbol=draw --where symbol=parse one
	equal "$(accepted_total)" $((parse + draw))
	push 0 --where 'symbol=new & old%20' one
	equal "$(accepted_total)" 3000000000
	push 0 --where comm=app one
	has err 'sent 0 window.* 3 had been sent before'
	push 0 one
	equal "$(accepted_total)" 3000000000
}

test_a_filtered_run_that_was_cut_short_loses_and_repeats_nothing() {
	serve --drop-copies
	data big windows=2 rare=50
	push 0 --where symbol=draw big
	printf '%s\n' ok ok 500 >script
	push 1 --retries 0 --max-size 8K --where comm=app big
	push 0 big
	equal "$(accepted_total)" 2000000000
}

test_a_filter_by_names_that_were_missing_can_be_run_again_with_them() {
	serve
	mkdir -p "root$PWD"
	cp "$(command -v split)" app
	record 0 -- ./app 100
	mv app "root$PWD"
	csv --sort symbol --sysroot root
	sixty=$(cell out sixty $TIMER:count) all=$(column_sum out $TIMER:count)
	push 0 --where symbol=sixty
	push 0 --where symbol=sixty --sysroot root
	equal "$(accepted_total)" "$sixty"
	push 0
	has err 'left out samples of 1 window, .*--sysroot'
	push 0 --sysroot root
	equal "$(accepted_total)" "$all"
}

test_windows_without_a_date_are_not_taken_for_copies_of_each_other() {
	serve --drop-copies --max-age 3600
	folded a '-e cycles' 'main;a 3'
	folded b '-e cycles' 'main;b 4'
	push 0 a.data b.data
	equal "$(accepted_total)" 7
}

test_a_real_recording_of_the_timer_is_cpu_time() {
	serve --max-age 3600
	record 0 -g -- split 100
	push 0 --where symbol=sixty
	lacks accepted thirty
	has accepted '^fieldprof:cpu_clock_u:nanoseconds:.*\|split;.*main;sixty'
}

test_it_backs_off_on_429_and_5xx() {
	serve
	data one
	printf '%s\n' 503 '429 2' >script
	push 0 one
	equal "$(statuses)" '503 429 200'
	awk '{ at[NR] = $2 } END { exit !(at[2] - at[1] >= 0.5 && at[3] - at[2] >= 2) }' requests
	has err 'answered 503: as \\x1b\[2J scripted; trying again'
	equal "$(accepted_total)" 1000000000
}

test_it_resumes_in_the_middle_of_a_window_and_keeps_to_the_size() {
	serve --max-size 9000
	data big windows=2 rare=50
	printf '%s\n' ok ok 500 >script
	push 1 --retries 0 --max-size 8K big
	explained 'answered 500'
	equal "$(statuses)" '200 200 500'
	printf 'cut sh' >>"$(find state -name 'pushed-*' ! -name '*.lock')"
	push 0 big
	has requests '^400'
	equal "$(accepted_total)" 2000000000
}

test_more_stacks_than_a_profile_may_hold_are_split() {
	serve
	data big samples=22000 rare=100
	push 0 --max-size 4M big
	equal "$(statuses) $(accepted_total)" '200 200 22000000000'
}

test_old_windows_are_refused_with_the_setting_to_change() {
	serve --max-age 3600
	data a-old windows=50
	data b-new start=$(($(date +%s) - 100))
	push 1 a-old b-new
	explained 'refused 50 windows .* from an hour ago'
	has err 'validation.reject-older-than'
	equal "$(statuses) $(accepted_total)" '400 200 1000000000'
	data c-across windows=3 seconds=1500 start=$(($(date +%s) - 4500))
	push 0 --since 55m a-old
	push 0 --since 55m a-old b-new c-across
	equal "$(accepted_total)" 3000000000
}

test_boots_with_no_clock_are_dated_back_from_now() {
	serve --max-age 3600
	data first start=0 boot_number=1 windows=4 seconds=1200 firmware=os label:firmware=old
	data second start=0 boot_number=2 windows=1 seconds=1200 firmware=os label:firmware=new
	push 0 --since 55m second first
	has err 'dated back to back'
	equal "$(accepted_total firmware=old) $(accepted_total firmware=new)" '1000000000 1000000000'
	push 0 --where firmware=os --since 1s first
	has err 'nothing in that span'
}

test_tls_a_token_and_a_tenant() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key -out ca 2>/dev/null
	cat key ca >both
	serve --certificate both
	url=https:${url#*:}
	data one
	push 1 one
	has err 'ca-file'
	printf '\357\273\277 s3cret\r\n\r\n' >token
	push 0 --ca-file ca --token-file token --tenant plant one
	FIELDPROF_TOKEN=other push 0 --ca-file ca --user 42 one
	equal "$(cut -d' ' -f3- requests | xargs)" "plant Bearer s3cret None Basic $(printf 42:other | base64)"
	echo 401 >script
	push 1 --ca-file ca --token-file token one
	has err 'Check the token'
	lacks err s3cret
}

test_mistakes_are_explained_and_lose_nothing() {
	serve
	data one
	refused 2 'needs a --url' push one
	refused 2 'needs a --url' push --url file:///etc one
	refused 2 'one word' push --url "$url" --tenant "$(printf 'a\nb: c')" one
	refused 2 'cannot select by mark' push --url "$url" --where mark=x one
	echo 'Bearer abc' >token
	refused 1 'more than one word' push --url "$url" --token-file token one
	cp one kept
	refused 1 'one:1: this is not a line of push.s state file' push --url "$url" --state one one
	cmp one kept
	run 1 flock mine.lock fieldprof push --url "$url" --state mine one
	explained 'another push'
	run 1 fieldprof push --url "$url/wrong" one
	explained 'answered 404'
	kill "$server"
	wait "$server" || true
	trap - EXIT
	push 1 --retries 0 one
	has err 'Check --url'
}

test_waits_arrive_as_time_without_dormant_threads() {
	serve
	late_loop a
	push 0 a
	equal "$(accepted_total :blocked:nanoseconds:)" $((35000000 + 84750000))
	equal "$(accepted_total :runnable:nanoseconds:)" $((80000000 + 250000))
}
