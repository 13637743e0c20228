// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "collect/marker.h"
#include "collect/trigger_state.h"
#include "collect/triggers.h"

#define HOUR_NS (3600 * NS_PER_S)
/* Memory has run out below a part of the whole, or this much if that is less. */
#define LOW_MEMORY_PARTS 20
#define LOW_MEMORY_KIB (64 << 10)
/* Intervals are not all equally long, and "for 3s" means three of them. */
#define FOR_SLACK_NS (50 * NS_PER_MS)

/* Of the default triggers. One mark serves for a trouble and its lesser symptoms. */
enum gravity {
	GRAVITY_RISE,
	GRAVITY_MEMORY,
	GRAVITY_STARVED,
	GRAVITY_OOM,
	NR_GRAVITIES
};

struct triggers {
	char *folder;
	struct polled_files files;
	struct oom_watch oom_watch;
	struct rise_detector detector;
	struct trigger_budget budget;
	bool unsaved;
	bool save_is_due;
	u64 now_ns; /* this and the next are in the time that has been judged */
	u64 covered_ns[NR_GRAVITIES]; /* until when a mark of that gravity, or more, goes on */
	u64 hour_ns;
	bool lacks_memory;
	bool is_starved;
	u64 starved_ns; /* that has yet to be marked */
	string_vec fired; /* the user's triggers that have, and have not been false since */

	u32 held_back;
	string_vec due;
	size_t nr_taken;
};

struct triggers *triggers_new(const char *folder, const char *root)
{
	struct triggers *triggers = mem_new(struct triggers);

	triggers->folder = mem_strdup(folder);
	triggers->files.root = root;
	oom_watch_start(&triggers->oom_watch, root);
	trigger_state_load(folder, &triggers->budget, &triggers->detector.habits);
	return triggers;
}

static void save(struct triggers *triggers)
{
	if (triggers->unsaved || triggers->detector.has_learned)
		trigger_state_save(triggers->folder, &triggers->budget, &triggers->detector.habits);
	triggers->unsaved = triggers->save_is_due = triggers->detector.has_learned = false;
}

void triggers_free(struct triggers *triggers)
{
	if (!triggers)
		return;
	save(triggers);
	polled_files_close(&triggers->files);
	oom_watch_stop(&triggers->oom_watch);
	string_vec_free(&triggers->fired);
	string_vec_free(&triggers->due);
	free(triggers->folder);
	free(triggers);
}

/* Returns whether the budget of the trigger called @name allows it. Frees @text. */
static bool fire(struct triggers *triggers, const char *name, char *text)
{
	bool allowed = trigger_budget_spend(&triggers->budget, name);

	if (allowed) {
		char *line = text_printable(text);
		size_t len = strnlen(line, MARK_MAX_BYTES);

		while (((u8)line[len] & 0xc0) == 0x80)
			len--;
		line[len] = '\0';
		vec_push(&triggers->due, line);
		triggers->unsaved = triggers->save_is_due = true;
	}
	triggers->held_back += !allowed;
	free(text);
	return allowed;
}

static PRINTF_LIKE(4, 5) void fire_default(struct triggers *triggers, enum gravity gravity,
					   const char *name, const char *format, ...)
{
	va_list args;
	char *figures;

	if (triggers->now_ns < triggers->covered_ns[gravity])
		return;
	va_start(args, format);
	figures = mem_vprintf(format, args);
	va_end(args);
	if (fire(triggers, name, mem_printf("%s: %s", name, figures)))
		for (u32 i = 0; i <= gravity; i++)
			triggers->covered_ns[i] = triggers->now_ns + MARK_AFTER_NS;
	free(figures);
}

static void judge_kills(struct triggers *triggers, const struct oom_news *oom)
{
	if (oom->kills)
		fire_default(triggers, GRAVITY_OOM, "oom", "killed %s%s for lack of memory",
			     *oom->victim ? oom->victim : "a process",
			     oom->kills > 1 ? " and more" : "");
}

/* That time comes as many intervals in a rush, so triggers_next_mark() has its sum. */
static void judge_starvation(struct triggers *triggers, u64 starved_ns)
{
	if (!triggers->is_starved || triggers->starved_ns)
		triggers->starved_ns += starved_ns;
	triggers->is_starved = starved_ns;
	if (triggers->starved_ns)
		triggers->covered_ns[GRAVITY_RISE] = triggers->now_ns + MARK_AFTER_NS;
}

static void judge_memory(struct triggers *triggers, const struct board_reading *reading)
{
	u32 total_kib = MIN(reading->total_kib, U32_MAX);
	u32 low_kib = MIN(total_kib / LOW_MEMORY_PARTS, LOW_MEMORY_KIB);

	if (reading->free_kib < low_kib && !triggers->lacks_memory)
		fire_default(triggers, GRAVITY_MEMORY, "memory", "%.1f of %u MiB free",
			     (u32)reading->free_kib / 1024.0, total_kib >> 10);
	triggers->lacks_memory = reading->free_kib < low_kib << triggers->lacks_memory;
}

static void judge_rise(struct triggers *triggers, const struct board_reading *reading)
{
	static const char names[NR_STRAINS][13] = { "load", "run_queue", "cpu_stall", "io_stall",
						    "memory_stall" };
	float cpus = (float)reading->nr_cpus, scale;
	const char *unit;
	struct rise rise;

	if (!rise_detector_add(&triggers->detector, reading, &rise))
		return;
	scale = rise.strain == STRAIN_RUN_QUEUE ? cpus :
		rise.strain == STRAIN_LOAD	? 100 / cpus :
						  100;
	unit = rise.strain == STRAIN_RUN_QUEUE ? " waiting" : "%";
	fire_default(triggers, GRAVITY_RISE, names[rise.strain], "%.0f%s; normally %.0f%s%s%s",
		     rise.level * scale, unit, rise.normal * scale, unit,
		     *rise.process ? "; busier: " : "", rise.process);
}

static bool has_fired(const struct triggers *triggers, const char *text)
{
	vec_for_each(fired, &triggers->fired)
		if (!strcmp(*fired, text))
			return true;
	return false;
}

/* An episode is known by its trigger's text, so that it outlasts a reload. */
static void judge_users(struct triggers *triggers, struct trigger_plan *plan,
			const struct board_reading *reading, u64 length_ns, struct warnings *notes)
{
	string_vec fired = {};

	vec_for_each(trigger, &plan->list) {
		double holds =
			user_trigger_evaluate(trigger, plan, reading, triggers->files.root, notes);
		bool goes_on = holds != 0 && has_fired(triggers, trigger->text);

		trigger->true_ns = fabs(holds) > 0 ? trigger->true_ns + length_ns : 0;
		if (!goes_on && trigger->true_ns &&
		    trigger->true_ns + FOR_SLACK_NS >= trigger->for_ns) {
			char *text = mem_printf("trigger: %.120s", trigger->text);

			user_trigger_describe(trigger, &text);
			fire(triggers, trigger->text, text);
			goes_on = true;
		}
		if (goes_on)
			vec_push(&fired, mem_strdup(trigger->text));
	}
	string_vec_free(&triggers->fired);
	triggers->fired = fired;
}

static void pass_time(struct triggers *triggers, u64 length_ns)
{
	u64 before_ns = triggers->now_ns;

	triggers->now_ns += length_ns;
	triggers->unsaved |= trigger_budget_rest(&triggers->budget, triggers->now_ns / NS_PER_S -
									    before_ns / NS_PER_S);
	if (triggers->now_ns - triggers->hour_ns < HOUR_NS)
		return;
	triggers->hour_ns = triggers->now_ns;
	rise_detector_age(&triggers->detector);
	triggers->save_is_due = true;
}

u32 triggers_judge_reading(struct triggers *triggers, struct trigger_plan *plan,
			   const struct board_reading *reading, struct warnings *notes)
{
	u64 length_ns = (u64)(reading->seconds * 1e9F);
	u32 held_back;

	pass_time(triggers, length_ns);
	if (!plan->omits_defaults) {
		judge_kills(triggers, &reading->oom);
		judge_starvation(triggers, reading->starved_ns);
		judge_memory(triggers, reading);
		judge_rise(triggers, reading);
	}
	judge_users(triggers, plan, reading, length_ns, notes);
	held_back = triggers->held_back;
	triggers->held_back = 0;
	return held_back;
}

u32 triggers_judge(struct triggers *triggers, struct trigger_plan *plan, const struct dict *dict,
		   const struct window *interval, struct warnings *notes)
{
	struct board_reading reading;
	u32 held_back;

	if (interval->end_ns <= interval->start_ns || (plan->omits_defaults && !plan->list.len))
		return 0;
	board_reading_take(&reading, dict, interval, &triggers->files);
	oom_watch_poll(&triggers->oom_watch, &reading.oom);
	held_back = triggers_judge_reading(triggers, plan, &reading, notes);
	board_reading_free(&reading);
	return held_back;
}

const char *triggers_next_mark(struct triggers *triggers)
{
	if (triggers->starved_ns)
		fire_default(triggers, GRAVITY_STARVED, "starved",
			     "the collector could not run for %.1f s",
			     (double)triggers->starved_ns / 1e9);
	triggers->starved_ns = 0;
	if (triggers->nr_taken < triggers->due.len)
		return triggers->due.at[triggers->nr_taken++];
	string_vec_free(&triggers->due);
	triggers->nr_taken = 0;
	if (triggers->save_is_due)
		save(triggers);
	return NULL;
}
