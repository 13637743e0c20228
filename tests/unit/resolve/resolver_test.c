// SPDX-License-Identifier: GPL-2.0
#include "bench.h"
#include "support/elf_image.h"

#define USER FIELDPROF_CONTEXT_USER
#define KERNEL FIELDPROF_CONTEXT_KERNEL

TEST(user_code_is_a_file_offset_or_else_an_address)
{
	struct bench bench;

	start(&bench);
	add(&bench,
	    app_sample(USER, fieldprof_frame(fake_source_add(&bench.fake, "gone"), 0x7010)));
	add(&bench, app_sample(USER, fieldprof_frame(FIELDPROF_FILE_VDSO_32, 0x10)));
	add(&bench, app_sample(USER, fieldprof_frame(FIELDPROF_FILE_VDSO_64, 0x10)));
	add(&bench, app_sample(USER, FIELDPROF_FRAME_GENERATED | 0x5010));
	add(&bench, app_sample(USER, 0x7010));
	finish_with(&bench, "app [anon]+0x5010 1\napp [unknown]+0x7010 1\n"
			    "app [vdso]+0x10 2\napp gone+0x7010 1\n");
}

TEST(a_path_loses_the_kernels_note_that_it_is_deleted)
{
	struct bench bench;

	start(&bench);
	add(&bench,
	    app_sample(USER, fieldprof_frame(fake_source_add(&bench.fake, "app (deleted)"), 0x10)));
	finish_with(&bench, "app app+0x10 1\n");
}

TEST(a_file_that_the_source_has_forgotten_is_unknown)
{
	struct bench bench;

	start(&bench);
	add(&bench, app_sample(USER, fieldprof_frame(fake_source_add(&bench.fake, NULL), 0x10)));
	resolver_work(bench.resolver, false);
	assert_string_equal(take_rows(&bench), "app [unknown]+0x10 1\n");
	finish(&bench);
}

/* The file's name is its build ID too. */
static u32 add_image(struct bench *bench, const char *name)
{
	bytes file = image_build(&(struct image){ .build_id = name });

	put_file(name, file.at, file.len);
	return fake_source_add(&bench->fake, name);
}

static void add_whole_stack(struct bench *bench, u32 file)
{
	const u64 frame = fieldprof_frame(file, 0x110);
	struct fieldprof_sample *sample = app_sample(USER, frame);

	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(frame));
	add(bench, sample);
}

TEST(a_file_keeps_its_identity_when_the_source_is_restarted)
{
	struct bench bench;
	u32 first, second;

	start_with_stacks(&bench);
	first = add_image(&bench, "aaaa");
	second = add_image(&bench, "bbbb");
	add_whole_stack(&bench, first);
	resolver_finish(bench.resolver);

	/* The new source gives the IDs out the other way round. */
	bench.fake.files.at[first].path = "bbbb";
	bench.fake.files.at[second].path = "aaaa";
	resolver_set_source(bench.resolver, &bench.fake.source, NR_EVENTS);
	add_whole_stack(&bench, first);
	add_whole_stack(&bench, second);
	finish_with(&bench, "app aaaa<61616161>+0x110 2\napp bbbb<62626262>+0x110 1\n");
}

TEST(interrupts_and_idle_are_not_charged_to_the_task)
{
	struct bench bench;

	start(&bench);
	for (int context = KERNEL; context <= FIELDPROF_CONTEXT_IDLE; context++)
		add(&bench, app_sample(context, SCHEDULE));
	finish_with(&bench, "[hardirq] [kernel]`schedule 1\n[idle] [kernel]`schedule 1\n"
			    "[softirq] [kernel]`schedule 1\napp [kernel]`schedule 1\n");
}

static void add_named_on(struct bench *bench, int cpu, u32 pid, u32 tid, const char *comm)
{
	struct fieldprof_sample *sample = sample_begin(KERNEL, SCHEDULE);

	sample_add_task(sample, pid, comm)->tid = tid;
	add_on(bench, cpu, sample);
}

TEST(a_sample_is_of_the_task_that_its_cpu_named_last)
{
	struct bench bench;

	start(&bench);
	add_named_on(&bench, 0, APP, APP, "app");
	add_named_on(&bench, 1, APP + 1, APP + 1, "other");
	add_on(&bench, 0, sample_begin(KERNEL, SCHEDULE));
	add_named_on(&bench, 0, APP, APP, "renamed");
	add_on(&bench, 0, sample_begin(KERNEL, SCHEDULE));
	add_on(&bench, 0, sample_begin(KERNEL, SCHEDULE));
	finish_with(&bench, "app [kernel]`schedule 2\nother [kernel]`schedule 1\n"
			    "renamed [kernel]`schedule 3\n");
}

TEST(a_thread_id_that_passes_to_another_process_is_charged_to_that)
{
	struct bench bench;

	start(&bench);
	add_named_on(&bench, 0, APP, 30, "app");
	add_named_on(&bench, 0, 20, 30, "other");
	finish_with(&bench, "app [kernel]`schedule 1\nother [kernel]`schedule 1\n");
}

TEST(threads_of_one_name_share_a_row_only_if_their_ids_are_left_out)
{
	for (int omits = 0; omits < 2; omits++) {
		struct bench bench;

		start_with(&bench, (struct resolver_config){ .omits_task_ids = omits });
		add_named_on(&bench, 0, APP, 30, "app");
		add_named_on(&bench, 0, APP, 31, "app");
		finish_with(&bench, omits ? "app [kernel]`schedule 2\n" :
					    "app [kernel]`schedule 1\napp [kernel]`schedule 1\n");
	}
}

TEST(a_name_that_fills_its_field_is_cut)
{
	struct bench bench;

	start(&bench);
	add_named_on(&bench, 0, APP, APP, "0123456789abcdef");
	finish_with(&bench, "0123456789abcde [kernel]`schedule 1\n");
}

TEST(a_module_is_named_from_its_first_sample)
{
	struct bench bench;

	start(&bench);
	put_text("proc/modules", "can 4096 0 - Live 0xbf000000\n");
	put_text("proc/kallsyms", "bf000000 t can_rcv\t[can]\n");
	add(&bench, app_sample(KERNEL, 0xbf000010));
	add(&bench, app_sample(KERNEL, 0xbf001000));
	finish_with(&bench, "app [can]`can_rcv 1\napp [kernel]+0xffffffffff001000 1\n");
}

TEST(a_batch_is_taken_up_to_its_first_malformed_record)
{
	const struct fieldprof_sample good = *sample_begin(KERNEL, SCHEDULE);
	struct fieldprof_sample bad[] = { good, good, good, good, good, good };
	struct bench bench;

	start(&bench);
	add(&bench, app_sample(KERNEL, SCHEDULE));
	bad[0].size = 0;
	bad[1].size += 4;
	bad[2].size = 0xfff8;
	bad[3].event = NR_EVENTS;
	bad[4].context = FIELDPROF_CONTEXT_IDLE + 1;
	bad[5].period = 0;
	array_for_each(record, bad) {
		struct fieldprof_sample batch[] = { good, *record, good };

		assert_int_equal(resolver_add(bench.resolver, 0, batch, sizeof(batch)), 1);
	}
	assert_int_equal(resolver_add(bench.resolver, -1, &good, sizeof(good)), 0);
	assert_int_equal(resolver_add(bench.resolver, CPUSET_MAX, &good, sizeof(good)), 0);
	finish_with(&bench, "app [kernel]`schedule 7\n");
}

/* Mostly of one task's user code, in three places, as a busy program's samples are. */
static const struct fieldprof_sample *usual_sample(u32 file, bool stacks)
{
	const u64 frames[] = { fieldprof_frame(file, random_below(3)), fieldprof_frame(file, 0x20),
			       FIELDPROF_FRAME_GENERATED | 0x30 };
	bool in_kernel = !random_below(150);
	struct fieldprof_sample *sample = in_kernel ? sample_begin(KERNEL, SCHEDULE) :
						      sample_begin(USER, frames[0]);

	sample->event = random_below(NR_EVENTS);
	if (!random_below(150))
		sample_add_task(sample, APP, random_below(2) ? "one" : "two");
	if (stacks)
		sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES,
				  random_below(150) ? FIELDPROF_WALK_WHOLE :
						      FIELDPROF_WALK_BAD_STACK,
				  frames, 2 + random_below(2));
	return sample;
}

static const char *all_in_window(struct bench *bench)
{
	const char *text;

	resolver_finish(bench->resolver);
	text = describe_window(resolver_dict(bench->resolver), &bench->window);
	window_clear(&bench->window);
	return text;
}

TEST(a_long_batch_gives_what_its_whole_samples_give_one_by_one)
{
	const u32 count = 1000;

	for (int round = 0; round < 20; round++) {
		const bool stacks = round % 2;
		struct bench single, batched;
		bytes batch = {};
		u32 file;

		start_with(&single, (struct resolver_config){ .stacks = stacks });
		start_with(&batched, (struct resolver_config){ .stacks = stacks });
		add_image(&single, "aaaa");
		file = add_image(&batched, "aaaa");
		for (u32 i = 0; i < count; i++) {
			const struct fieldprof_sample *sample = usual_sample(file, stacks);

			add(&single, sample);
			put_raw(&batch, sample, sample->size);
		}
		put_raw(&batch, usual_sample(file, stacks), random_below(stacks ? 48 : 24));
		/* So that a sanitizer sees a read past the end. */
		batch.at = mem_check(realloc(batch.at, batch.len));

		/* The file has yet to be opened the first time, but not the second. */
		assert_int_equal(resolver_add(batched.resolver, 0, batch.at, batch.len), count);
		assert_string_equal(all_in_window(&batched), all_in_window(&single));
		assert_int_equal(resolver_add(batched.resolver, 0, batch.at, batch.len), count);
		for (size_t i = 0, at = 0; i < count; i++) {
			add(&single, (const void *)(batch.at + at));
			at += ((const struct fieldprof_sample *)(batch.at + at))->size;
		}
		assert_string_equal(all_in_window(&batched), all_in_window(&single));
		vec_free(&batch);
		finish(&single);
		finish(&batched);
	}
}

TEST(a_malformed_record_among_usual_ones_ends_the_batch_too)
{
	struct {
		struct fieldprof_sample sample;
		struct fieldprof_section section;
		u32 end;
		u64 frame;
	} batch[3];
	struct bench bench;

	start_with_stacks(&bench);
	add(&bench, app_sample(KERNEL, SCHEDULE));
	for (int fault = 0; fault < 6; fault++) {
		struct fieldprof_sample *sample = sample_begin(USER, 0x10);

		sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
				  FRAMES(0x10));
		array_for_each(record, batch)
			memcpy(record, sample, sizeof(*record));
		batch[1].sample.event = fault == 0 ? NR_EVENTS : 0;
		batch[1].sample.period *= fault != 1;
		batch[1].end = fault == 2 ? FIELDPROF_WALK_ENDS : FIELDPROF_WALK_WHOLE;
		batch[1].section.bytes += fault == 3 ? 8 : 0;
		/* Half a frame is left, or none. */
		batch[1].section.bytes -= fault > 3 ? 4 * (fault - 3) : 0;
		batch[1].sample.size -= fault > 3 ? 4 * (fault - 3) : 0;
		assert_int_equal(resolver_add(bench.resolver, 0, batch, sizeof(batch)), 1);
	}
	finish_with(&bench, "app [kernel]`schedule 1\napp [unknown]+0x10 6\n");
}

struct group_sample {
	struct fieldprof_sample sample;
	struct fieldprof_task task;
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
		.sample = *sample_begin(KERNEL, SCHEDULE),
		.task = { { FIELDPROF_SECTION_TASK, sizeof(record.task) }, .comm = "app" },
		.unknown = { 999, 8 },
		.counts = { FIELDPROF_SECTION_COUNTS, 24 },
		.events = 1 << 0 | 1 << 2,
		.growth = { leader, member },
	};

	record.sample.size = sizeof(record);
	return record;
}

TEST(each_member_of_a_group_gets_the_sample_and_its_own_growth)
{
	struct group_sample records[] = { group_sample_of(100, 1ULL << 32),
					  group_sample_of(900, 0) };
	struct bench bench;

	start(&bench);
	assert_int_equal(resolver_add(bench.resolver, 0, records, sizeof(records)), 2);
	for (u32 i = 0; i < 2; i++) {
		assert_int_equal(window_row(&bench.window, i)->key.event, 2 * i);
		assert_int_equal(window_row(&bench.window, i)->key.period, 0);
	}
	finish_with(&bench, "app [kernel]`schedule 2 own=1000\n"
			    "app [kernel]`schedule 2 own=4294967296\n");
}

TEST(a_sample_with_repeats_counts_once_for_each_period)
{
	struct {
		struct fieldprof_sample sample;
		struct fieldprof_repeats repeats;
	} record = { *sample_begin(KERNEL, SCHEDULE),
		     { { FIELDPROF_SECTION_REPEATS, sizeof(record.repeats) },
		       FIELDPROF_MAX_REPEATS } };
	struct bench bench;

	record.sample.size = sizeof(record);
	start(&bench);
	assert_int_equal(resolver_add(bench.resolver, 0, &record, sizeof(record)), 1);
	record.repeats.count++;
	assert_int_equal(resolver_add(bench.resolver, 0, &record, sizeof(record)), 0);
	finish_with(&bench, "[kernel]`schedule 1025\n");
}

TEST(a_malformed_section_ends_the_batch)
{
	struct group_sample records[9];
	struct bench bench;

	array_for_each(record, records)
		*record = group_sample_of(1, 1);
	records[0].unknown.bytes = 0;
	records[1].unknown.bytes = 4;
	records[2].counts.bytes = 32;
	records[3].events = 7;
	records[4].events = 3 << 3;
	/* Eight bytes are too few for any of these. */
	records[5].unknown.kind = FIELDPROF_SECTION_TASK;
	records[6].unknown.kind = FIELDPROF_SECTION_STACK;
	records[7].unknown.kind = FIELDPROF_SECTION_USER_FRAMES;
	records[8].unknown.kind = FIELDPROF_SECTION_KERNEL_FRAMES;
	records[8].padding = FIELDPROF_WALK_ENDS;
	start(&bench);
	array_for_each(record, records)
		assert_int_equal(resolver_add(bench.resolver, 0, record, sizeof(*record)), 0);
	finish_with(&bench, "");
}

TEST(a_renewed_dictionary_keeps_nothing_but_names_all_as_before)
{
	const char *rows = "[idle] [kernel]`schedule 1\napp [anon]+0x10 1\n"
			   "app [kernel]`schedule 1\napp aaaa<61616161>+0x110 1\n";
	struct bench bench;
	u32 file, empty;

	start(&bench);
	empty = resolver_dict(bench.resolver)->tables[DICT_STACK].len;
	file = add_image(&bench, "aaaa");
	add(&bench, app_sample(KERNEL, SCHEDULE));
	for (int round = 0; round < 3; round++) {
		/* So that no ID is the same as in the round before. */
		for (int i = 0; i < round; i++)
			add(&bench, sample_begin(USER, 0x1000 + i));
		take_rows(&bench);
		add(&bench, sample_begin(USER, fieldprof_frame(file, 0x110)));
		add(&bench, sample_begin(USER, FIELDPROF_FRAME_GENERATED | 0x10));
		add(&bench, sample_begin(KERNEL, SCHEDULE));
		add(&bench, sample_begin(FIELDPROF_CONTEXT_IDLE, SCHEDULE));
		resolver_work(bench.resolver, false);
		assert_string_equal(take_rows(&bench), rows);
		resolver_renew_dict(bench.resolver);
		assert_int_equal(resolver_dict(bench.resolver)->tables[DICT_STACK].len, empty);
	}
	assert_int_equal(bench.fake.files.at[file].opens, 1);
	finish(&bench);
}
