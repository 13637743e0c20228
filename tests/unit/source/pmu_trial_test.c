// SPDX-License-Identifier: GPL-2.0
/* Trials on made-up PMUs, with the faults that the emulator cannot have. */
#include <sched.h>

#include "base/units.h"
#include "source/cpus.h"
#include "source/pmu_trial.h"
#include "event/board.h"

#define FLUSH_NS (20 * NS_PER_MS)

/* From each flush to the next, every event runs for FLUSH_NS and counts once a nanosecond. */
static struct fake {
	struct source source;
	struct source_config config;
	struct fieldprof_total total;
	bool held;
	bool frozen;
	u32 delivered_percent;
} fake;

static const struct source_ops fake_source;

static struct source *fake_open(const struct source_config *config, struct error *err)
{
	fake.source.ops = &fake_source;
	fake.config = *config;
	fake.total = (struct fieldprof_total){ .cpu = FIELDPROF_ANY_CPU };
	return &fake.source;
}

static void fake_close(struct source *source)
{
}

static int fake_flush(struct source *source, total_vec *totals, u64 *time_ns, struct error *err)
{
	const struct event *event = fake.config.events->at;
	bool sound = event_trigger(event) == FIELDPROF_TRIGGER_TIMER;
	u64 count = !sound && (fake.held || fake.frozen) ? 0 : FLUSH_NS;
	u64 due = event->period ? count / event->period : 0;
	struct fieldprof_sample sample = { .size = sizeof(sample) };

	for (u64 i = 0; i < (sound ? due : due * fake.delivered_percent / 100); i++)
		fake.config.take_samples(fake.config.context, sched_getcpu(), &sample,
					 sizeof(sample));
	fake.total.count += count;
	fake.total.enabled_ns += FLUSH_NS;
	fake.total.running_ns += fake.held && !sound ? 0 : FLUSH_NS;
	totals->len = 0;
	vec_push(totals, fake.total);
	return 0;
}

static const struct source_ops fake_source = {
	.name = "fake",
	.open = fake_open,
	.close = fake_close,
	.flush = fake_flush,
};

/* An e500 whose only CPU is one that the test may run on. */
static int put_e500(void)
{
	struct cpuset allowed = cpus_allowed();
	int cpu = cpuset_next(&allowed, 0);

	put_text("sys/devices/system/cpu/possible", test_printf("%d\n", cpu));
	put_text("proc/cpuinfo", test_printf("processor\t: %d\n" E500V2, cpu));
	put_pmu("cpu", "4\n", NULL);
	return cpu;
}

static struct trial try(enum trial_kind kind, struct fake pmu)
{
	struct trial_request request = { .source = &fake_source, .kind = kind };
	event_vec events = {};
	struct board board;
	struct trial trial;
	struct error err;

	fake = pmu;
	cpuset_add(&request.cpus, put_e500());
	board_init(&board);
	request.machine = &board.machine;
	request.events = &events;
	assert_int_equal(event_parse(&board.machine, "cycles", &events, &board.warnings, &err), 0);
	assert_int_equal(trial_run(&request, &trial, &err), 0);
	assert_memory_equal(&trial.cpus[trial_worst(&trial)], &request.cpus, sizeof(request.cpus));
	event_vec_free(&events);
	board_free(&board);
	return trial;
}

#define assert_trial(symptom, kind, ...)                                       \
	do {                                                                   \
		struct trial trial_ = try(kind, (struct fake){ __VA_ARGS__ }); \
		assert_int_equal(trial_worst(&trial_), symptom);               \
	} while (0)

TEST(a_quick_trial_tells_the_faults_apart)
{
	assert_trial(SYMPTOM_NONE, TRIAL_QUICK, .delivered_percent = 100);
	assert_trial(SYMPTOM_SILENT, TRIAL_QUICK, .delivered_percent = 0);
	assert_trial(SYMPTOM_ZERO, TRIAL_QUICK, .frozen = true);
	assert_trial(SYMPTOM_HELD, TRIAL_QUICK, .held = true);
}

TEST(only_a_thorough_trial_sees_that_samples_fall_short)
{
	struct trial trial = try(TRIAL_THOROUGH, (struct fake){ .delivered_percent = 30 });

	assert_int_equal(trial_worst(&trial), SYMPTOM_SHORT);
	assert_int_equal(trial.taken * 100, trial.due * 30);
	assert_trial(SYMPTOM_NONE, TRIAL_THOROUGH, .delivered_percent = 90);
	assert_trial(SYMPTOM_NONE, TRIAL_QUICK, .delivered_percent = 30);
}

TEST(a_counting_trial_needs_no_interrupt)
{
	assert_trial(SYMPTOM_NONE, TRIAL_COUNTING, .delivered_percent = 0);
	assert_trial(SYMPTOM_ZERO, TRIAL_COUNTING, .frozen = true);
}
