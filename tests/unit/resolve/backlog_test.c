// SPDX-License-Identifier: GPL-2.0
/* Samples that have to wait, as the resolver's sink sees them. */
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"
#include "support/fake_clock.h"

#define PROGRAM FIELDPROF_FIRST_FILE
#define MEMORY_BYTES (64 << 10)
#define COPY_BYTES 4096

static void start_with_program(struct bench *bench, enum table_pace pace)
{
	start_with(bench, (struct resolver_config){
				  .stacks = true,
				  .tables = { .memory_bytes = MEMORY_BYTES, .pace = pace },
			  });
	fake_source_add(&bench->fake, program_install("program", "p"));
}

static u64 handed_over(const struct bench *bench)
{
	u64 samples = 0;

	for (u32 i = 0; i < bench->window.rows.len; i++)
		samples += window_row(&bench->window, i)->samples;
	return samples;
}

/* As the recorder does: whenever the resolver asks for it. */
static void work_for(struct bench *bench, u64 ns)
{
	u64 until_ns = fake_now_ns + ns;

	while (fake_now_ns < until_ns) {
		resolver_work(bench->resolver, false);
		fake_now_ns = MAX(fake_now_ns + NS_PER_MS,
				  MIN(resolver_due_ns(bench->resolver), until_ns));
	}
}

static void add_whole_stack(struct bench *bench, u32 file)
{
	struct fieldprof_sample *sample =
		app_sample(FIELDPROF_CONTEXT_USER, fieldprof_frame(file, 0x138));

	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(sample->ip));
	add(bench, sample);
}

TEST(a_sample_waits_for_its_file_and_keeps_its_own_task)
{
	struct bench bench;
	struct fieldprof_sample *other;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	bench.fake.files.at[PROGRAM].refusal = -EAGAIN;
	add_whole_stack(&bench, PROGRAM);
	other = sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);
	sample_add_task(other, APP + 1, "other");
	add(&bench, other);
	work_for(&bench, FIELDPROF_HOLD_MS * NS_PER_MS);
	assert_string_equal(take_rows(&bench), "other [kernel]`schedule 1\n");

	bench.fake.files.at[PROGRAM].refusal = 0;
	work_for(&bench, 50 * NS_PER_MS);
	assert_string_equal(take_rows(&bench), "app program<70>+0x138 1\n");
	assert_int_equal(resolver_due_ns(bench.resolver), U64_MAX);
	finish_with(&bench, "");
}

TEST(no_sample_waits_long_for_a_file_that_is_never_named)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	bench.fake.files.at[PROGRAM].refusal = -EAGAIN;
	for (int i = 0; i < 100; i++)
		add_whole_stack(&bench, PROGRAM);
	work_for(&bench, 3 * NS_PER_MS * FIELDPROF_HOLD_MS);
	assert_string_equal(take_rows(&bench), "app [unknown]+0x138 100\n");
	finish(&bench);
}

TEST(a_table_is_made_only_once_that_is_worthwhile)
{
	struct bench bench;
	u32 added = 1;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	add(&bench, program_whole_sample(PROGRAM, COPY_BYTES));
	work_for(&bench, 10 * NS_PER_S);
	assert_int_equal(handed_over(&bench), 0);
	for (; added <= MEMORY_BYTES / 4 * 3 / COPY_BYTES; added++)
		add(&bench, program_whole_sample(PROGRAM, COPY_BYTES));
	work_for(&bench, 10 * NS_PER_MS);
	assert_int_equal(handed_over(&bench), added);
	assert_string_equal(take_stack(&bench), "138 12f 10b");
	finish(&bench);
}

static void add_copy(struct bench *bench, u32 whole_bytes)
{
	struct fieldprof_sample *sample =
		app_sample(FIELDPROF_CONTEXT_USER, fieldprof_frame(PROGRAM, IN_LEAF - LOADED_AT));

	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON,
			  FRAMES(sample->ip));
	sample_add_stack(sample, sizeof(u64), IN_LEAF, STACK_AT, 64)->whole_bytes = whole_bytes;
	add(bench, sample);
}

TEST(two_stacks_in_a_row_that_fit_in_no_copy_have_the_tables_made_at_once)
{
	int usual_nice = getpriority(PRIO_PROCESS, 0);
	struct bench bench;

	start_with(&bench, (struct resolver_config){ .stacks = true, .may_outrun_load = true });
	fake_source_add(&bench.fake, program_install("program", "p"));
	add_copy(&bench, FIELDPROF_MAX_STACK_BYTES + 8);
	add_copy(&bench, 64);
	add_copy(&bench, FIELDPROF_MAX_STACK_BYTES + 8);
	work_for(&bench, NS_PER_S);
	assert_int_equal(bench.fake.files.at[PROGRAM].tables, 0);
	add_copy(&bench, FIELDPROF_MAX_STACK_BYTES + 8);
	work_for(&bench, 10 * NS_PER_MS);
	assert_int_equal(bench.fake.files.at[PROGRAM].tables, 1);
	assert_int_equal(handed_over(&bench), 4);
	assert_int_equal(getpriority(PRIO_PROCESS, 0), usual_nice);
	finish(&bench);
}

static void take_a_tenth_of_a_second(struct fake_source *fake)
{
	fake_cpu_ns += NS_PER_S / 10;
}

TEST(no_table_is_made_until_ten_seconds_after_the_budget_was_spent)
{
	struct bench bench;
	u32 second;

	start_with_program(&bench, TABLES_WITHIN_BUDGET);
	second = fake_source_add(&bench.fake, program_install("second", "s"));
	add(&bench, program_whole_sample(PROGRAM, 16));
	resolver_work(bench.resolver, false);
	bench.fake.meanwhile = take_a_tenth_of_a_second;
	work_for(&bench, 10 * NS_PER_MS);
	assert_string_equal(take_stack(&bench), "138 12f 10b");

	bench.fake.meanwhile = NULL;
	add(&bench, program_whole_sample(second, 16));
	for (int i = 0; i < 10; i++)
		work_for(&bench, NS_PER_S);
	assert_int_equal(handed_over(&bench), 0);
	/* Nor does it ask to be woken meanwhile. */
	assert_true(resolver_due_ns(bench.resolver) > fake_now_ns);
	for (int i = 0; i < 2; i++)
		work_for(&bench, NS_PER_S);
	assert_string_equal(take_stack(&bench), "138 12f 10b");
	finish(&bench);
}

TEST(a_sample_that_is_given_up_is_marked_and_keeps_its_function)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	add(&bench, program_whole_sample(PROGRAM, 16));
	resolver_work(bench.resolver, false);
	resolver_give_up(bench.resolver);
	assert_string_equal(describe_rows(resolver_dict(bench.resolver), &bench.window),
			    "[truncated];program<70>+0x138 1\n");
	assert_string_equal(take_stack(&bench), "138 !table");
	finish_with(&bench, "");
}

/* Leaves it just past its limit, with none of the program's tables made. */
static void fill_backlog(struct bench *bench)
{
	add(bench, program_whole_sample(PROGRAM, COPY_BYTES));
	resolver_work(bench->resolver, false);
	for (u32 added = 1; !handed_over(bench); added++) {
		assert_in_range(added, 0, MEMORY_BYTES / COPY_BYTES + 1);
		add(bench, program_whole_sample(PROGRAM, COPY_BYTES));
	}
}

TEST(a_copy_that_finds_the_backlog_full_is_marked_and_keeps_its_function)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	fill_backlog(&bench);
	assert_string_equal(take_rows(&bench), "[truncated];program<70>+0x138 1\n");
	resolver_finish(bench.resolver);
	assert_string_equal(take_stack(&bench), "138 12f 10b");
	finish(&bench);
}

TEST(a_new_files_first_copy_keeps_its_function_though_the_backlog_is_full)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	fill_backlog(&bench);
	add(&bench,
	    program_whole_sample(fake_source_add(&bench.fake, program_install("new", "n")), 16));
	resolver_finish(bench.resolver);
	assert_contains(take_rows(&bench), "new<6e>+0x138 1\n");
	finish(&bench);
}

TEST(a_file_that_is_deleted_while_its_samples_wait_is_still_walked)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	add(&bench, program_whole_sample(PROGRAM, 16));
	resolver_work(bench.resolver, false);
	assert_int_equal(unlink("program"), 0);
	work_for(&bench, 100 * NS_PER_S);
	resolver_finish(bench.resolver);
	assert_string_equal(take_stack(&bench), "138 12f 10b");
	finish(&bench);
}

TEST(a_file_that_cannot_be_opened_ends_the_stack_and_the_source_stops_copying)
{
	struct bench bench;

	start_with_program(&bench, TABLES_WHEN_WORTHWHILE);
	bench.fake.files.at[PROGRAM].refusal = -ENOENT;
	assert_string_equal(stack_of(&bench, program_whole_sample(PROGRAM, 16)), "138 !file");
	assert_int_equal(bench.fake.files.at[PROGRAM].withheld, 1);
	finish(&bench);
}

#define FILES 12
#define STEPS 400
#define MAX_SAMPLES (20 * STEPS)

/* A sample's time is its index here. */
struct trial {
	struct bench bench;
	struct sample_sink sink;
	struct {
		u32 file;
		u16 copied_bytes;
		bool is_out;
	} samples[MAX_SAMPLES];
	u32 added;
	u32 taken;
	size_t waiting_bytes;
};

/* Of all trials. */
static struct {
	u32 whole, marked, nameless;
} outcomes;

static const char *name_of(u32 file)
{
	static char name[16];

	snprintf(name, sizeof(name), "f%u", file);
	return name;
}

static void check_stack(const struct dict *dict, u32 id, u32 file, bool was_copy)
{
	static const u32 offsets[] = { 0x138, 0x12f, 0x10b };
	struct frame frame = dict_frame(dict, dict_stack(dict, id).frame);
	const char *path = dict_string(dict, dict_binary(dict, frame.binary).path);
	u32 depth = 0;

	if (!strcmp(path, "[unknown]"))
		outcomes.nameless++;
	else
		assert_string_equal(path, name_of(file));
	for (; id && depth < ARRAY_SIZE(offsets); id = dict_stack(dict, id).caller) {
		frame = dict_frame(dict, dict_stack(dict, id).frame);
		if (depth && frame.kind == FRAME_TRUNCATED) {
			outcomes.marked++;
			return;
		}
		assert_int_equal(frame_offset(&frame), offsets[depth++]);
	}
	assert_int_equal(id, ID_NONE);
	assert_int_equal(depth, was_copy ? ARRAY_SIZE(offsets) : 1);
	outcomes.whole += was_copy;
}

static void check_sample(struct sample_sink *sink, const struct resolved_sample *sample)
{
	struct trial *trial = container_of(sink, struct trial, sink);
	const struct dict *dict = resolver_dict(trial->bench.resolver);
	u32 index = sample->time_ns;

	assert_false(trial->samples[index].is_out);
	trial->samples[index].is_out = true;
	trial->taken++;
	trial->waiting_bytes -= trial->samples[index].copied_bytes;
	assert_int_equal(dict_task(dict, sample->task).pid, APP + index);
	assert_int_equal(sample->cpu, index % 3);
	check_stack(dict, sample->stack, trial->samples[index].file,
		    trial->samples[index].copied_bytes);
}

static void check_samples(struct sample_sink *sink, const struct resolved_sample *samples,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		check_sample(sink, &samples[i]);
}

static void add_random(struct trial *trial)
{
	u32 file = FIELDPROF_FIRST_FILE + random_below(1 + trial->added / 20 % FILES);
	u16 copied_bytes = random_below(3) ? 16 << random_below(10) : 0;
	u32 index = trial->added;
	struct fieldprof_sample *sample;

	if (index == MAX_SAMPLES)
		return;
	sample = copied_bytes ? program_whole_sample(file, copied_bytes) :
				sample_begin(FIELDPROF_CONTEXT_USER, fieldprof_frame(file, 0x138));
	sample->time_ns = trial->added++;
	sample_add_task(sample, APP + index, "app");
	trial->samples[index].file = file;
	trial->samples[index].copied_bytes = copied_bytes;
	trial->waiting_bytes += copied_bytes;
	add_on(&trial->bench, index % 3, sample);
}

static void add_meanwhile(struct fake_source *fake)
{
	if (!random_below(3))
		add_random(container_of(fake, struct trial, bench.fake));
}

static void take_random_step(struct trial *trial)
{
	static const int refusals[] = { 0, 0, 0, -EAGAIN, -EAGAIN, -ENOENT, -ESTALE };
	struct resolver *resolver = trial->bench.resolver;
	u32 choice = random_below(40), file = FIELDPROF_FIRST_FILE + random_below(FILES);

	fake_now_ns += random_below(4) ? random_below(NS_PER_MS) : random_below(NS_PER_S);
	fake_cpu_ns += random_below(NS_PER_MS);
	if (choice < 20)
		for (u32 left = 1 + random_below(8); left; left--)
			add_random(trial);
	else if (choice < 28)
		resolver_work(resolver, !random_below(8));
	else if (choice < 37)
		trial->bench.fake.files.at[file].refusal =
			refusals[random_below(ARRAY_SIZE(refusals))];
	else if (choice == 37)
		resolver_renew_dict(resolver);
	else if (choice == 38)
		assert_int_equal(truncate(name_of(file), 4096 + random_below(4096)), 0);
	if (choice != 39)
		return;
	resolver_give_up(resolver);
	assert_int_equal(trial->taken, trial->added);
}

static void run_trial(struct trial *trial, enum table_pace pace)
{
	struct bench *bench = &trial->bench;

	trial->sink.take = check_samples;
	start_with(bench, (struct resolver_config){
				  .sink = &trial->sink,
				  .stacks = true,
				  .tables = { .memory_bytes = MEMORY_BYTES, .pace = pace },
			  });
	for (u32 i = 0; i < FILES; i++) {
		const char *name = test_printf("%s", name_of(FIELDPROF_FIRST_FILE + i));

		/* Each two have the same contents. */
		fake_source_add(&bench->fake, program_install(name, test_printf("%u", i / 2)));
	}
	bench->fake.meanwhile = add_meanwhile;
	for (u32 step = 0; step < STEPS; step++) {
		take_random_step(trial);
		assert_in_range(trial->waiting_bytes, 0, MEMORY_BYTES / 4 * 5 + (16 << 9));
	}
	bench->fake.meanwhile = NULL;
	resolver_finish(bench->resolver);
	assert_int_equal(trial->taken, trial->added);
	finish(bench);
}

TEST(whatever_fails_each_sample_comes_out_once_and_the_copies_stay_within_their_memory)
{
	for (int round = 0; round < 20; round++)
		run_trial(until_test_ends(mem_new(struct trial)),
			  round % 2 ? TABLES_WITHIN_BUDGET : TABLES_WHEN_WORTHWHILE);
	assert_true(outcomes.whole > 100 && outcomes.marked > 100 && outcomes.nameless > 100);
}
