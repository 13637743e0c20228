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
static struct fieldprof_sample *switch_record(u8 slot, bool is_known, u32 call)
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
	sample_add_frames(sample, FIELDPROF_SECTION_KERNEL_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(VFS_READ, SYS_READ, ENTRY));
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(fieldprof_frame(FIELDPROF_FILE_VDSO_32, 0x100000),
				 fieldprof_frame(FIELDPROF_FILE_VDSO_32, call)));
	return sample;
}

static struct frame frame_at(const struct dict *dict, u32 stack, int depth)
{
	while (depth--)
		stack = dict_stack(dict, stack).caller;
	return dict_frame(dict, dict_stack(dict, stack).frame);
}

TEST(each_switch_of_a_batch_gets_its_own_task_and_stack_without_the_scheduler)
{
	struct switch_sink sink = { .sink.take_switch = take_switch };
	bool is_known[4] = {};
	VEC(u64) batch = {};
	struct bench bench;
	struct dict *dict;

	start_with(&bench, (struct resolver_config){ .sink = &sink.sink, .stacks = true });
	dict = resolver_dict(bench.resolver);
	for (int i = 0; i < RECORDS; i++) {
		u8 slot = random_below(ARRAY_SIZE(is_known));
		/* More stacks than the cache holds, and a few of them common. */
		const struct fieldprof_sample *sample = switch_record(
			slot, is_known[slot], 0x100000 + 4 * random_below(i % 2 ? 3 : 500));

		is_known[slot] = true;
		for (size_t word = 0; word < sample->size / sizeof(u64); word++)
			vec_push(&batch, ((const u64 *)sample)[word]);
	}
	assert_int_equal(resolver_add(bench.resolver, 0, batch.at, batch.len * sizeof(u64)), 0);
	resolver_finish(bench.resolver);

	assert_int_equal(sink.taken.len, RECORDS);
	vec_for_each(taken, &sink.taken) {
		assert_int_equal(dict_task(dict, taken->task).tid, taken->what.thread);
		assert_string_equal(dict_string(dict, frame_at(dict, taken->stack, 0).name),
				    "vfs_read");
		assert_int_equal(frame_at(dict, taken->stack, 4).offset_low, taken->what.since_ns);
	}
	vec_free(&sink.taken);
	vec_free(&batch);
	finish(&bench);
}
