/* SPDX-License-Identifier: GPL-2.0 */
/* metric/expr.h: perf's language of metric expressions. NaN stands for "no value". */
#ifndef METRIC_EXPR_H
#define METRIC_EXPR_H

#include "base/error.h"

#define EXPR_MAX_BYTES 65536
#define EXPR_MAX_NESTING 200

enum expr_op {
	/* Leaves. The caller gives the value of all but the first. */
	EXPR_NUMBER,
	EXPR_NAME, /* an event or a metric */
	EXPR_LITERAL, /* the name has no '#' */
	EXPR_HAS_EVENT,
	EXPR_SOURCE_COUNT,
	EXPR_CPUID,
	/* With one argument, then with two. */
	EXPR_NEGATE,
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_RATIO,
	/* arguments[0] if arguments[1] else arguments[2] */
	EXPR_IF,
};

/* Of a number in a condition. It has been converted to this. */
enum expr_unit {
	EXPR_NO_UNIT,
	EXPR_SECONDS,
	EXPR_MIB,
	EXPR_PERCENT,
};

struct expr_node {
	enum expr_op op;
	u32 arguments[3];
	u32 column;
	double value; /* a number's; any other node's, from the last evaluation */
	char *name; /* without escapes, and with '/' for '@' */
	char *subject; /* in a condition, what follows a name in brackets; or NULL */
	u8 unit;
	bool needed; /* see expr_prune() */
	void *binding; /* the caller's */
};

/* Each node comes after its arguments, so the last is the whole, and nothing recurses. */
struct expr {
	VEC(struct expr_node) nodes;
	bool is_condition;
};

int expr_nr_arguments(enum expr_op op);
/* Of one that has arguments. */
const char *expr_op_name(enum expr_op op);

/* An error names its column. @expr is to be freed either way. */
int expr_parse(struct expr *expr, const char *text, struct error *err);
/*
 * The same for a condition, which may also have and, or, not, <=, >=, == and !=, units after numbers,
 * hyphens in names, quotes around them, and NAME(SUBJECT). In it, one side that has a value can decide
 * "and" or "or". It ends with the text or before the word "for", which is where *@rest then points.
 */
int expr_parse_condition(struct expr *expr, const char *text, const char **rest, struct error *err);
void expr_free(struct expr *expr);

typedef double expr_lookup(void *context, const struct expr_node *leaf);

/* Asks @lookup for the leaves that are needed. */
double expr_evaluate(struct expr *expr, expr_lookup *lookup, void *context);
/* After an evaluation, stops needing each branch that a condition with a value did not take. */
void expr_prune(struct expr *expr);

#endif
