// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/units.h"
#include "page/time_steps.h"

#define UNDATED (-1)

struct first_sight {
	u32 boot;
	u32 step;
	u64 start_ns;
};

static struct time_step *numbered(const struct steps *steps, u32 number)
{
	return table_at(&steps->all, number);
}

static s64 middle_ns(const struct window *window)
{
	return (s64)(window->start_ns / 2 + window->end_ns / 2);
}

static int compare_middles(const void *left, const void *right)
{
	const struct window_middle *a = left, *b = right;

	return COMPARE(a->ns, b->ns);
}

static void preview(void *context, const struct dict *dict, const struct window *window,
		    const struct dates *dates)
{
	struct steps *steps = context;
	struct window_middle middle = { boot_id_of(dict, window), middle_ns(window) };

	chronology_add(&steps->chronology, dict, window, dates);
	if (middle.boot)
		vec_push(&steps->middles, middle);
}

/* Makes the middles count from the start of the chronology's axis, in their order. */
static void place_middles(struct steps *steps)
{
	chronology_finish(&steps->chronology);
	vec_for_each(middle, &steps->middles)
		middle->ns = MAX(
			middle->ns + chronology_find(&steps->chronology, middle->boot)->start_ns,
			0);
	vec_sort(&steps->middles, compare_middles);
}

/* Only steps with a window count, so a long time switched off does not flatten the rest. */
static size_t count_steps(const struct steps *steps, s64 step_ns)
{
	size_t count = 0;

	for (size_t i = 0; i < steps->middles.len; i++)
		count += !i ||
			 steps->middles.at[i].ns / step_ns != steps->middles.at[i - 1].ns / step_ns;
	return count;
}

/* The longest that gives as much detail as there is room for. */
static u64 choose_step_ns(struct steps *steps)
{
	static const u32 tenths[] = { 1,    5,	  10,	 50,	100,	300,	600,   1200,
				      3000, 6000, 18000, 36000, 108000, 216000, 432000 };
	const s64 tenth_ns = NS_PER_S / 10;
	s64 step_ns = 24 * 3600 * NS_PER_S;
	size_t most;

	while (count_steps(steps, step_ns) > STEPS_MAX)
		step_ns *= 2;
	most = count_steps(steps, step_ns);
	for (size_t i = ARRAY_SIZE(tenths); i--;) {
		size_t count = count_steps(steps, tenths[i] * tenth_ns);

		if (count > most && count <= STEPS_MAX) {
			most = count;
			step_ns = tenths[i] * tenth_ns;
		}
	}
	return step_ns;
}

static void note_boot(struct steps *steps, struct first_sight sight)
{
	u32 known = steps->boots.len;
	struct first_sight *first = table_entry(&steps->boots, &sight);

	if (steps->boots.len > known || sight.start_ns < first->start_ns)
		*first = sight;
}

static u32 take_window(void *context, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	struct steps *steps = context;
	u32 events[WINDOW_MAX_EVENTS], number;
	const struct boot *boot;
	struct time_step *step;
	struct dates place;
	char tag[16];

	if (!steps->step_ns) {
		place_middles(steps);
		steps->step_ns = choose_step_ns(steps);
		summary_init(&steps->whole, dict, false);
	}
	boot = chronology_find(&steps->chronology, boot_id_of(dict, window));
	place = chronology_place(&steps->chronology, dict, window);
	number = table_add(&steps->all, &(s64){ boot ? MAX(boot->start_ns + middle_ns(window), 0) /
								(s64)steps->step_ns :
						       UNDATED });
	step = numbered(steps, number);
	if (!step->tag) {
		snprintf(tag, sizeof(tag), "%u", number);
		step->tag = dict_add_string(dict, tag);
		summary_init(&step->summary, dict, false);
	}
	summary_add_window(&step->summary, window, dates, events);
	summary_add_window(&steps->whole, window, dates, events);
	dates_widen(&step->place, &place);
	if (boot)
		note_boot(steps, (struct first_sight){ boot->id, number, window->start_ns });
	return step->tag;
}

void steps_init(struct steps *steps, struct intake_config *config)
{
	*steps = (struct steps){};
	table_init(&steps->all, sizeof(s64), sizeof(struct time_step));
	table_init(&steps->boots, sizeof(u32), sizeof(struct first_sight));
	vec_push(&steps->keys, (struct key){ KEY_TAG, mem_strdup("step"), 0 });
	vec_push(&steps->keys, (struct key){ KEY_COMM, mem_strdup("comm"), WINDOW_HAS_COMM });
	config->keys = &steps->keys;
	config->preview_window = preview;
	config->tag_window = take_window;
	config->tag_context = steps;
}

void steps_free(struct steps *steps)
{
	for (u32 i = 0; i < steps->all.len; i++)
		summary_free(&numbered(steps, i)->summary);
	table_free(&steps->all);
	table_free(&steps->boots);
	chronology_free(&steps->chronology);
	summary_free(&steps->whole);
	keys_free(&steps->keys);
	vec_free(&steps->middles);
	vec_free(&steps->places);
	vec_free(&steps->order);
}

static int compare_steps(const void *left, const void *right, void *steps)
{
	return COMPARE(numbered(steps, *(const u32 *)left)->index,
		       numbered(steps, *(const u32 *)right)->index);
}

void steps_finish(struct steps *steps)
{
	for (u32 i = 0; i < steps->boots.len; i++) {
		const struct first_sight *sight = table_at(&steps->boots, i);

		numbered(steps, sight->step)->reboots +=
			chronology_find(&steps->chronology, sight->boot)->follows;
	}

	for (u32 number = 0; number < steps->all.len; number++) {
		vec_push(&steps->order, number);
		vec_push(&steps->places, 0);
	}
	if (steps->order.len)
		qsort_r(steps->order.at, steps->order.len, sizeof(u32), compare_steps, steps);
	for (u32 place = 0; place < steps->order.len; place++)
		steps->places.at[steps->order.at[place]] = place;
}

const struct time_step *steps_at(const struct steps *steps, u32 place)
{
	return numbered(steps, steps->order.at[place]);
}

u32 steps_place_of(const struct steps *steps, const struct intake *intake,
		   const struct stack_sum *sum)
{
	const char *tag = dict_string(intake->config.dict, *intake_values(intake, sum));

	return steps->places.at[strtoul(tag, NULL, 10)];
}
