// SPDX-License-Identifier: GPL-2.0
/*
 * stage_folder FOLDER [BOARD]: fills a collector's folder from a script on standard input. Times are
 * seconds since boot, and each second has ten samples.
 *
 *	boot ID DATE		DATE is that of its beginning, in seconds since 1970
 *	run START [CAUSE]	a collector starts, with windows of 10 s
 *	until END FUNCTION	it stores windows up to END
 *	mark TIME FROM TO BY FUNCTION TEXT	BY is manual, trigger or reset
 *	held_back COUNT		in the next window
 *	stop, kill
 */
#include <stdio.h>

#include "base/hash.h"
#include "base/units.h"
#include "folder/run_file.h"
#include "format/incidents.h"

#define WINDOW_S 10
#define SAMPLES_PER_S 10

static struct folder_options options;
static const char *board = "pump-7";
static struct folder *folder;
static struct dict dict;
static struct run_entry run;
static u64 stream, now_s, held_back;

static u32 add_number(u32 origin, const char *key, u64 number)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", number);
	return dict_add_property(&dict, origin, key, text);
}

static void fill(struct window *window, u64 from_s, u64 to_s, const char *function)
{
	u64 first_s = run.start_ns / NS_PER_S;
	u32 cycles = dict_add_string(&dict, "cycles");
	struct row row = { .key = { .period = 1, .task = dict_add_task(&dict, "app", "app", 0, 0) },
			   .samples = (to_s - from_s) * SAMPLES_PER_S };

	window_init(window);
	window->id.stream = stream;
	vec_push(&window->id.ranges, (struct range){ from_s - first_s, to_s - first_s - 1 });
	window->start_ns = from_s * NS_PER_S;
	window->end_ns = to_s * NS_PER_S;
	window->keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS;
	window->origin = dict_add_property(&dict, ID_NONE, "boot", dict_string(&dict, run.boot));
	window->origin = dict_add_property(&dict, window->origin, "board", board);
	window->origin = add_number(window->origin, "boot_number", run.boot_number);
	vec_push(&window->events, (struct window_event){ cycles, cycles, 0, 0 });
	row.key.stack = dict_add_stack(&dict, ID_NONE, dict_add_named_frame(&dict, 0, "main"));
	row.key.stack =
		dict_add_stack(&dict, row.key.stack, dict_add_named_frame(&dict, 0, function));
	rows_add(&window->rows, &row);
	window_count_recorded(window);
}

static void start(u64 start_s, const char *cause)
{
	struct run_entry last;
	struct error err;

	options.boot_id = dict_string(&dict, run.boot);
	folder = folder_open(&options, &err);
	if (!folder)
		abort();
	now_s = start_s;
	stream = hash_unique();
	run.id = hash_unique();
	run.state = RUN_OPEN;
	run.start_ns = start_s * NS_PER_S;
	run.unsynced_ns = (WINDOW_S + 1) * NS_PER_S;
	run.board = dict_add_string(&dict, board);
	if (folder_find_open_run(folder, &dict, &last)) {
		last.cause = dict_add_string(&dict, cause);
		folder_add_cut_off(folder, &dict, &last, &run);
	}
	run.boot_number = folder_boot_number(folder);
	folder_write_run(folder, &dict, &run);
	folder_add_anchor(folder, &dict, &(struct anchor){ run.boot, 0, (s64)run.boot_date_ns });
}

static void add_windows(u64 end_s, const char *function)
{
	while (now_s < end_s) {
		struct window window;

		fill(&window, now_s, MIN(now_s + WINDOW_S, end_s), function);
		if (held_back)
			vec_push(&window.counters,
				 (struct window_counter){ dict_add_string(&dict, HELD_BACK_COUNTER),
							  held_back });
		held_back = 0;
		folder_add_window(folder, &dict, &window);
		now_s = window.end_ns / NS_PER_S;
		window_free(&window);
	}
}

static bool add_mark(const char *line)
{
	char by[16], function[64], text[256];
	u64 time_s, from_s, to_s;
	struct appender *mark;

	/* NOLINTNEXTLINE(cert-err34-c) */
	if (sscanf(line, "mark %llu %llu %llu %15s %63s %255[^\n]", &time_s, &from_s, &to_s, by,
		   function, text) != 6)
		return false;
	mark = folder_begin_mark(folder, !strcmp(by, "trigger"));
	for (; from_s < to_s; from_s++) {
		struct window slice;

		fill(&slice, from_s, from_s + 1, function);
		if (strcmp(by, "manual") != 0)
			slice.origin = dict_add_property(&dict, slice.origin, "mark_by", by);
		slice.origin = add_number(slice.origin, "mark_ns", time_s * NS_PER_S);
		slice.origin = dict_add_property(&dict, slice.origin, "mark", text);
		folder_add_marked(folder, mark, &dict, &slice);
		window_free(&slice);
	}
	folder_end_mark(folder, mark);
	return true;
}

static void end(bool cleanly)
{
	run.state = RUN_ENDED;
	if (cleanly)
		folder_write_run(folder, &dict, &run);
	folder_close(folder);
}

static bool obey(const char *line)
{
	char verb[16] = "", first[64] = "", second[64] = "";
	u64 number;

	sscanf(line, "%15s %63s %63s", verb, first, second);
	if (!strcmp(verb, "boot") && parse_u64(second, &number)) {
		run.boot = dict_add_string(&dict, first);
		run.boot_date_ns = number * NS_PER_S;
	} else if (!strcmp(verb, "run") && parse_u64(first, &number)) {
		start(number, second);
	} else if (!strcmp(verb, "until") && parse_u64(first, &number)) {
		add_windows(number, second);
	} else if (!strcmp(verb, "stop") || !strcmp(verb, "kill")) {
		end(*verb == 's');
	} else {
		return strcmp(verb, "held_back") ? add_mark(line) : parse_u64(first, &held_back);
	}
	return true;
}

int main(int argc, char **argv)
{
	char line[512];

	if (argc < 2)
		return 2;
	options.path = argv[1];
	board = argv[2] ?: board;
	dict_init(&dict);
	while (fgets(line, sizeof(line), stdin)) {
		if (!obey(line)) {
			fprintf(stderr, "stage_folder: cannot read: %s", line);
			return 2;
		}
	}
	dict_free(&dict);
	return 0;
}
