// SPDX-License-Identifier: GPL-2.0
#include "resolve/bench.h"
#include "support/records.h"

#define VFS_READ 0xc0000050
#define SYS_READ 0xc0000090
#define ENTRY 0xc00000d0
#define RECORDS 2000

struct switch_sink {
	struct sample_sink sink;
	VEC(struct resolved_switch) taken;
};

static void take_switch(struct sample_sink *sink, int cpu, const struct resolved_switch *resolved)
{
	vec_push(&container_of(sink, struct switch_sink, sink)->taken, *resolved);
}

/* Thread @slot stops below a call at that offset of the vDSO, which needs no file. */
static struct fieldprof_sample *bare_record(u8 slot, bool is_known, u32 call)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);
	struct fieldprof_switch *what =
		sample_add_section(sample, FIELDPROF_SECTION_SWITCH, sizeof(*what));
	struct fieldprof_task *task = sample_add_task(sample, APP + slot, "app");

	sample->event = NR_EVENTS;
	sample->period = 0;
	what->thread = APP + slot;
	what->since_ns = call;
	task->slot = slot;
	task->form = is_known ? FIELDPROF_TASK_KNOWN : FIELDPROF_TASK_NEW;
	return sample;
}

static void add_stack(struct fieldprof_sample *sample, u32 call)
{
	sample_add_frames(sample, FIELDPROF_SECTION_KERNEL_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(VFS_READ, SYS_READ, ENTRY));
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(fieldprof_frame(FIELDPROF_FILE_VDSO_32, 0x100000),
				 fieldprof_frame(FIELDPROF_FILE_VDSO_32, call)));
}

static void add_wait(struct fieldprof_sample *sample, u32 slot)
{
	struct fieldprof_wait *wait =
		sample_add_section(sample, FIELDPROF_SECTION_WAIT, sizeof(*wait));

	wait->slot = slot;
}

static struct frame frame_at(const struct dict *dict, u32 stack, int depth)
{
	while (depth--)
		stack = dict_stack(dict, stack).caller;
	return dict_frame(dict, dict_stack(dict, stack).frame);
}

/* What a source knows of one CPU's slots. */
struct cpu_slots {
	bool is_known[4];
	u32 calls[FIELDPROF_WAIT_SLOTS];
};

/* A record has its frames, puts them in a slot, or refers to one. */
static const struct fieldprof_sample *random_record(struct cpu_slots *cpu)
{
	u32 task = random_below(ARRAY_SIZE(cpu->is_known));
	u32 slot = random_below(FIELDPROF_WAIT_SLOTS);
	bool refers = cpu->calls[slot] && random_below(2);
	/* More stacks than the cache holds, and a few of them common. */
	u32 call = refers ? cpu->calls[slot] : 0x100000 + 4 * random_below(slot % 2 ? 3 : 500);
	struct fieldprof_sample *sample = bare_record(task, cpu->is_known[task], call);

	cpu->is_known[task] = true;
	if (!refers)
		add_stack(sample, call);
	if (refers || !random_below(4)) {
		add_wait(sample, slot);
		cpu->calls[slot] = call;
	}
	return sample;
}

static void check_batch(struct bench *bench, struct switch_sink *sink, int cpu,
			struct cpu_slots *slots)
{
	const struct dict *dict = resolver_dict(bench->resolver);
	VEC(u64) batch = {};

	for (int i = 0; i < RECORDS; i++) {
		const struct fieldprof_sample *sample = random_record(slots);

		for (size_t word = 0; word < sample->size / sizeof(u64); word++)
			vec_push(&batch, ((const u64 *)sample)[word]);
	}
	assert_int_equal(resolver_add(bench->resolver, cpu, batch.at, batch.len * sizeof(u64)), 0);
	resolver_finish(bench->resolver);

	assert_int_equal(sink->taken.len, RECORDS);
	vec_for_each(taken, &sink->taken) {
		assert_int_equal(dict_task(dict, taken->task).tid, taken->what.thread);
		assert_string_equal(dict_string(dict, frame_at(dict, taken->stack, 0).name),
				    "vfs_read");
		assert_int_equal(frame_at(dict, taken->stack, 4).offset_low, taken->what.since_ns);
	}
	vec_free(&sink->taken);
	vec_free(&batch);
}

TEST(each_switch_gets_its_own_task_and_stack_on_any_cpu_and_in_any_dictionary)
{
	struct switch_sink sink = { .sink.take_switch = take_switch };
	struct cpu_slots cpus[2] = {};
	struct bench bench;

	start_with(&bench, (struct resolver_config){ .sink = &sink.sink, .stacks = true });
	for (int i = 0; i < 6; i++) {
		check_batch(&bench, &sink, i % 2, &cpus[i % 2]);
		if (i == 3)
			resolver_renew_dict(bench.resolver);
	}
	finish(&bench);
}

TEST(a_record_that_refers_to_a_free_slot_or_to_none_is_malformed)
{
	struct switch_sink sink = { .sink.take_switch = take_switch };
	static const u32 slots[] = { 0, FIELDPROF_WAIT_SLOTS, U32_MAX };
	struct bench bench;

	start_with(&bench, (struct resolver_config){ .sink = &sink.sink, .stacks = true });
	array_for_each(slot, slots) {
		struct fieldprof_sample *sample = bare_record(0, false, 0);

		add_wait(sample, *slot);
		resolver_add(bench.resolver, 0, sample, sample->size);
	}
	resolver_finish(bench.resolver);
	assert_int_equal(sink.taken.len, 0);
	finish(&bench);
}
