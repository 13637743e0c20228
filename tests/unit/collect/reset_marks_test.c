// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <linux/perf_event.h>

#include "box/notes.h"
#include "box/slices.h"
#include "collect/marker.h"
#include "collect/reset_marks.h"
#include "format/reader.h"
#include "support/box_writer.h"
#include "support/describe.h"
#include "support/load.h"
#include "support/test.h"

#define US_PER_S 1000000ULL
#define MAX_SAMPLES 20000
#define NOTES "boot=old\nboard=pump\nfirmware=acme-1\nlabel:site=north\n"

/* Sample N is at offset N of one file, so a row says which it is. */
static struct {
	struct box_writer writer;
	u64 times_ns[MAX_SAMPLES];
	u32 count;
	char dir[16];
	u64 memory_bytes;
	const char *cause;
	u64 slept_ns; /* during each stored window */
	struct error read_error;
	const char *log;
} bench;

static void start(const char *notes)
{
	static int nr_folders;

	memset(&bench, 0, sizeof(bench));
	sprintf(bench.dir, "folder%d", nr_folders++);
	bench.memory_bytes = 16 << 20;
	bench.log = "";
	box_writer_init(&bench.writer, NULL, 512 << 10, 512, 1);
	box_writer_set_notes(&bench.writer, notes);
	box_writer_add_file(&bench.writer, 3, "/bin/app");
}

static void add_sample(u64 time_us)
{
	box_writer_add(&bench.writer,
		       &(struct made_sample){ .cpu = bench.count % 2,
					      .time_us = time_us,
					      .events = 1000,
					      .user = { IN_OBJECT(3, bench.count) } });
	bench.times_ns[bench.count++] = time_us * 1000;
}

static struct folder *open_folder(const char *boot_id)
{
	struct folder_options options = { bench.dir, boot_id, .quota_bytes = 64 << 20 };
	struct error err;
	struct folder *folder = folder_open(&options, &err);

	assert_non_null(folder);
	return folder;
}

static void take_line(const char *line)
{
	bench.log = test_printf("%s%s\n", bench.log, line);
}

/* Returns the number that the new boot has afterwards, or an error. */
static int store(void)
{
	struct settings settings = { .dir = bench.dir, .memory_bytes = bench.memory_bytes };
	struct reset_marks_config config = {
		.image = &bench.writer.image,
		.read_error = &bench.read_error,
		.info = &(struct fieldprof_box_info){ .kernel_stamp = 1 },
		.folder = open_folder("new"),
		.settings = &settings,
		.cause = bench.cause,
		.log = take_line,
	};
	struct error err;
	int ret;

	box_writer_put_header(&bench.writer, 0);
	ret = reset_marks_store(&config, &err) ?: (int)folder_boot_number(config.folder);
	folder_close(config.folder);
	return ret;
}

struct tally {
	u8 seen[MAX_SAMPLES];
	u32 windows;
	u64 samples;
	u64 count;
	u64 covered_ns;
	u64 start_ns;
	u64 end_ns;
	s64 end_date_ns;
	const char *first; /* these two as from describe_window() */
	const char *last;
	const char *origin; /* of the last, as lines of "KEY=VALUE" */
};

static void tally_window(struct tally *tally, const struct dict *dict, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		u32 number = dict_frame(dict, dict_stack(dict, row->key.stack).frame).offset_low;

		if (window_is_snapshot(window, dict))
			break;
		assert_true(number < bench.count);
		assert_in_range(bench.times_ns[number], window->start_ns,
				window->end_ns + bench.slept_ns - 1);
		tally->seen[number] += row->samples;
	}
	if (!tally->windows++)
		tally->first = describe_window(dict, window);
	tally->samples += window_samples(window, dict);
	vec_for_each(total, &window->totals)
		tally->count += total->count;
	tally->covered_ns += window->end_ns - window->start_ns;
	tally->start_ns = MIN(tally->start_ns, window->start_ns);
	if (window->end_ns < tally->end_ns)
		return;
	tally->end_ns = window->end_ns;
	tally->last = describe_window(dict, window);
	tally->origin = "\n";
	for (u32 list = window->origin; list; list = dict_property(dict, list).next)
		tally->origin = test_printf("%s%s=%s\n", tally->origin,
					    dict_string(dict, dict_property(dict, list).key),
					    dict_string(dict, dict_property(dict, list).value));
}

static const struct tally *tally_with(struct reader_options options)
{
	struct tally *tally = until_test_ends(mem_new(struct tally));
	const char *path = bench.dir;
	struct warnings warnings = {};
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	s64 date_ns;

	dict_init(&dict);
	window_init(&window);
	tally->start_ns = U64_MAX;
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &options, &dict, &warnings, &err);
	assert_non_null(reader);
	while (reader_next(reader, &window, &err) > 0) {
		tally_window(tally, &dict, &window);
		reader_date(reader, &window, &date_ns, &tally->end_date_ns);
	}
	assert_int_equal(warnings.texts.len, 0);
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	return tally;
}

#define tally(...) tally_with((struct reader_options){ __VA_ARGS__ })

static void assert_each_once(const struct tally *tally)
{
	for (u32 i = 0; i < bench.count; i++)
		assert_int_equal(tally->seen[i], 1);
	assert_int_equal(tally->samples, bench.count);
	assert_int_equal(tally->count, bench.count * 1000ULL);
}

/* Stores what the old boot's collector would have, as an ordinary window unless there is a @mark. */
static void store_window(struct folder *folder, struct appender *mark, u64 stream,
			 struct range numbers, u64 start_ns, u64 end_ns)
{
	struct window window;
	struct dict dict;
	u32 cycles, binary;

	dict_init(&dict);
	window_init(&window);
	cycles = dict_add_string(&dict, "cycles");
	binary = dict_add_binary(&dict, "/bin/app", "0303");
	window.id.stream = stream;
	vec_push(&window.id.ranges, numbers);
	vec_push(&window.events, (struct window_event){ .name = cycles, .meaning = cycles });
	window.start_ns = start_ns;
	window.end_ns = end_ns - bench.slept_ns;
	window.origin = dict_add_property(&dict, ID_NONE, "boot", "old");
	if (bench.slept_ns)
		vec_push(&window.counters,
			 (struct window_counter){ dict_add_string(&dict, "board:slept_ns"),
						  bench.slept_ns });
	for (u32 i = 0; i < bench.count; i++) {
		struct row row = { .key.period = 1000, .samples = 1 };

		if (bench.times_ns[i] < start_ns || bench.times_ns[i] >= end_ns)
			continue;
		row.key.stack = dict_add_offset_call(&dict, ID_NONE, binary, i);
		rows_add(&window.rows, &row);
		window_total(&window, 0, WINDOW_ANY_CPU)->count += 1000;
	}
	window_count_recorded(&window);
	if (mark) {
		window.origin = mark_describe(&(struct mark){ "load", MARK_TRIGGER, stream }, &dict,
					      window.origin);
		folder_add_marked(folder, mark, &dict, &window);
	} else {
		folder_add_window(folder, &dict, &window);
	}
	window_free(&window);
	dict_free(&dict);
}

/* A run whose slices are uneven, whose last window may be lost, and which may have a mark. */
static u64 store_run(struct folder *folder, u64 stream, u64 start_ns)
{
	u32 count = 1 + random_below(60), stored = random_below(count + 1);
	u32 first_marked = random_below(count), marked = random_below(2) * random_below(30);
	struct appender *mark = folder_begin_mark(folder, true);
	u64 edges[62] = { start_ns };

	for (u32 i = 0; i < count; i++)
		edges[i + 1] = edges[i] + 50 * NS_PER_MS + random_below(100 * NS_PER_MS);
	for (u32 first = 0, end; first < stored; first = end) {
		end = first + 1 + random_below(stored - first);
		store_window(folder, NULL, stream, (struct range){ first, end - 1 }, edges[first],
			     edges[end]);
	}
	for (u32 i = first_marked; i < MIN(first_marked + marked, count); i++)
		store_window(folder, mark, stream, (struct range){ i, i }, edges[i], edges[i + 1]);
	folder_end_mark(folder, mark);
	return edges[count];
}

TEST(whatever_was_stored_each_sample_counts_once_and_the_mark_has_all)
{
	for (int round = 0; round < 40; round++) {
		u64 time_us = (u64)random_below(3) * US_PER_S, end_ns = 0;
		const struct tally *mark;
		struct folder *folder;

		start(NOTES);
		for (u32 left = 1 + random_below(150); left--;)
			add_sample(time_us += 1 + random_below(120000));
		folder = open_folder("old");
		for (u32 runs = random_below(4); runs--;)
			end_ns = store_run(folder, runs + 1, end_ns + random_below(NS_PER_S));
		folder_close(folder);

		assert_int_equal(store(), 2);
		assert_each_once(tally());
		assert_each_once(tally(.only_marked = true, .overlap = MARKS_JOINED));
		mark = tally(.only_marked = true, .mark = "reset");
		assert_each_once(mark);
		assert_int_equal(mark->covered_ns, mark->end_ns - bench.times_ns[0]);
		assert_contains(mark->origin, test_printf("\nmark_ns=%llu\n", mark->end_ns));
		assert_contains(mark->origin, "\nboot_number=1\n");
		box_writer_free(&bench.writer);
	}
}

TEST(a_sample_at_the_very_end_of_a_stored_window_was_not_in_it)
{
	struct folder *folder;

	start(NOTES);
	for (u64 time_us = US_PER_S - 1; time_us <= US_PER_S + 1; time_us++)
		add_sample(time_us);
	folder = open_folder("old");
	store_window(folder, NULL, 1, (struct range){ 0, 9 }, 0, NS_PER_S);
	folder_close(folder);
	store();
	assert_each_once(tally());
	box_writer_free(&bench.writer);
}

TEST(samples_from_after_a_suspend_are_in_the_window_that_it_cut_short)
{
	struct folder *folder;

	start(NOTES);
	bench.slept_ns = 60 * NS_PER_S;
	add_sample(US_PER_S / 4);
	add_sample(61 * US_PER_S - 1);
	add_sample(61 * US_PER_S);
	folder = open_folder("old");
	store_window(folder, NULL, 1, (struct range){ 0, 9 }, 0, 61 * NS_PER_S);
	folder_close(folder);
	store();
	assert_each_once(tally());
	assert_each_once(tally(.only_marked = true));
	box_writer_free(&bench.writer);
}

TEST(so_they_are_if_only_a_mark_has_stored_it)
{
	for (int goes_on = 0; goes_on < 2; goes_on++) {
		struct appender *mark;
		struct folder *folder;

		start(NOTES);
		add_sample(US_PER_S / 4);
		add_sample(61 * US_PER_S - 1);
		add_sample(61 * US_PER_S);
		add_sample(63 * US_PER_S);
		folder = open_folder("old");
		mark = folder_begin_mark(folder, true);
		bench.slept_ns = 60 * NS_PER_S;
		store_window(folder, mark, 1, (struct range){ 0, 0 }, 0, 61 * NS_PER_S);
		bench.slept_ns = 0;
		if (goes_on)
			store_window(folder, mark, 1, (struct range){ 1, 1 }, 61 * NS_PER_S,
				     62 * NS_PER_S);
		folder_end_mark(folder, mark);
		folder_close(folder);
		store();
		bench.slept_ns = 60 * NS_PER_S;
		assert_each_once(tally());
		box_writer_free(&bench.writer);
	}
}

TEST(a_box_that_is_offered_again_is_not_stored_again)
{
	start(NOTES);
	add_sample(US_PER_S);
	add_sample(2 * US_PER_S);
	bench.cause = "watchdog";
	assert_int_equal(store(), 2);
	bench.cause = NULL;
	assert_int_equal(store(), 2);
	assert_string_equal(
		bench.log,
		"marked 'reset: watchdog' in boot 1, with 2 samples from the black box\n");
	assert_int_equal(folder_count(bench.dir, ".mark"), 1);
	assert_int_equal(tally()->windows, 10);
	box_writer_free(&bench.writer);
}

TEST(nothing_is_stored_or_acknowledged_if_the_box_cannot_be_read_to_its_end)
{
	start(NOTES);
	add_sample(US_PER_S);
	bench.read_error.code = -ENOENT;
	assert_int_equal(store(), -ENOENT);
	assert_int_equal(folder_count(bench.dir, ".mark"), 0);
	box_writer_free(&bench.writer);
}

TEST(the_old_boot_keeps_its_firmware_labels_event_and_date)
{
	struct event event = { (char *)"CPU_CLK", (char *)"cycles", .pmu = "pmu", .core = "e500" };
	const struct tally *all;
	bytes notes = {};
	struct dict dict;
	u32 origin;

	start("");
	dict_init(&dict);
	origin = dict_add_property(&dict, ID_NONE, "firmware", "acme-1");
	origin = dict_add_property(&dict, origin, "boot", "old");
	origin = dict_add_property(&dict, origin, "label:site", "north");
	origin = dict_add_property(&dict, origin, "label:long", test_printf("%1600s", "x"));
	box_notes_write(&notes, &dict, origin, &(event_vec){ &event, 1, 1 }, "abcd");
	memcpy(bench.writer.header.notes, notes.at, notes.len);
	bench.writer.header.notes_bytes = htole16(notes.len);
	bench.writer.header.realtime_us = htole64(1700000000 * US_PER_S);
	add_sample(US_PER_S);
	store();

	all = tally();
	assert_contains(all->origin, "\nboot=old\n");
	assert_contains(all->origin, "\nfirmware=acme-1\n");
	assert_contains(all->origin, "\nlabel:site=north\n");
	assert_contains(all->origin, "\nmark_by=reset\n");
	assert_contains(all->last, "CPU_CLK,cycles,pmu,e500");
	assert_int_equal(all->end_date_ns, 1700000001 * NS_PER_S + 1000);
	vec_free(&notes);
	dict_free(&dict);
	box_writer_free(&bench.writer);
}

TEST(the_event_that_fed_the_box_last_comes_first)
{
	start(NOTES);
	bench.writer.block.event_type = htole32(PERF_TYPE_SOFTWARE);
	add_sample(US_PER_S);
	box_writer_next_feed(&bench.writer);
	bench.writer.block.event_type = htole32(PERF_TYPE_HARDWARE);
	add_sample(2 * US_PER_S);
	store();
	assert_each_once(tally());
	assert_contains(tally()->first,
			"event cycles,cycles,,\nevent cpu-clock,cpu-clock,software,");
	box_writer_free(&bench.writer);
}

TEST(a_boot_without_a_collector_or_a_sample_still_gets_its_mark)
{
	const struct tally *all;

	start("");
	bench.writer.header.started_us = htole64(3 * US_PER_S);
	assert_int_equal(store(), 2);
	all = tally();
	assert_contains(all->origin, "\nboot=01010203-0405-0607-0809-0a0b0c0d0e0f\n");
	assert_contains(all->origin, "\nkernel=6.1.0-old ");
	assert_null(strstr(all->origin, "firmware"));
	assert_int_equal(all->windows, 1);
	assert_int_equal(all->start_ns, 3 * NS_PER_S);
	box_writer_free(&bench.writer);
}

TEST(each_boot_of_a_loop_gets_a_mark_and_only_the_last_the_cause)
{
	struct box_writer later;

	start(NOTES);
	box_writer_init(&later, bench.writer.ram, bench.writer.bytes, 512, 2);
	box_writer_put_header(&later, 3);
	bench.cause = "watchdog";
	assert_int_equal(store(), 3);
	assert_string_equal(
		bench.log,
		"marked 'reset' in boot 1, with 0 samples from the black box\n"
		"marked 'reset: watchdog' in boot 2, with 0 samples from the black box\n");
	box_writer_free(&bench.writer);
}

static const char *text_after_end(u8 end, const char *message)
{
	start(NOTES);
	bench.cause = "watchdog";
	bench.writer.header.end = end;
	memcpy(bench.writer.header.message, message,
	       MIN(strlen(message), sizeof(bench.writer.header.message)));
	store();
	box_writer_free(&bench.writer);
	return tally()->origin;
}

TEST(what_the_kernel_knew_of_the_end_comes_before_the_watchdog)
{
	assert_contains(text_after_end(FIELDPROF_BOX_END_FORCED, ""), "\nmark=reset\n");
	assert_contains(text_after_end(FIELDPROF_BOX_END_PANIC, ""), "\nmark=reset: panic\n");
	assert_contains(text_after_end(FIELDPROF_BOX_END_PANIC, "one\n\033two %s\n"),
			"\nmark=reset: panic: one  two %s\n");
	assert_contains(text_after_end(FIELDPROF_BOX_END_PANIC, test_printf("%0300d", 0)),
			test_printf("\nmark=reset: panic: %0186d\n", 0));
}

TEST(the_stack_of_a_panic_is_no_sample)
{
	const struct tally *threads;

	start(NOTES);
	box_writer_add_symbol(&bench.writer, 0, 0, 16, "panic");
	box_writer_add_symbol(&bench.writer, 0, 16, 16, "crash");
	add_sample(US_PER_S);
	box_writer_add(&bench.writer,
		       &(struct made_sample){ .time_us = US_PER_S + 10,
					      .events = 1000,
					      .context = FIELDPROF_CONTEXT_KERNEL,
					      .is_panic = true,
					      .tid = 9,
					      .kernel = { IN_KERNEL(4), IN_KERNEL(24) },
					      .user = { IN_OBJECT(3, 0x40) } });
	store();
	assert_each_once(tally());
	assert_each_once(tally(.only_marked = true));
	assert_contains(tally()->origin, "\nnote=the kernel panicked in thread9: panic < crash\n");
	threads = tally(.only_marked = true, .snapshots = SNAPSHOTS_ONLY);
	assert_int_equal(threads->windows, 1);
	assert_contains(threads->last,
			"/bin/app<0303>+0x40;[kernel]@schedule`crash;[kernel]@schedule`panic 1");
	box_writer_free(&bench.writer);
}

TEST(damage_is_counted_in_a_note)
{
	start(NOTES);
	for (u32 i = 1; i <= 300; i++)
		add_sample(i * 1000ULL);
	bench.writer.ram[le32toh(bench.writer.header.blocks.offset) + 3 * 512 + 200] ^= 4;
	store();
	assert_contains(tally()->origin, "1 of its blocks was torn or damaged\n");
	box_writer_free(&bench.writer);
}

TEST(a_quiet_month_takes_few_slices_and_ends_in_fine_ones)
{
	const struct tally *all;

	start(NOTES);
	for (u32 hour = 0; hour <= 30 * 24; hour++)
		add_sample(3600 * US_PER_S * hour);
	store();
	all = tally();
	assert_each_once(all);
	assert_in_range(all->windows, 5 * BOX_SLICES_OF_A_LENGTH, 6 * BOX_SLICES_OF_A_LENGTH);
	assert_contains(all->last, test_printf("%llu", all->end_ns - 100 * NS_PER_MS));
	box_writer_free(&bench.writer);
}

TEST(a_box_that_is_too_large_for_the_memory_keeps_its_end)
{
	const struct tally *all;

	start(NOTES);
	for (u32 i = 1; i <= MAX_SAMPLES; i++)
		add_sample(i * 2500ULL);
	bench.memory_bytes = 6 << 20;
	store();
	all = tally();
	assert_in_range(all->samples, 1000, MAX_SAMPLES / 2);
	for (u32 i = 0; i < bench.count; i++)
		assert_int_equal(all->seen[i], bench.times_ns[i] >= all->start_ns);
	assert_contains(all->origin, "older samples were left out");
	box_writer_free(&bench.writer);
}
