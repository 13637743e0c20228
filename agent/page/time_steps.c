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

static struct time_step *numbered(const struct time_steps *steps, u32 number)
{
	return id_table_at(&steps->all, number);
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
	struct time_steps *steps = context;
	struct window_middle middle = { boot_id_of(dict, window), middle_ns(window) };

	boot_order_add(&steps->boot_order, dict, window, dates);
	if (middle.boot)
		vec_push(&steps->middles, middle);
}

/* Makes the middles count from the start of the boot order's axis, in their order. */
static void place_middles(struct time_steps *steps)
{
	boot_order_finish(&steps->boot_order);
	vec_for_each(middle, &steps->middles)
		middle->ns = MAX(
			middle->ns + boot_order_find(&steps->boot_order, middle->boot)->start_ns,
			0);
	vec_sort(&steps->middles, compare_middles);
}

/* Only steps with a window count, so a long time switched off does not flatten the rest. */
static size_t count_steps(const struct time_steps *steps, s64 step_ns)
{
	size_t count = 0;

	for (size_t i = 0; i < steps->middles.len; i++)
		count += !i ||
			 steps->middles.at[i].ns / step_ns != steps->middles.at[i - 1].ns / step_ns;
	return count;
}

/* The longest that gives as much detail as there is room for. */
static u64 choose_step_ns(struct time_steps *steps)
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

static void note_boot(struct time_steps *steps, struct first_sight sight)
{
	u32 known = steps->boots.len;
	struct first_sight *first = id_table_entry(&steps->boots, &sight);

	if (steps->boots.len > known || sight.start_ns < first->start_ns)
		*first = sight;
}

static u32 take_window(void *context, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	struct time_steps *steps = context;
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
	boot = boot_order_find(&steps->boot_order, boot_id_of(dict, window));
	place = boot_order_place(&steps->boot_order, dict, window);
	number = id_table_add(&steps->all, &(s64){ boot ? MAX(boot->start_ns + middle_ns(window),
							      0) / (s64)steps->step_ns :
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

void time_steps_init(struct time_steps *steps, struct stack_sums_config *config)
{
	*steps = (struct time_steps){};
	id_table_init(&steps->all, sizeof(s64), sizeof(struct time_step));
	id_table_init(&steps->boots, sizeof(u32), sizeof(struct first_sight));
	vec_push(&steps->keys, (struct sort_key){ KEY_TAG, mem_strdup("step"), 0 });
	vec_push(&steps->keys, (struct sort_key){ KEY_COMM, mem_strdup("comm"), WINDOW_HAS_COMM });
	config->keys = &steps->keys;
	config->preview_window = preview;
	config->tag_window = take_window;
	config->tag_context = steps;
}

void time_steps_free(struct time_steps *steps)
{
	for (u32 i = 0; i < steps->all.len; i++)
		summary_free(&numbered(steps, i)->summary);
	id_table_free(&steps->all);
	id_table_free(&steps->boots);
	boot_order_free(&steps->boot_order);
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

void time_steps_finish(struct time_steps *steps)
{
	for (u32 i = 0; i < steps->boots.len; i++) {
		const struct first_sight *sight = id_table_at(&steps->boots, i);

		numbered(steps, sight->step)->reboots +=
			boot_order_find(&steps->boot_order, sight->boot)->follows;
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

const struct time_step *time_steps_at(const struct time_steps *steps, u32 place)
{
	return numbered(steps, steps->order.at[place]);
}

u32 time_steps_place_of(const struct time_steps *steps, const struct stack_sums *sums,
			const struct stack_sum *sum)
{
	const char *tag = dict_string(sums->config.dict, *stack_sums_values(sums, sum));

	return steps->places.at[strtoul(tag, NULL, 10)];
}
