// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "metric/expr.h"

int expr_nr_arguments(enum expr_op op)
{
	return op < EXPR_NEGATE ? 0 : op == EXPR_NEGATE ? 1 : op == EXPR_IF ? 3 : 2;
}

const char *expr_op_name(enum expr_op op)
{
	static const char *const names[] = { "negate",	"or",  "xor",	   "and",      "less",
					     "greater", "add", "subtract", "multiply", "divide",
					     "modulo",	"min", "max",	   "ratio",    "if" };

	_Static_assert(ARRAY_SIZE(names) == EXPR_IF - EXPR_NEGATE + 1, "one for each");
	return names[op - EXPR_NEGATE];
}

/* Of the whole parts, as in perf. */
static double modulo(double a, double b)
{
	if (!(fabs(a) < 0x1p63 && fabs(b) < 0x1p63 && fabs(b) >= 1))
		return NAN;
	return (double)((s64)a % (s64)b);
}

static double apply(const struct expr *expr, enum expr_op op, double a, double b)
{
	if (expr->is_condition && op == EXPR_OR && (fabs(a) > 0 || fabs(b) > 0))
		return 1;
	if (expr->is_condition && op == EXPR_AND && (a == 0 || b == 0))
		return 0;
	if (isnan(a) || isnan(b))
		return NAN;
	switch (op) {
	case EXPR_OR:
		return a != 0 || b != 0;
	case EXPR_XOR:
		return (a != 0) != (b != 0);
	case EXPR_AND:
		return a != 0 && b != 0;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_DIVIDE:
		return b != 0 ? a / b : NAN;
	case EXPR_MODULO:
		return modulo(a, b);
	case EXPR_MIN:
		return MIN(a, b);
	case EXPR_MAX:
		return MAX(a, b);
	default: /* d_ratio() exists to give 0 here. */
		return b != 0 ? a / b : 0;
	}
}

static double argument(const struct expr *expr, const struct expr_node *node, int index)
{
	return expr->nodes.at[node->arguments[index]].value;
}

double expr_evaluate(struct expr *expr, expr_lookup *lookup, void *context)
{
	vec_for_each(node, &expr->nodes) {
		if (!node->needed || node->op == EXPR_NUMBER)
			continue;
		if (!expr_nr_arguments(node->op))
			node->value = lookup(context, node);
		else if (node->op == EXPR_NEGATE)
			node->value = 0 - argument(expr, node, 0);
		else if (node->op != EXPR_IF)
			node->value = apply(expr, node->op, argument(expr, node, 0),
					    argument(expr, node, 1));
		else if (isnan(argument(expr, node, 1)))
			node->value = NAN;
		else
			node->value = argument(expr, node, argument(expr, node, 1) != 0 ? 0 : 2);
	}
	return isfinite(vec_last(&expr->nodes)->value) ? vec_last(&expr->nodes)->value : NAN;
}

void expr_prune(struct expr *expr)
{
	for (size_t i = expr->nodes.len; i--;) {
		const struct expr_node *node = &expr->nodes.at[i];
		int untaken = -1;

		if (node->op == EXPR_IF && !isnan(argument(expr, node, 1)))
			untaken = argument(expr, node, 1) != 0 ? 2 : 0;
		for (int k = 0; k < expr_nr_arguments(node->op); k++)
			expr->nodes.at[node->arguments[k]].needed = node->needed && k != untaken;
	}
}

void expr_free(struct expr *expr)
{
	vec_for_each(node, &expr->nodes) {
		free(node->name);
		free(node->subject);
	}
	vec_free(&expr->nodes);
}
