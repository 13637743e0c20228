# shellcheck shell=sh
# qemu-arm with --bad-pmu wrong-irq: the PMU counts, and its interrupt goes unheard.
. "$TESTS/board/lib.sh"

SILENT='cycles counts on CPU 0 but never interrupts'

test_doctor_blames_the_interrupt() {
	run 1 fieldprof doctor
	has out "^FAULT +pmu +$SILENT"
	has out 'fix: +Correct the interrupts'
}

test_the_default_becomes_the_timer_at_once() {
	for source in $SOURCES; do
		run 0 time -f 'took %e' fieldprof record --source "$source" -- split 50
		has err "^fieldprof: $SILENT; sampling with the timer instead"
		has err "^  The usual cause is a wrong interrupt .* Run 'fieldprof doctor'"
		holds "$(sed -n 's/^took //p' err) < 1"
		near "$(total samples)" 50 5
		fieldprof report | has - "^# Note +$SILENT"
	done
}

test_a_named_event_is_refused_unless_another_can_sample() {
	run 1 fieldprof record -e cycles -- true
	has err "$SILENT; only a timer"
	[ ! -e fieldprof.data ]
	run 0 fieldprof record -e cycles,page-faults -- true
	has err "$SILENT; .* missing"
	fieldprof report | lacks - cpu-clock
}

test_the_collector_samples_on_the_timer() {
	run 0 fieldprof collect --dir d --duration 2s
	has err "$SILENT; sampling with the timer"
	fieldprof report d | has - "^# Note +$SILENT"
	near "$(event_total d samples)" 194 20
}
