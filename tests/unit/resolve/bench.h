/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/bench.h: a resolver between a fake source and a window. */
#ifndef TESTS_RESOLVE_BENCH_H
#define TESTS_RESOLVE_BENCH_H

#include "profile/merge.h"
#include "record/window_sink.h"
#include "support/describe.h"
#include "support/fake_source.h"
#include "support/files.h"
#include "support/program.h"
#include "support/test.h"

#define APP 5000000 /* above any real process's ID */
#define SCHEDULE 0xc0000010
#define NR_EVENTS 3

struct bench {
	struct fake_source fake;
	struct window window;
	struct window_sink sink;
	struct kernel *kernel;
	struct resolver *resolver;
};

/* Fills in the kernel and, unless they are given, the sink and the memory for tables. */
static inline void start_with(struct bench *bench, struct resolver_config config)
{
	put_text("proc/kallsyms", "c0000000 T _stext\nc0000000 T schedule\nc0000040 T vfs_read\n"
				  "c0000080 T sys_read\nc00000c0 T entry\nc0000100 T _etext\n");
	fake_source_init(&bench->fake, true);
	window_init(&bench->window);
	window_sink_init(&bench->sink, &bench->window, 0);
	config.kernel = bench->kernel = kernel_load(".");
	config.sink = config.sink ?: &bench->sink.sink;
	config.tables.memory_bytes = config.tables.memory_bytes ?: 1 << 20;
	bench->resolver = resolver_new(&config);
	resolver_set_source(bench->resolver, &bench->fake.source, NR_EVENTS);
}

static inline void start(struct bench *bench)
{
	start_with(bench, (struct resolver_config){});
}

static inline void start_with_stacks(struct bench *bench)
{
	start_with(bench, (struct resolver_config){ .stacks = true });
}

static inline void add_on(struct bench *bench, int cpu, const struct fieldprof_sample *sample)
{
	assert_int_equal(resolver_add(bench->resolver, cpu, sample, sample->size), 1);
}

static inline void add(struct bench *bench, const struct fieldprof_sample *sample)
{
	add_on(bench, 0, sample);
}

static inline struct fieldprof_sample *app_sample(enum fieldprof_context context, u64 ip)
{
	struct fieldprof_sample *sample = sample_begin(context, ip);

	sample_add_task(sample, APP, "app");
	return sample;
}

/* Those that have been handed over since the last call. */
static inline const char *take_rows(struct bench *bench)
{
	const char *rows = describe_rows(resolver_dict(bench->resolver), &bench->window);

	window_clear(&bench->window);
	return rows;
}

/*
 * The stack of the only row since the last call, the innermost frame first: offsets in files, names of
 * the kernel's, and at last why it was truncated, as in "138 12f !copy".
 */
static inline const char *take_stack(struct bench *bench)
{
	const struct dict *dict = resolver_dict(bench->resolver);
	const char *text = "";

	assert_int_equal(bench->window.rows.len, 1);
	for (u32 id = window_row(&bench->window, 0)->key.stack; id;) {
		struct frame frame = dict_frame(dict, dict_stack(dict, id).frame);

		if (frame.kind == FRAME_OFFSET)
			text = test_printf("%s %llx", text, frame_offset(&frame));
		else
			text = test_printf("%s %s%s", text,
					   frame.kind == FRAME_TRUNCATED ? "!" : "",
					   dict_string(dict, frame.name));
		id = dict_stack(dict, id).caller;
	}
	window_clear(&bench->window);
	return text + 1;
}

static inline const char *stack_of(struct bench *bench, const struct fieldprof_sample *sample)
{
	add(bench, sample);
	resolver_finish(bench->resolver);
	return take_stack(bench);
}

static inline void finish(struct bench *bench)
{
	resolver_free(bench->resolver);
	kernel_free(bench->kernel);
	window_free(&bench->window);
	fake_source_free(&bench->fake);
}

static inline void finish_with(struct bench *bench, const char *rows)
{
	resolver_finish(bench->resolver);
	assert_string_equal(take_rows(bench), rows);
	finish(bench);
}

#endif
