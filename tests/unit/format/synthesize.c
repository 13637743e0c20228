// SPDX-License-Identifier: GPL-2.0
/*
 * synthesize FILE [KEY=VALUE...] <FOLDED: writes what a collector might have recorded, by drawing
 * samples at random from lines of "dso`outer;dso`inner WEIGHT".
 *
 * The keys are "task" and those of settings[]. Any other, such as board or label:site, is a
 * property.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/search.h"
#include "base/text.h"
#include "base/units.h"
#include "format/writer.h"

#define PERIOD 1000000
#define REBOOT_GAP_S 7200

static u64 seed = 1, windows = 1, seconds = 60, samples = 1000, packets, boot_windows, lost_at;
static u64 running_percent = 100;
static u64 start_s = 1772323200; /* 2026-03-01 */
static u64 rare_percent, with_instructions, milliseconds;

static const char *task_name = "app";

static const struct {
	const char *key;
	u64 *value;
} settings[] = {
	{ "seed", &seed },
	{ "windows", &windows },
	{ "seconds", &seconds }, /* this and the next two are for each window */
	{ "samples", &samples },
	{ "packets", &packets },
	{ "milliseconds", &milliseconds }, /* the length of a window, in place of its seconds */
	{ "running", &running_percent }, /* of the time, as if the events shared a counter */
	{ "start", &start_s },
	{ "reboot", &boot_windows }, /* after so many windows, with a gap */
	{ "lost", &lost_at }, /* this window, from 1, loses 7 samples */
	{ "rare", &rare_percent }, /* of the samples get further callees, drawn from very many */
	{ "instructions", &with_instructions }, /* a second event: N for each cycle of line N */
};

struct line {
	u32 stack;
	u64 weight_so_far;
};

static VEC(struct line) lines;
static struct dict dict;
static struct window window;

/* A disk would take milliseconds for each window. */
int fdatasync(int fildes)
{
	return 0;
}

/* SplitMix64. */
static u64 draw(u64 limit)
{
	u64 bits = seed += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return (bits ^ bits >> 31) % limit;
}

static u32 call(u32 caller, const char *dso, const char *name)
{
	static const struct frame other = { .kind = FRAME_OTHER };

	if (!strcmp(name, OTHER_NAME))
		return dict_add_stack(&dict, caller,
				      id_table_add(&dict.tables[DICT_FRAME], &other));
	return dict_add_stack(&dict, caller,
			      dict_add_named_frame(&dict, dict_add_binary(&dict, dso, ""), name));
}

static void read_lines(void)
{
	char text[4096];

	while (fgets(text, sizeof(text), stdin) && strchr(text, ' ')) {
		char *rest = text, *space = strrchr(text, ' ');
		struct line line = { .weight_so_far = strtoull(space, NULL, 10) };

		for (*space = '\0'; rest;) {
			char *name = strsep(&rest, ";");
			const char *dso = strchr(name, '`') ? strsep(&name, "`") : "app";

			line.stack = call(line.stack, dso, name);
		}
		line.weight_so_far += lines.len ? vec_last(&lines)->weight_so_far : 0;
		vec_push(&lines, line);
	}
}

static size_t draw_line(void)
{
	u64 point = draw(vec_last(&lines)->weight_so_far);

	return vec_count_up_to(&lines, weight_so_far, point);
}

static void add_samples(u32 task)
{
	for (u64 i = 0; i < samples; i++) {
		size_t number = draw_line();
		struct row row = { { .period = PERIOD, .task = task }, .samples = 1 };
		bool rare = draw(100) < rare_percent;
		char name[32];

		row.key.stack = lines.at[number].stack;
		for (; rare; rare = draw(3)) {
			snprintf(name, sizeof(name), "helper_%llu", draw(1 + draw(1 + draw(5000))));
			row.key.stack = call(row.key.stack, "libhelp.so.1", name);
		}
		rows_add(&window.rows, &row);
		row.key.event = 1;
		row.samples = number + 1;
		if (with_instructions)
			rows_add(&window.rows, &row);
	}
}

static void add_counter(const char *name, u64 growth)
{
	vec_push(&window.counters, (struct window_counter){ dict_add_string(&dict, name), growth });
}

static void add_event(const char *name)
{
	u32 id = dict_add_string(&dict, name);

	vec_push(&window.events, (struct window_event){ .name = id, .meaning = id });
}

/* The board is busier, and warmer, by day. */
static void add_sums(u64 number, u64 date_s)
{
	u64 heat = MIN(date_s / 3600 % 24, 24 - date_s / 3600 % 24);

	window_count_recorded(&window);
	vec_for_each(total, &window.totals) {
		total->count = total->recorded * PERIOD;
		total->enabled_ns = seconds * NS_PER_S;
		total->running_ns = total->enabled_ns / 100 * running_percent;
	}
	window_total(&window, 0, WINDOW_ANY_CPU)->lost = number + 1 == lost_at ? 7 : 0;
	add_counter("board:cpu_busy_ns", seconds * (20 + 5 * heat + draw(8)));
	add_counter("board:cpu_total_ns", seconds * 100);
	add_counter("board:khz_sum", heat > 4 ? 1200000 : 800000);
	add_counter("board:khz_n", 1);
	add_counter("board:millikelvin_sum", 313150 + 2000 * heat + draw(1500));
	add_counter("board:millikelvin_n", 1);
	if (packets)
		add_counter("packets", packets);
}

static int write_windows(struct writer *writer, u32 origin, struct error *err)
{
	u64 date_s = start_s;
	char text[32];
	int ret = 0;

	for (u64 number = 0; !ret && number < windows; number++, date_s += seconds) {
		if (!number || (boot_windows && number % boot_windows == 0)) {
			date_s += number ? REBOOT_GAP_S : 0;
			snprintf(text, sizeof(text), "%llx-%llu", window.id.stream, number);
			window.origin = dict_add_property(&dict, origin, "boot", text);
			window.end_ns = 0;
			ret = writer_add_anchor(writer,
						&(struct anchor){ dict_add_string(&dict, text), 0,
								  (s64)(date_s * NS_PER_S) },
						err);
		}
		window.start_ns = window.end_ns;
		window.end_ns += milliseconds * NS_PER_MS ?: seconds * NS_PER_S;
		add_samples(dict_add_task(&dict, task_name, task_name, 0, 0));
		add_sums(number, date_s);
		ret = ret ?: writer_add_window(writer, &window, err);
		window_advance(&window);
	}
	return ret;
}

static u32 take_setting(u32 origin, char *value)
{
	const char *key = strsep(&value, "=");

	if (!strcmp(key, "task")) {
		task_name = value ?: "";
		return origin;
	}
	array_for_each(setting, settings)
		if (!strcmp(key, setting->key) && parse_u64(value ?: "", setting->value))
			return origin;
	return dict_add_property(&dict, origin, key, value ?: "");
}

int main(int argc, char **argv)
{
	struct writer *writer = NULL;
	struct output *output;
	struct error err;
	u32 origin = ID_NONE;
	bool failed;

	dict_init(&dict);
	for (int i = 2; i < argc; i++)
		origin = take_setting(origin, argv[i]);
	read_lines();
	if (argc < 2 || !lines.len)
		return 2;
	window_init(&window);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	add_event("cycles");
	if (with_instructions)
		add_event("instructions");

	output = output_open(argv[1], &err);
	if (output)
		writer = writer_new(output, &dict, &err);
	failed = !writer || output_commit(output, &err) || write_windows(writer, origin, &err);
	if (failed)
		fprintf(stderr, "%s\n", err.cause);
	writer_free(writer);
	output_close(output);
	return failed;
}
