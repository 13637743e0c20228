// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "query/boot_order.h"
#include "query/sort_key.h"

/* A window ends at 2^62 at the latest, so nothing that is taken from this can wrap. */
#define AXIS_START_NS (-(1LL << 62))

static struct boot *add_boot(struct boot_order *boot_order, u32 id)
{
	if (!boot_order->boots.len)
		id_table_init(&boot_order->boots, sizeof(id), sizeof(struct boot));
	return id_table_entry(&boot_order->boots, &id);
}

void boot_order_add_empty(struct boot_order *boot_order, u32 id, u32 board, u64 number)
{
	if (id >= ID_FIRST_FREE && !boot_order_find(boot_order, id))
		*add_boot(boot_order, id) =
			(struct boot){ .id = id, .board = board, .number = number };
}

void boot_order_add(struct boot_order *boot_order, const struct dict *dict,
		    const struct window *window, const struct dates *dates)
{
	u32 id = boot_id_of(dict, window);
	struct boot *boot;

	if (!id)
		return;
	boot = add_boot(boot_order, id);
	/* 'record' gives no number, and may know the board by another name than the collector. */
	if (!boot->number) {
		boot->board = dict_find_property(dict, window->origin, "board");
		boot->number = boot_number_of(dict, window);
	}
	boot->date_ns = dates->known ? dates->start_ns - (s64)window->start_ns : 0;
	boot->length_ns = MAX(boot->length_ns, (s64)window->end_ns);
}

/* Where nothing else tells, IDs rise in the order in which the recordings were named. */
static int compare_numbers(const void *left, const void *right)
{
	const struct boot *a = *(struct boot *const *)left, *b = *(struct boot *const *)right;

	if (a->board != b->board)
		return COMPARE(a->board, b->board);
	return COMPARE(a->number, b->number) ?: COMPARE(a->id, b->id);
}

static int compare_starts(const void *left, const void *right)
{
	const struct boot *a = *(struct boot *const *)left, *b = *(struct boot *const *)right;

	if (a->board != b->board)
		return COMPARE(a->board, b->board);
	return COMPARE(a->start_ns, b->start_ns) ?: compare_numbers(left, right);
}

/* The boots of one board, by their numbers. */
struct history {
	struct boot **boots;
	size_t len;
	bool one_folder; /* a second one numbers its boots from 1 again */
};

static struct history history_from(struct boot **boots, size_t len)
{
	struct history history = { boots, 1, true };

	for (; history.len < len && boots[history.len]->board == boots[0]->board; history.len++) {
		u64 number = boots[history.len]->number;

		history.one_folder &= !number || number != boots[history.len - 1]->number;
	}
	return history;
}

/* Otherwise its dates are all that there is to go by. */
static bool goes_by_order(const struct history *history, const struct boot *boot)
{
	return !boot->date_ns || (boot->number && history->one_folder);
}

/* No boot began before the one before it ended. Returns the last date that is believed. */
static s64 judge_dates(const struct history *history)
{
	s64 reached_ns = 0, last_ns = 0;

	for (size_t i = 0; i < history->len; i++) {
		struct boot *boot = history->boots[i];
		bool ordered = goes_by_order(history, boot);

		boot->believed = boot->date_ns && (!ordered || boot->date_ns >= reached_ns);
		if (!boot->believed)
			continue;
		last_ns = MAX(last_ns, boot->date_ns + boot->length_ns);
		if (ordered)
			reached_ns = boot->date_ns + boot->length_ns;
	}
	return last_ns;
}

static void lay_out(const struct history *history, s64 end_ns)
{
	bool is_last = true;

	for (size_t i = history->len; i--;) {
		struct boot *boot = history->boots[i];
		s64 latest_ns = MAX(end_ns - boot->length_ns, AXIS_START_NS);

		boot->start_ns = boot->date_ns;
		if (!goes_by_order(history, boot))
			continue;
		if (!boot->believed || (!is_last && latest_ns < boot->date_ns))
			boot->start_ns = latest_ns;
		end_ns = boot->start_ns;
		is_last = false;
	}
}

void boot_order_finish(struct boot_order *boot_order)
{
	s64 last_ns = EARLIEST_DATE_NS;
	VEC(struct history) histories = {};
	VEC(struct boot *) boots = {};

	for (u32 i = 0; i < boot_order->boots.len; i++)
		vec_push(&boots, id_table_at(&boot_order->boots, i));
	vec_sort(&boots, compare_numbers);
	for (size_t i = 0; i < boots.len; i += vec_last(&histories)->len) {
		vec_push(&histories, history_from(boots.at + i, boots.len - i));
		last_ns = MAX(last_ns, judge_dates(vec_last(&histories)));
	}
	boot_order->end_ns = boot_order->end_ns ?: last_ns;
	vec_for_each(history, &histories)
		lay_out(history, boot_order->end_ns);

	vec_sort(&boots, compare_starts);
	for (size_t i = boots.len; i-- > 1;) {
		boots.at[i]->follows = boots.at[i - 1]->board == boots.at[i]->board;
		if (boots.at[i]->follows)
			boots.at[i - 1]->later = boots.at[i]->later + 1;
	}
	vec_free(&histories);
	vec_free(&boots);
}

void boot_order_free(struct boot_order *boot_order)
{
	id_table_free(&boot_order->boots);
}

const struct boot *boot_order_find(const struct boot_order *boot_order, u32 id)
{
	u32 number = boot_order->boots.len ? id_table_find(&boot_order->boots, &id) :
					     ID_TABLE_ABSENT;

	return number == ID_TABLE_ABSENT ? NULL : id_table_at(&boot_order->boots, number);
}

struct dates boot_order_place(const struct boot_order *boot_order, const struct dict *dict,
			      const struct window *window)
{
	const struct boot *boot = boot_order_find(boot_order, boot_id_of(dict, window));

	if (!boot)
		return (struct dates){};
	return (struct dates){ true, boot->start_ns + (s64)window->start_ns,
			       boot->start_ns + (s64)window->end_ns };
}
