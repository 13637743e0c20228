// SPDX-License-Identifier: GPL-2.0
#include "profile/waits.h"
#include "format/window_ids.h"

struct visit {
	id_visitor *visitor;
	void *context;
};

static void visit_rows(const struct visit *visit, const struct id_table *rows,
		       enum dict_table places)
{
	for (u32 i = 0; i < rows->len; i++)
		visit->visitor(visit->context, rows_at(rows, i)->key.task, places,
			       rows_at(rows, i)->key.stack);
}

static void visit_span(const struct visit *visit, const struct span *span)
{
	visit->visitor(visit->context, span->task, DICT_STACK, span->stack);
	if (span->waker)
		visit->visitor(visit->context, span->waker, DICT_STACK, ID_NONE);
}

/* The entries of @table begin with a task. */
static void visit_tasks(const struct visit *visit, const struct id_table *table)
{
	for (u32 i = 0; i < table->len; i++)
		visit->visitor(visit->context, *(const u32 *)id_table_at(table, i), DICT_STACK,
			       ID_NONE);
}

static void visit_waits(const struct visit *visit, const struct waits *waits)
{
	vec_for_each(wait, &waits->longest) {
		visit_span(visit, &wait->span);
		vec_for_each(part, &wait->meanwhile)
			visit->visitor(visit->context, part->task, DICT_STACK, part->stack);
	}
	visit_tasks(visit, &waits->threads);
	visit_tasks(visit, &waits->delays);
}

static void visit_trace(const struct visit *visit, const struct trace *trace)
{
	vec_for_each(sample, &trace->samples)
		visit->visitor(visit->context, sample->key.task, DICT_STACK, sample->key.stack);
	vec_for_each(span, &trace->spans)
		visit_span(visit, span);
}

void window_visit_ids(const struct window *window, id_visitor *visitor, void *context)
{
	const struct visit visit = { visitor, context };

	visit_rows(&visit, &window->rows, DICT_STACK);
	visit_rows(&visit, &window->leaves, DICT_FRAME);
	if (window->waits)
		visit_waits(&visit, window->waits);
	if (window->trace)
		visit_trace(&visit, window->trace);
}
