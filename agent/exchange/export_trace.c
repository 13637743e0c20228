// SPDX-License-Identifier: GPL-2.0
/* export --format trace: lanes of threads, CPUs and marks, for Perfetto and speedscope. */
#include "base/text.h"
#include "exchange/export.h"
#include "exchange/thread_lanes.h"
#include "profile/trace.h"

/* Readers take IDs of 31 bits. */
#define MAX_SCENES (INT32_MAX / LANE_IDS)
/* Readers hold microseconds in doubles, which lose nanoseconds after some weeks. */
#define MAX_SCENE_NS (14 * (u64)NS_PER_DAY)
#define MAX_CLOCK_SLICES 3600 /* for one window */
#define STRAYS_WORTH_A_WORD 0.05

/* Windows of one run or one mark that follow each other. Each scene has lanes of its own. */
struct scene {
	u64 stream;
	u32 boot;
	u32 mark;
	u32 mark_time;
	u64 start_ns;
	u64 end_ns;
};

struct trace_export {
	struct scene scene;
	u32 nr_scenes; /* so far in this pass */
	bool has_several;
	struct trace_json json;
	struct locations locations;
	struct sample_tally tally;

	/* Of the scene that is being written. */
	struct thread_lanes *lanes;
	char *suffix;
	struct lane clock;
	struct lane marks;
};

/* Returns whether @window begins a new scene. */
static bool follow_scene(struct trace_export *trace, const struct dict *dict,
			 const struct window *window)
{
	struct scene *last = &trace->scene;
	struct scene scene = { window->id.stream,
			       boot_id_of(dict, window),
			       dict_find_property(dict, window->origin, "mark"),
			       dict_find_property(dict, window->origin, "mark_ns"),
			       window->start_ns,
			       window->end_ns };

	if (trace->nr_scenes && scene.stream == last->stream && scene.boot == last->boot &&
	    scene.mark == last->mark && scene.mark_time == last->mark_time &&
	    scene.start_ns >= last->end_ns && scene.end_ns - last->start_ns < MAX_SCENE_NS) {
		last->end_ns = scene.end_ns;
		return false;
	}
	*last = scene;
	trace->nr_scenes++;
	return true;
}

static u32 count_scene(void *trace, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	follow_scene(trace, dict, window);
	return ID_NONE;
}

static void configure_trace(struct export *export, struct stack_sums_config *config)
{
	export->trace = mem_new(struct trace_export);
	config->keys = &export->keys;
	config->callers = false;
	config->timed_keys = &export->keys;
	config->tag_window = count_scene;
	config->tag_context = export->trace;
}

static int prepare_trace(struct export *export, struct error *err)
{
	const struct stack_sums_config *config = &export->sums->config;
	struct trace_export *trace = export->trace;

	if (trace->nr_scenes > MAX_SCENES) {
		error_describe(err, -E2BIG, "a trace has room for %d runs or marks, not for %u",
			       MAX_SCENES, trace->nr_scenes);
		return error_advise(err, "Select some with --where, --since or --until.");
	}
	trace->has_several = trace->nr_scenes > 1;
	trace->nr_scenes = 0;
	locations_init(&trace->locations, config->dict, config->symbolizer,
		       (struct location_detail){ .symbol = true, .inlined = export->inlined });
	return 0;
}

/* The date of a time of @window, or else its time since boot. */
static u64 clock_at(const struct window *window, const struct dates *dates, u64 ns)
{
	return dates->known ? (u64)dates->start_ns + (ns - window->start_ns) : ns;
}

static const char *format_clock(const struct dates *dates, u64 ns, char buffer[DATE_TEXT_BYTES])
{
	return dates->known ? format_date((s64)ns, buffer) : format_uptime(ns, 0, buffer);
}

static char *describe_scene(const struct trace_export *trace, const struct dict *dict,
			    const struct window *window, const struct dates *dates)
{
	u32 board = identity_of(dict, window, "board");
	char time[DATE_TEXT_BYTES], *text = mem_strdup("");

	if (!trace->has_several)
		return text;
	text_append(&text, " [%s%s", dict_string(dict, board), board ? ", " : "");
	if (boot_number_of(dict, window))
		text_append(&text, "boot %llu, ", boot_number_of(dict, window));
	if (trace->scene.mark)
		text_append(&text, "%s, ", dict_string(dict, trace->scene.mark));
	text_append(&text, "%s]",
		    format_clock(dates, clock_at(window, dates, window->start_ns), time));
	return text;
}

static void begin_scene(struct export *export, const struct window *window,
			const struct dates *dates)
{
	const struct stack_sums *sums = export->sums;
	struct trace_export *trace = export->trace;
	u32 id_base = (trace->nr_scenes - 1) * LANE_IDS, pid = id_base + LANE_ID_BOARD;
	struct thread_lanes_config config = { &trace->json, &trace->locations,
					      sums->config.selection, .id_base = id_base };

	if (export->event < sums->summary.events.len)
		config.event = sums->summary.events.at[export->event].event.meaning;
	/* From a whole second, so that fractions read as on the board's clock. It may wrap. */
	trace->json.origin_ns =
		window->start_ns - clock_at(window, dates, window->start_ns) % NS_PER_S;
	config.suffix = trace->suffix = describe_scene(trace, sums->config.dict, window, dates);
	trace->lanes = thread_lanes_new(&config);
	trace->clock = (struct lane){ .pid = pid, .tid = pid + 1 };
	trace->marks = (struct lane){ .pid = pid, .tid = pid + 2 };
}

static void end_scene(struct trace_export *trace)
{
	char *name;

	if (!trace->lanes)
		return;
	thread_lanes_finish(trace->lanes);
	trace->lanes = NULL;
	lane_finish(&trace->json, &trace->clock, "clock");
	lane_finish(&trace->json, &trace->marks, "marks");
	name = mem_printf("Board%s", trace->suffix);
	trace_json_name_process(&trace->json, trace->clock.pid, name);
	free(name);
	free(trace->suffix);
}

/* Viewers know no dates, so each second is a slice that is named for it. */
static void show_clock(struct trace_export *trace, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	u64 ns = window->start_ns;

	for (u32 i = 0; ns < window->end_ns && i < MAX_CLOCK_SLICES; i++) {
		u64 clock_ns = clock_at(window, dates, ns);
		u64 end_ns = MIN(ns + NS_PER_S - clock_ns % NS_PER_S, window->end_ns);
		char time[DATE_TEXT_BYTES];

		lane_show(&trace->json, &trace->clock, ns, end_ns,
			  &(struct slice){ .name = dict_add_string(
						   dict, format_clock(dates, clock_ns, time)) },
			  1, false);
		ns = end_ns;
	}
}

/* speedscope shows no instants, so the time around a mark is a slice too. */
static void show_mark(struct trace_export *trace, const struct dict *dict,
		      const struct window *window)
{
	const struct scene *scene = &trace->scene;
	u64 ns;

	if (!scene->mark)
		return;
	lane_show(&trace->json, &trace->marks, window->start_ns, window->end_ns,
		  &(struct slice){ .name = scene->mark }, 1, false);
	if (parse_u64(dict_string(dict, scene->mark_time), &ns) && ns >= window->start_ns &&
	    ns < window->end_ns)
		trace_json_instant(&trace->json, &trace->marks, scene->mark, ns);
}

static void stream_trace(struct export *export, const struct window *window,
			 const struct dates *dates, FILE *out)
{
	const struct stack_sums_config *config = &export->sums->config;
	struct trace_export *trace = export->trace;

	if (!trace->nr_scenes)
		trace_json_begin(&trace->json, config->dict, out);
	if (follow_scene(trace, config->dict, window)) {
		end_scene(trace);
		begin_scene(export, window, dates);
	}
	if (window->trace->dropped)
		warn(config->warnings,
		     "the lanes have gaps, because a window's trace ran out of room; "
		     "a shorter 'record --window' avoids that");
	show_clock(trace, config->dict, window, dates);
	show_mark(trace, config->dict, window);
	thread_lanes_add(trace->lanes, window, &trace->tally);
}

static void print_trace(const struct export *export, FILE *out)
{
	struct trace_export *trace = export->trace;
	const struct sample_tally *tally = &trace->tally;

	end_scene(trace);
	trace_json_end(&trace->json);
	if ((double)tally->strays > STRAYS_WORTH_A_WORD * (double)tally->all)
		warn(export->sums->config.warnings,
		     "left out %llu of %llu samples, because no switch to their thread was recorded",
		     tally->strays, tally->all);
}

static void free_trace(struct export *export)
{
	if (!export->trace)
		return;
	trace_json_free(&export->trace->json);
	locations_free(&export->trace->locations);
	free(export->trace);
}

const struct export_format export_trace = {
	.configure = configure_trace,
	.prepare = prepare_trace,
	.stream = stream_trace,
	.print = print_trace,
	.free = free_trace,
};
