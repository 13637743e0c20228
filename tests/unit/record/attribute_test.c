// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "fieldprof_record.h"
#include "record/attribute.h"
#include "support/describe.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "support/tracking.h"

#define APP 10
#define SCHEDULE 0xc0000010

struct bench {
	struct dict dict;
	struct window window;
	struct tracker *tracker;
	struct kernel *kernel;
	struct attributor *attributor;
};

static void start(struct bench *bench)
{
	put_text("proc/kallsyms", "c0000000 T _stext\nc0000000 T schedule\nc0000100 T _etext\n");
	dict_init(&bench->dict);
	window_init(&bench->window);
	vec_push(&bench->window.events, (struct window_event){});
	bench->tracker = tracker_new();
	bench->kernel = kernel_load(".");
	bench->attributor =
		attributor_new(bench->tracker, bench->kernel, &bench->dict, &bench->window);
	tracker_exec(bench->tracker, 0, APP, "app");
}

static struct fieldprof_sample sample_of(u64 time_ns, u32 pid, enum context context, u64 ip)
{
	return (struct fieldprof_sample){
		.size = sizeof(struct fieldprof_sample),
		.context = context,
		.period = 1000,
		.pid = pid,
		.tid = pid,
		.time_ns = time_ns,
		.ip = ip,
	};
}

static void add(struct bench *bench, struct fieldprof_sample sample)
{
	assert_int_equal(attributor_add(bench->attributor, 0, &sample, sizeof(sample)), 1);
}

static void finish_with(struct bench *bench, const char *rows)
{
	assert_string_equal(describe_rows(&bench->dict, &bench->window), rows);
	attributor_free(bench->attributor);
	kernel_free(bench->kernel);
	tracker_free(bench->tracker);
	window_free(&bench->window);
	dict_free(&bench->dict);
}

TEST(user_code_is_a_file_offset_or_else_an_address)
{
	struct bench bench;

	start(&bench);
	tracker_map(bench.tracker, APP,
		    &(struct mapping){ 0x1000, 0x2000, 0x7000, .inode = 1, .path = "gone" });
	map_page(bench.tracker, 0, APP, 0x3000, "[vdso]");
	map_page(bench.tracker, 0, APP, 0x5000, "//anon");
	for (u64 ip = 0x1010; ip < 0x9000; ip += 0x2000)
		add(&bench, sample_of(5, APP, CONTEXT_USER, ip));
	finish_with(&bench, "app [anon]+0x5010 1\napp [unknown]+0x7010 1\n"
			    "app [vdso]+0x10 1\napp gone+0x7010 1\n");
}

/* The file's name is its build ID too. */
static void map_image(struct bench *bench, u64 start, const char *name)
{
	bytes file = image_build(&(struct image){ .build_id = name });

	put_file(name, file.at, file.len);
	map_file(bench->tracker, APP, start, name);
}

/* Asks for the rule at @ip, which numbers its file. */
static void add_with_stack(struct bench *bench, u64 time_ns, u64 ip)
{
	const size_t size = sizeof(struct fieldprof_sample) + sizeof(struct fieldprof_stack);
	struct fieldprof_sample *sample = until_test_ends(calloc(1, size));

	*sample = sample_of(time_ns, APP, CONTEXT_USER, ip);
	sample->size = size;
	*(struct fieldprof_stack *)(sample + 1) = (struct fieldprof_stack){
		.section = { FIELDPROF_SECTION_STACK, sizeof(struct fieldprof_stack) },
		.word_bytes = sizeof(u32),
		.key = ip | FIELDPROF_KEY_INTERRUPTED,
	};
	assert_int_equal(attributor_add(bench->attributor, 0, sample, size), 1);
}

TEST(a_file_keeps_its_identity_when_the_source_is_restarted)
{
	const char *stack =
		test_printf("app [truncated];%s", (char *)until_test_ends(realpath(".", NULL)));
	struct bench bench;

	start(&bench);
	map_image(&bench, 0x1000, "aaaa");
	map_image(&bench, 0x3000, "bbbb");
	add_with_stack(&bench, 5, 0x1110);
	attributor_restart(bench.attributor);
	attributor_forget_ids(bench.attributor);
	add_with_stack(&bench, 6, 0x3110);
	add_with_stack(&bench, 7, 0x1110);
	finish_with(&bench, test_printf("%s/aaaa<61616161>+0x110 2\n%s/bbbb<62626262>+0x110 1\n",
					stack, stack));
}

TEST(interrupts_and_idle_are_not_charged_to_the_task)
{
	struct bench bench;

	start(&bench);
	for (int context = CONTEXT_KERNEL; context <= CONTEXT_IDLE; context++)
		add(&bench, sample_of(5, APP, context, SCHEDULE));
	finish_with(&bench, "[hardirq] [kernel]`schedule 1\n[idle] [kernel]`schedule 1\n"
			    "[softirq] [kernel]`schedule 1\napp [kernel]`schedule 1\n");
}

TEST(a_record_counts_for_itself_and_its_repeats)
{
	struct fieldprof_sample sample = sample_of(5, APP, CONTEXT_KERNEL, SCHEDULE);
	struct bench bench;

	start(&bench);
	sample.repeats = 41;
	assert_int_equal(attributor_add(bench.attributor, 0, &sample, sizeof(sample)), 42);
	sample.repeats = U32_MAX;
	attributor_add(bench.attributor, 0, &sample, sizeof(sample));
	finish_with(&bench, "app [kernel]`schedule 4294967338\n");
}

TEST(one_address_is_charged_to_what_was_there_at_each_time)
{
	static const u64 times[] = { 250, 50, 150, 99, 200, 100, 1 };
	struct bench bench;

	start(&bench);
	map_page(bench.tracker, 0, APP, 0x1000, "[one]");
	add(&bench, sample_of(5, APP, CONTEXT_USER, 0x1010));
	map_page(bench.tracker, 100, APP, 0x1000, "[two]");
	tracker_rename(bench.tracker, 200, APP, APP, "new");
	array_for_each(time_ns, times)
		add(&bench, sample_of(*time_ns, APP, CONTEXT_USER, 0x1010));
	finish_with(&bench, "app [one]+0x10 4\napp [two]+0x10 2\nnew [two]+0x10 2\n");
}

TEST(a_thread_id_that_passes_to_another_process_is_charged_to_that)
{
	struct fieldprof_sample sample = sample_of(20, APP, CONTEXT_KERNEL, SCHEDULE);
	struct bench bench;

	start(&bench);
	sample.tid = 30;
	tracker_exec(bench.tracker, 0, 20, "other");
	tracker_fork(bench.tracker, 10, APP, 30, APP, APP);
	add(&bench, sample);
	tracker_exit(bench.tracker, 30, 30);
	tracker_fork(bench.tracker, 40, 20, 30, 20, 20);
	sample.pid = 20;
	sample.time_ns = 50;
	add(&bench, sample);
	finish_with(&bench, "app [kernel]`schedule 1\nother [kernel]`schedule 1\n");
}

TEST(a_module_is_named_from_its_first_sample)
{
	struct bench bench;

	start(&bench);
	put_text("proc/modules", "can 4096 0 - Live 0xbf000000\n");
	put_text("proc/kallsyms", "bf000000 t can_rcv\t[can]\n");
	add(&bench, sample_of(5, APP, CONTEXT_KERNEL, 0xbf000010));
	add(&bench, sample_of(5, APP, CONTEXT_KERNEL, 0xbf001000));
	finish_with(&bench, "app [can]`can_rcv 1\napp [kernel]+0xffffffffff001000 1\n");
}

TEST(a_batch_is_taken_up_to_its_first_malformed_record)
{
	const struct fieldprof_sample good = sample_of(5, APP, CONTEXT_KERNEL, SCHEDULE);
	struct fieldprof_sample bad[] = { good, good, good, good, good, good };
	struct bench bench;

	start(&bench);
	bad[0].size = 0;
	bad[1].size += 4;
	bad[2].size = 0xfff8;
	bad[3].event = 1;
	bad[4].context = CONTEXT_IDLE + 1;
	bad[5].period = 0;
	array_for_each(record, bad) {
		struct fieldprof_sample batch[] = { good, *record, good };

		assert_int_equal(attributor_add(bench.attributor, 0, batch, sizeof(batch)), 1);
	}
	finish_with(&bench, "app [kernel]`schedule 6\n");
}

struct group_sample {
	struct fieldprof_sample sample;
	struct fieldprof_section unknown;
	u32 padding;
	struct fieldprof_section counts;
	u32 events;
	u64 growth[2];
};

/* Of events 0 and 2, behind a section of a kind that is yet to be invented. */
static struct group_sample group_sample_of(u64 leader, u64 member)
{
	struct group_sample record = {
		.sample = sample_of(5, APP, CONTEXT_KERNEL, SCHEDULE),
		.unknown = { 999, 8 },
		.counts = { FIELDPROF_SECTION_COUNTS, 24 },
		.events = 1 << 0 | 1 << 2,
		.growth = { leader, member },
	};

	record.sample.size = sizeof(record);
	return record;
}

static void start_with_three_events(struct bench *bench)
{
	start(bench);
	vec_push(&bench->window.events, (struct window_event){});
	vec_push(&bench->window.events, (struct window_event){});
}

TEST(each_member_of_a_group_gets_the_sample_and_its_own_growth)
{
	struct group_sample records[] = { group_sample_of(100, 1ULL << 32),
					  group_sample_of(900, 0) };
	struct bench bench;

	start_with_three_events(&bench);
	assert_int_equal(attributor_add(bench.attributor, 0, records, sizeof(records)), 2);
	for (u32 i = 0; i < 2; i++) {
		assert_int_equal(window_row(&bench.window, i)->key.event, 2 * i);
		assert_int_equal(window_row(&bench.window, i)->key.period, 0);
	}
	finish_with(&bench, "app [kernel]`schedule 2 own=1000\n"
			    "app [kernel]`schedule 2 own=4294967296\n");
}

TEST(a_malformed_section_ends_the_batch)
{
	struct group_sample records[6];
	struct bench bench;

	array_for_each(record, records)
		*record = group_sample_of(1, 1);
	records[0].unknown.bytes = 0;
	records[1].unknown.bytes = 4;
	records[2].counts.bytes = 32;
	records[3].events = 7;
	records[4].events = 3 << 3;
	records[5].sample.repeats = 1;
	start_with_three_events(&bench);
	array_for_each(record, records)
		assert_int_equal(attributor_add(bench.attributor, 0, record, sizeof(*record)), 0);
	finish_with(&bench, "");
}
