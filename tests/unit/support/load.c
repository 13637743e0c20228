// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/reader.h"
#include "folder/retention.h"
#include "support/load.h"
#include "support/test.h"

#define MINUTE_NS (60 * NS_PER_S)
#define FIRST_DATE_NS (20000 * NS_PER_DAY)
#define DICT_MINUTES 17 /* for which one dictionary is kept */

void load_init(struct load *load, const char *path, u64 quota_bytes)
{
	*load = (struct load){
		.options = { .path = path, .quota_bytes = quota_bytes },
		.firmware = "one",
		.rows = 40,
	};
}

static const char *boot_id(const struct load *load)
{
	static char text[32];

	snprintf(text, sizeof(text), "boot-%u", load->boots);
	return text;
}

static u64 boottime_ns(const struct load *load)
{
	return (load->minute - load->boot_minute) * MINUTE_NS;
}

static void add_anchor(struct load *load, u64 realtime_ns)
{
	struct anchor anchor = { dict_add_string(&load->dict, boot_id(load)), boottime_ns(load),
				 (s64)realtime_ns };

	folder_add_anchor(load->folder, &load->dict, &anchor);
}

void load_boot(struct load *load)
{
	struct error err;

	load->boots++;
	load->boot_minute = load->minute;
	load->options.boot_id = boot_id(load);
	load->folder = folder_open(&load->options, &err);
	assert_non_null(load->folder);
	dict_init(&load->dict);
	window_init(&load->window);
	window_start_stream(&load->window);
	add_anchor(load, 0);
}

void load_set_clock(struct load *load)
{
	add_anchor(load, FIRST_DATE_NS + load->minute * MINUTE_NS);
}

void load_stop(struct load *load)
{
	folder_close(load->folder);
	window_free(&load->window);
	dict_free(&load->dict);
}

static void begin_window(struct load *load, u32 first_slice, u32 slices)
{
	u64 number = (u64)(load->minute - load->boot_minute) * LOAD_SLICES + first_slice;
	struct window *window = &load->window;
	struct dict *dict = &load->dict;
	u32 cycles = dict_add_string(dict, "cycles");

	window_advance(window);
	window->id.ranges.at[0] = (struct range){ number, number + slices - 1 };
	window->start_ns = number * (MINUTE_NS / LOAD_SLICES);
	window->end_ns = window->start_ns + slices * (MINUTE_NS / LOAD_SLICES);
	window->keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	window->origin = dict_add_property(dict, ID_NONE, "boot", boot_id(load));
	window->origin = dict_add_property(dict, window->origin, "firmware", load->firmware);
	window->events.len = 0;
	vec_push(&window->events, (struct window_event){ cycles, cycles, 0, 0 });
}

/* A few stacks are hot, and there is no end to the rare ones. */
static struct row *draw_row(struct load *load, u64 period)
{
	static const char *const tasks[] = { "app", "sh", "netd" };
	struct dict *dict = &load->dict;
	u32 binary = dict_add_binary(dict, "/bin/app", "00ff"), path = random_wide() >> 40;
	const char *task = tasks[path % ARRAY_SIZE(tasks)];
	struct row_key key = { .period = period, .task = dict_add_task(dict, task, task, 0, 0) };

	for (u32 depth = 0; depth < 3 || path; depth++, path >>= 6)
		key.stack = dict_add_stack(dict, key.stack,
					   dict_add_offset_frame(dict, binary,
								 depth << 12 | path % 64));
	return id_table_entry(&load->window.rows, &key);
}

static u32 function_of(const struct dict *dict, u32 frame)
{
	u32 offset = dict_frame(dict, frame).offset_low;

	return (offset >> 12) * 64 + offset % 64;
}

static void add_functions(struct day_functions *functions, const struct dict *dict,
			  const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		if (!row->key.estimated)
			functions->counts[function_of(dict,
						      dict_stack(dict, row->key.stack).frame)] +=
				row_count(row).low;
	}
	for (u32 i = 0; i < window->leaves.len; i++) {
		const struct row *leaf = rows_at(&window->leaves, i);

		functions->counts[function_of(dict, leaf->key.frame)] += row_count(leaf).low;
	}
}

static void run_minute(struct load *load)
{
	struct day_book *book = &load->days[load->minute / LOAD_DAY_MINUTES];
	u64 period = 10000000 << load->minute % 3, busy_ns = random_below(U32_MAX);
	struct window *window = &load->window;
	u32 lost = random_below(3);

	if (load->minute % DICT_MINUTES == 0) {
		dict_free(&load->dict);
		dict_init(&load->dict);
	}
	begin_window(load, 0, LOAD_SLICES);
	for (u32 i = 0; i < load->rows; i++) {
		u32 samples = 1 + random_below(3);

		draw_row(load, period)->samples += samples;
		book->samples += samples;
		book->count += samples * period;
	}
	window_count_recorded(window);
	window_total(window, 0, WINDOW_ANY_CPU)->lost = lost;
	vec_push(&window->counters,
		 (struct window_counter){ dict_add_string(&load->dict, "cpu_busy_ns"), busy_ns });
	book->lost += lost;
	book->busy_ns += busy_ns;
	book->slices += LOAD_SLICES;
	add_functions(&load->functions[load->minute / LOAD_DAY_MINUTES], &load->dict, window);

	folder_add_window(load->folder, &load->dict, window);
	load->minute++;
	while (folder_tidy(load->folder))
		;
}

void load_run(struct load *load, u32 minutes)
{
	while (minutes--)
		run_minute(load);
}

void load_mark(struct load *load, const char *text, u32 slices)
{
	struct window *window = &load->window;
	struct appender *mark = folder_begin_mark(load->folder, load->marks_are_automatic);

	for (u32 slice = 0; slice < slices; slice++) {
		begin_window(load, slice, 1);
		window->origin = dict_add_property(&load->dict, window->origin, "mark", text);
		draw_row(load, 1)->samples = 1;
		window_count_recorded(window);
		folder_add_marked(load->folder, mark, &load->dict, window);
	}
	folder_end_mark(load->folder, mark);
}

static u64 counter(const struct dict *dict, const struct window *window, const char *name)
{
	vec_for_each(item, &window->counters)
		if (!strcmp(dict_string(dict, item->name), name))
			return item->growth;
	return 0;
}

static void enter(struct day_book *book, const struct dict *dict, const struct window *window)
{
	u64 samples = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		samples += window_row(window, i)->samples;
		book->count += row_count(window_row(window, i)).low;
	}
	assert_int_equal(window->totals.len, 1);
	assert_int_equal(window->totals.at[0].recorded, samples);
	book->samples += samples;
	book->lost += window->totals.at[0].lost;
	book->busy_ns += counter(dict, window, "cpu_busy_ns");
	vec_for_each(range, &window->id.ranges)
		book->slices += range->last - range->first + 1;
}

static void count_rows(struct holdings *held, const struct dict *dict, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		struct stack stack = dict_stack(dict, row->key.stack);

		while (stack.caller)
			stack = dict_stack(dict, stack.caller);
		if (row->key.estimated)
			held->thinned_samples += row->samples;
		if (dict_frame(dict, stack.frame).kind == FRAME_DAMAGED)
			held->damaged_samples += row->samples;
	}
}

static void hold(struct holdings *held, const struct reader *reader, const struct dict *dict,
		 const struct window *window)
{
	s64 start_ns, end_ns;

	if (dict_find_property(dict, window->origin, "mark") >= ID_FIRST_FREE) {
		held->marked_windows++;
		return;
	}
	held->windows++;
	held->dropped_windows += counter(dict, window, "dropped_windows");
	held->dropped_samples += counter(dict, window, "dropped_samples");
	count_rows(held, dict, window);
	enter(&held->all, dict, window);
	if (reader_date(reader, window, &start_ns, &end_ns) && start_ns >= (s64)FIRST_DATE_NS) {
		u64 day = (start_ns - FIRST_DATE_NS) / NS_PER_DAY;

		assert_true(day < LOAD_MAX_DAYS);
		enter(&held->days[day], dict, window);
		add_functions(&held->functions[day], dict, window);
		held->minutes[day] += end_ns - start_ns == MINUTE_NS;
	}
}

const struct holdings *load_read(const char *path)
{
	static struct holdings held;
	name_vec paths = { .at = &path, .len = 1 };
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	int ret;

	held = (struct holdings){};
	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&paths, &(struct reader_options){}, &dict, NULL, &err);
	assert_non_null(reader);
	while ((ret = reader_next(reader, &window, &err)) > 0)
		hold(&held, reader, &dict, &window);
	assert_int_equal(ret, 0);
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	return &held;
}

const struct holdings *load_check(const struct load *load, const char *path)
{
	const struct holdings *held = load_read(path);

	for (u32 day = 0; day < LOAD_MAX_DAYS; day++) {
		assert_int_equal(held->days[day].slices, load->days[day].slices);
		assert_memory_equal(&held->days[day], &load->days[day], sizeof(struct day_book));
		for (u32 i = 0; i < LOAD_FUNCTIONS; i++) {
			u64 count = load->functions[day].counts[i],
			    point = load->days[day].count / 100;

			assert_in_range(held->functions[day].counts[i], count - MIN(count, point),
					count + point);
		}
	}
	assert_int_equal(held->all.slices, (u64)load->minute * LOAD_SLICES);
	assert_int_equal(held->marked_windows + held->damaged_samples, 0);
	return held;
}

u64 folder_disk_bytes(const char *path)
{
	DIR *dir = opendir(path);
	struct stat status;
	u64 total = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (strcmp(entry->d_name, "..") != 0 &&
		    !fstatat(dirfd(dir), entry->d_name, &status, 0))
			total += MAX(status.st_blocks * 512, status.st_size);
	assert_true(dir && !closedir(dir));
	return total;
}

u32 folder_count(const char *path, const char *ending)
{
	string_vec names = {};
	u32 count = 0;

	assert_true(file_list(path, &names));
	vec_for_each(name, &names)
		count += strlen(*name) >= strlen(ending) &&
			 !strcmp(*name + strlen(*name) - strlen(ending), ending);
	string_vec_free(&names);
	return count;
}

static void copy_file(int from_dir, int to_dir, const char *name)
{
	struct stat source, copy = { .st_size = -1 };
	int from, to;
	void *data;

	assert_int_equal(fstatat(from_dir, name, &source, 0), 0);
	fstatat(to_dir, name, &copy, 0);
	if (!S_ISREG(source.st_mode) || source.st_size == copy.st_size)
		return;
	from = openat(from_dir, name, O_RDONLY);
	to = openat(to_dir, name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	data = mem_zalloc(source.st_size + 1, 1);
	assert_true(file_read_at(from, data, source.st_size, 0));
	assert_true(file_write(to, data, source.st_size));
	free(data);
	close(to);
	close(from);
}

void folder_copy(const char *from, const char *to)
{
	DIR *dir = opendir(from);
	int to_dir;

	mkdir(to, 0700);
	to_dir = open(to, O_RDONLY | O_DIRECTORY);
	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		copy_file(dirfd(dir), to_dir, entry->d_name);
	close(to_dir);
	assert_true(dir && !closedir(dir));
}
