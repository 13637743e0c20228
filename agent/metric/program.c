// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "metric/slot.h"

struct compiler {
	json_t *program;
	metric_leaf_maker *make_leaf;
	void *context;
};

static size_t emit(struct compiler *compiler, json_t *operation)
{
	json_array_append_new(compiler->program, mem_check(operation));
	return json_array_size(compiler->program) - 1;
}

static size_t emit_number(struct compiler *compiler, double value)
{
	return emit(compiler, json_pack("[so?]", "number", json_real(value)));
}

static size_t emit_slot(struct compiler *compiler, struct slot *slot);

static size_t emit_node(struct compiler *compiler, const struct expr_node *node,
			const size_t *places)
{
	json_t *operation;

	if (!node->needed)
		return emit_number(compiler, NAN);
	if (node->op == EXPR_NAME)
		return node->binding ?
			       emit_slot(compiler, node->binding) :
			       emit(compiler, compiler->make_leaf(compiler->context, node->name));
	if (!expr_nr_arguments(node->op))
		return emit_number(compiler, node->value);
	operation = json_pack("[s]", expr_op_name(node->op));
	for (int i = 0; i < expr_nr_arguments(node->op); i++)
		json_array_append_new(operation, json_integer((s64)places[node->arguments[i]]));
	return emit(compiler, operation);
}

static size_t emit_slot(struct compiler *compiler, struct slot *slot)
{
	size_t *places;

	if (slot->round == slot->set->round)
		return slot->place;
	places = mem_zalloc(slot->expr.nodes.len, sizeof(*places));
	for (size_t i = 0; i < slot->expr.nodes.len; i++)
		slot->place = places[i] = emit_node(compiler, &slot->expr.nodes.at[i], places);
	slot->round = slot->set->round;
	free(places);
	return slot->place;
}

json_t *metric_program(struct metric *metric, metric_leaf_maker *make_leaf, void *context)
{
	struct slot *slot = container_of(metric, struct slot, metric);
	struct compiler compiler = { json_array(), make_leaf, context };
	int value, scale;

	slot->set->round++;
	value = (int)emit_slot(&compiler, slot);
	scale = (int)emit_number(&compiler, metric->scale);
	emit(&compiler, json_pack("[sii]", expr_op_name(EXPR_MULTIPLY), value, scale));
	return compiler.program;
}
