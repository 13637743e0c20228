// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/strtab.h"
#include "base/text.h"
#include "metric/references.h"

struct reference {
	u32 target;
	u32 column;
	const json_t *entry; /* that makes it */
};

/* The definitions of one name in one scope. */
struct vertex {
	const char *name;
	VEC(struct reference) references;
	size_t followed;
	enum {
		UNSEEN,
		OPEN,
		CLOSED
	} state;
	u32 depth; /* of the metrics below it */
};

struct graph {
	struct strtab keys; /* numbers the vertices */
	VEC(struct vertex) vertices;
	struct strtab names;
	u32_vec first_of_name;
	event_test *is_event;
	void *context;
	string_vec *faults;
};

static const char *member(const json_t *entry, const char *name)
{
	return json_string_value(json_object_get(entry, name)) ?: "";
}

static char *scoped_key(const json_t *entry, const char *name)
{
	const char *file = member(entry, "File");

	return text_lower(mem_printf("%.*s\n%s\n%s\n%s", (int)(text_basename(file) - file), file,
				     member(entry, "Unit"), member(entry, "Compat"), name));
}

static void add_vertex(struct graph *graph, const json_t *entry)
{
	const char *name = member(entry, "MetricName");
	char *key = scoped_key(entry, name), *lower = text_lower(mem_strdup(name));
	u32 number = strtab_add(&graph->keys, key);

	if (number == graph->vertices.len)
		vec_push(&graph->vertices, (struct vertex){ .name = name });
	if (strtab_add(&graph->names, lower) == graph->first_of_name.len)
		vec_push(&graph->first_of_name, number);
	free(key);
	free(lower);
}

static u32 find_vertex(const struct graph *graph, const json_t *from, const char *name)
{
	char *key = scoped_key(from, name), *lower = text_lower(mem_strdup(name));
	u32 near = strtab_find(&graph->keys, key), far = strtab_find(&graph->names, lower);

	free(key);
	free(lower);
	return near != ID_TABLE_ABSENT || far == ID_TABLE_ABSENT ? near :
								   graph->first_of_name.at[far];
}

/* A threshold may use any metric, its own too, since nothing uses a threshold. */
static void add_references(struct graph *graph, const json_t *entry)
{
	u32 own = find_vertex(graph, entry, member(entry, "MetricName"));
	struct error ignored;
	struct expr expr;

	expr_parse(&expr, member(entry, "MetricExpr"), &ignored);
	vec_for_each(node, &expr.nodes) {
		u32 target = node->op == EXPR_NAME ? find_vertex(graph, entry, node->name) :
						     ID_TABLE_ABSENT;

		if (target != ID_TABLE_ABSENT &&
		    (target != own || !graph->is_event(graph->context, node->name)))
			vec_push(&graph->vertices.at[own].references,
				 (struct reference){ target, node->column, entry });
	}
	expr_free(&expr);
}

/* Frees @what. */
static void add_fault(struct graph *graph, const struct reference *reference, char *what)
{
	vec_push(graph->faults,
		 mem_printf("%s: metric %s: MetricExpr: column %u: %s",
			    member(reference->entry, "File"),
			    member(reference->entry, "MetricName"), reference->column, what));
	free(what);
}

/* Of a long chain, only the metric that first passes the limit is named. */
static void close_vertex(struct graph *graph, struct vertex *vertex)
{
	const struct reference *deepest = NULL;

	vec_for_each(reference, &vertex->references) {
		const struct vertex *target = &graph->vertices.at[reference->target];

		if (target->state == OPEN) {
			add_fault(graph, reference,
				  mem_printf("%s is defined in terms of itself", target->name));
		} else if (target->depth >= vertex->depth) {
			vertex->depth = target->depth + 1;
			deepest = reference;
		}
	}
	if (deepest && vertex->depth == METRIC_MAX_NESTING)
		add_fault(graph, deepest,
			  mem_printf("metrics are nested more than %d deep", METRIC_MAX_NESTING));
	vertex->state = CLOSED;
}

/* Depth first, on a stack of its own: a chain may be as long as the files. */
static void explore(struct graph *graph, u32 start)
{
	u32_vec path = {};

	vec_push(&path, start);
	while (path.len) {
		struct vertex *vertex = &graph->vertices.at[*vec_last(&path)];
		u32 next;

		vertex->state = OPEN;
		if (vertex->followed == vertex->references.len) {
			close_vertex(graph, vertex);
			path.len--;
			continue;
		}
		next = vertex->references.at[vertex->followed++].target;
		if (graph->vertices.at[next].state == UNSEEN)
			vec_push(&path, next);
	}
	vec_free(&path);
}

void references_check(const json_t *entries, event_test *is_event, void *context,
		      string_vec *faults)
{
	struct graph graph = { .is_event = is_event, .context = context, .faults = faults };
	const json_t *entry;
	size_t i;

	strtab_init(&graph.keys);
	strtab_init(&graph.names);
	json_array_foreach(entries, i, entry)
		if (*member(entry, "MetricName"))
			add_vertex(&graph, entry);
	json_array_foreach(entries, i, entry)
		if (graph.vertices.len && *member(entry, "MetricName"))
			add_references(&graph, entry);
	for (i = 0; i < graph.vertices.len; i++)
		if (graph.vertices.at[i].state == UNSEEN)
			explore(&graph, i);

	vec_for_each(vertex, &graph.vertices)
		vec_free(&vertex->references);
	vec_free(&graph.vertices);
	vec_free(&graph.first_of_name);
	strtab_free(&graph.keys);
	strtab_free(&graph.names);
}
