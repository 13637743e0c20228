// SPDX-License-Identifier: GPL-2.0
#include "profile/coarsen.h"
#include "profile/thin.h"
#include "profile/thin_waits.h"
#include "folder/stack_allowance.h"

/* Typical costs. Whatever they get wrong is made up for by the next windows. */
#define ROW_BITS 10
#define CALL_BITS 20
#define TASK_BYTES 8
/* A quiet time saves up for a busy one. */
#define MAX_SAVINGS_BYTES (256LL << 10)
#define MAX_DEBT_BYTES (256LL << 10)
/* Over so many windows. One that is thinned hard adds more noise than a lucky one saves. */
#define SETTLING_WINDOWS 4
/* Accuracy comes first: an hour of such minutes has every share to within a point. */
#define LEAST_NEW_ROWS 256
/* Waits may take about half of an allowance, and a unit of their room two bytes. */
#define WAITS_SHARE 4

struct survey {
	struct dict_copier *copier;
	u32 *known_as; /* by the window's stacks: 0 until it is looked up, or ID_TABLE_ABSENT */
	bool *known_rows;
	u32 new_rows;
	u32 new_calls;
	u32 new_tasks;
};

static u32 find_callee(struct dict_copier *copier, u32 caller, struct frame frame)
{
	struct stack stack = { .caller = caller };

	if (caller == ID_TABLE_ABSENT)
		return ID_TABLE_ABSENT;
	frame.binary = dict_copy(copier, DICT_BINARY, frame.binary);
	frame.name = strtab_find(&copier->to->strings, dict_string(copier->from, frame.name));
	stack.frame = id_table_find(&copier->to->tables[DICT_FRAME], &frame);
	return id_table_find(&copier->to->tables[DICT_STACK], &stack);
}

/* A stack's ID in the file's dictionary. */
static u32 look_up(struct survey *survey, u32 id)
{
	const struct dict *dict = survey->copier->from;

	if (id < ID_FIRST_FREE)
		return id;
	if (!survey->known_as[id]) {
		struct stack stack = dict_stack(dict, id);

		survey->known_as[id] = find_callee(survey->copier, look_up(survey, stack.caller),
						   dict_frame(dict, stack.frame));
		survey->new_calls += survey->known_as[id] == ID_TABLE_ABSENT;
	}
	return survey->known_as[id];
}

/* Another place in a function whose callers are known costs about what its leaf would. */
static void survey_rows(struct survey *survey, const struct window *window)
{
	const struct dict *dict = survey->copier->from;
	const struct id_table *tasks = &survey->copier->to->tables[DICT_TASK];
	u32 known_tasks = tasks->len;

	survey->known_as = mem_zalloc(dict->tables[DICT_STACK].len, sizeof(u32));
	survey->known_rows = mem_zalloc(window->rows.len + 1, sizeof(bool));
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row_key *key = &window_row(window, i)->key;

		survey->known_rows[i] = look_up(survey, dict_stack(dict, key->stack).caller) !=
					ID_TABLE_ABSENT;
		survey->new_rows += !survey->known_rows[i];
		dict_copy(survey->copier, DICT_TASK, key->task);
	}
	survey->new_tasks = tasks->len - known_tasks;
	free(survey->known_as);
}

void stack_allowance_copy(struct stack_allowance *allowance, struct window *copy,
			  const struct window *window, struct dict_copier *copier,
			  u64 allowance_bytes)
{
	struct survey survey = { .copier = copier };
	struct window thinned = *window;
	s64 spare_bytes, calls_bytes;

	survey_rows(&survey, window);
	calls_bytes = (s64)survey.new_calls * CALL_BITS / 8;
	allowance->spent_bytes = MAX(allowance->spent_bytes, -MAX_SAVINGS_BYTES);
	spare_bytes = (s64)allowance_bytes - allowance->spent_bytes / SETTLING_WINDOWS -
		      ((s64)window->rows.len + window->leaves.len) * ROW_BITS / 8;
	allowance->spent_bytes -= (s64)allowance_bytes;

	if (calls_bytes > spare_bytes && survey.new_rows > LEAST_NEW_ROWS) {
		u32 affordable = (u64)MAX(spare_bytes, 0) * survey.new_rows / calls_bytes;

		window_sample_stacks(&thinned, window, copier->from, survey.known_rows,
				     MAX(affordable, LEAST_NEW_ROWS));
		window_copy(copy, &thinned, copier);
		id_table_free(&thinned.rows);
		id_table_free(&thinned.leaves);
	} else {
		window_copy(copy, window, copier);
	}
	waits_thin(copy->waits, copier->to, allowance_bytes / WAITS_SHARE);
	if (survey.new_tasks > POOL_NAMED_THREADS &&
	    calls_bytes + (s64)survey.new_tasks * TASK_BYTES > spare_bytes)
		window_pool_threads(copy, copier->to, POOL_NAMED_THREADS);
	free(survey.known_rows);
}

void stack_allowance_pay(struct stack_allowance *allowance, u64 size_bytes)
{
	allowance->spent_bytes = MIN(allowance->spent_bytes + (s64)size_bytes, MAX_DEBT_BYTES);
}
