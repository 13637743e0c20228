// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/units.h"
#include "bench.h"

/* Returns the frame of a sample at @address in the kernel. */
static struct frame kernel_frame(struct bench *bench, u64 address)
{
	const struct dict *dict = resolver_dict(bench->resolver);

	take_rows(bench);
	add(bench, app_sample(FIELDPROF_CONTEXT_KERNEL, address));
	return dict_frame(dict, dict_stack(dict, window_row(&bench->window, 0)->key.stack).frame);
}

TEST(a_named_kernel_frame_has_its_offset_unless_that_is_left_out)
{
	struct bench bench;
	struct frame frame;
	struct dict *dict;

	start(&bench);
	dict = resolver_dict(bench.resolver);
	frame = kernel_frame(&bench, 0xc0000050);
	assert_string_equal(dict_string(dict, dict_binary(dict, frame.binary).path), "[kernel]");
	assert_string_equal(dict_string(dict, frame.name), "vfs_read");
	assert_int_equal(frame_offset(&frame), 0x50);
	finish(&bench);

	start_with(&bench, (struct resolver_config){ .omits_kernel_offsets = true });
	dict = resolver_dict(bench.resolver);
	frame = kernel_frame(&bench, 0xc0000050);
	assert_int_equal(id_table_add(&dict->tables[DICT_FRAME], &frame),
			 dict_add_named_frame(dict, frame.binary, "vfs_read"));
	frame = kernel_frame(&bench, 0xc0000110);
	assert_int_equal(frame.kind, FRAME_OFFSET);
	assert_int_equal(frame_offset(&frame), 0x110);
	finish(&bench);
}

/* Returns a time at which the resolver knew that the module was there. */
static u64 load_only(struct bench *bench, const char *name)
{
	put_text("proc/modules", name ? test_printf("%s 4096 0 - Live 0xbf000000\n", name) : "");
	resolver_check_modules(bench->resolver);
	return clock_ns(CLOCK_MONOTONIC);
}

static void add_in_module(struct bench *bench, u64 time_ns)
{
	struct fieldprof_sample *sample = app_sample(FIELDPROF_CONTEXT_KERNEL, 0xbf000010);

	sample->time_ns = time_ns;
	add(bench, sample);
}

TEST(one_address_is_charged_to_the_module_that_was_there_at_each_time)
{
	u64 first_ns, second_ns;
	struct bench bench;

	start(&bench);
	first_ns = load_only(&bench, "one");
	add_in_module(&bench, first_ns);
	load_only(&bench, NULL);
	resolver_check_modules(bench.resolver);
	second_ns = load_only(&bench, "two");
	for (int i = 0; i < 2; i++) {
		add_in_module(&bench, second_ns);
		add_in_module(&bench, first_ns);
	}
	finish_with(&bench, "app [one]+0x10 3\napp [two]+0x10 2\n");
}

TEST(a_map_names_only_generated_code_and_only_in_its_own_process)
{
	const char *map = test_printf("/tmp/perf-%d.map", getpid());
	struct fieldprof_sample *sample;
	struct bench bench;
	u32 file;

	start(&bench);
	file = fake_source_add(&bench.fake, "program");
	put_text(map, "1000 10 made\n");
	sample = sample_begin(FIELDPROF_CONTEXT_USER, FIELDPROF_FRAME_GENERATED | 0x1000);
	sample_add_task(sample, getpid(), "vm");
	add(&bench, sample);
	add(&bench, sample_begin(FIELDPROF_CONTEXT_USER, fieldprof_frame(file, 0x1000)));
	add(&bench, sample_begin(FIELDPROF_CONTEXT_USER, 0x1000));
	add(&bench, app_sample(FIELDPROF_CONTEXT_USER, FIELDPROF_FRAME_GENERATED | 0x1000));
	assert_int_equal(unlink(map), 0);
	finish_with(&bench, "app [anon]+0x1000 1\nvm [jit]`made 1\nvm [unknown]+0x1000 1\n"
			    "vm program+0x1000 1\n");
}
