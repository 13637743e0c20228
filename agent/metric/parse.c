// SPDX-License-Identifier: GPL-2.0
/* A recursive-descent parser for metric/expr.h. Each function leaves its result as the last node. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "metric/expr.h"

/* A formula that is copied from a manual may have these. */
#define NO_BREAK_SPACE "\xc2\xa0"

/* From the loosest to the tightest. */
static const struct level {
	const char *signs;
	enum expr_op first_op;
} levels[] = {
	{ "|", EXPR_OR },    { "^", EXPR_XOR },	 { "&", EXPR_AND },
	{ "<>", EXPR_LESS }, { "+-", EXPR_ADD }, { "*/%", EXPR_MULTIPLY },
};

/* The operators that only conditions have. A difference is true if it is not 0. */
static const struct spelling {
	char text[4];
	u8 level; /* the first_op of one */
	u8 op;
	u8 negations;
} spellings[] = {
	{ "or", EXPR_OR, EXPR_OR, 0 },	       { "||", EXPR_OR, EXPR_OR, 0 },
	{ "and", EXPR_AND, EXPR_AND, 0 },      { "&&", EXPR_AND, EXPR_AND, 0 },
	{ "<=", EXPR_LESS, EXPR_GREATER, 1 },  { ">=", EXPR_LESS, EXPR_LESS, 1 },
	{ "==", EXPR_LESS, EXPR_SUBTRACT, 1 }, { "!=", EXPR_LESS, EXPR_SUBTRACT, 2 },
};

static const struct function {
	const char *name;
	enum expr_op op;
} functions[] = {
	{ "min", EXPR_MIN },
	{ "max", EXPR_MAX },
	{ "d_ratio", EXPR_RATIO },
	{ "has_event", EXPR_HAS_EVENT },
	{ "source_count", EXPR_SOURCE_COUNT },
	{ "strcmp_cpuid_str", EXPR_CPUID },
};

static const char *const literals[] = {
	"core_wide",	"has_pmem", "num_cores", "num_cpus",	    "num_cpus_online", "num_dies",
	"num_packages", "slots",    "smt_on",	 "system_tsc_freq", "target_cpu",
};

struct parser {
	struct expr *expr;
	const char *text;
	const char *at;
	int nesting;
	struct error *err;
};

static int parse_conditional(struct parser *parser);

static u32 column(const struct parser *parser)
{
	return parser->at - parser->text + 1;
}

static int expected(struct parser *parser, const char *what)
{
	if (!*parser->at)
		return error_set(parser->err, -EINVAL,
				 "column %u: expected %s, but the expression ends", column(parser),
				 what);
	return error_set(parser->err, -EINVAL, "column %u: expected %s, not '%.12s'",
			 column(parser), what, parser->at);
}

static void advance(struct parser *parser, size_t len)
{
	parser->at += len;
	while (isspace((u8)*parser->at) || text_starts_with(parser->at, NO_BREAK_SPACE))
		parser->at += isspace((u8)*parser->at) ? 1 : strlen(NO_BREAK_SPACE);
}

static bool take_sign(struct parser *parser, char sign)
{
	if (*parser->at != sign)
		return false;
	advance(parser, 1);
	return true;
}

static int need_sign(struct parser *parser, char sign)
{
	return take_sign(parser, sign) ? 0 : expected(parser, (char[]){ '\'', sign, '\'', '\0' });
}

static size_t word_length(const char *text)
{
	size_t len = 0;

	while (text[len] && (isalnum((u8)text[len]) || strchr("_.:@?", text[len]) ||
			     (text[len] == '\\' && text[len + 1])))
		len += text[len] == '\\' ? 2 : 1;
	return len;
}

/* In a condition, page-faults is one name. */
static size_t name_length(const struct parser *parser)
{
	const char *at = parser->at;
	size_t len = word_length(at);

	while (parser->expr->is_condition && len && at[len] == '-' && isalpha((u8)at[len + 1]))
		len += 1 + word_length(at + len + 1);
	return len;
}

static bool is_word(const char *text, const char *word)
{
	return word_length(text) == strlen(word) && !strncasecmp(text, word, strlen(word));
}

static bool take_word(struct parser *parser, const char *word)
{
	if (!is_word(parser->at, word))
		return false;
	advance(parser, strlen(word));
	return true;
}

static u32 last_node(const struct parser *parser)
{
	return parser->expr->nodes.len - 1;
}

static int add_node(struct parser *parser, struct expr_node node)
{
	node.needed = true;
	vec_push(&parser->expr->nodes, node);
	return 0;
}

static int add_operation(struct parser *parser, enum expr_op op, u32 first, u32 second)
{
	return add_node(parser,
			(struct expr_node){ .op = op,
					    .arguments = { first, second, last_node(parser) } });
}

static int add_number(struct parser *parser, double value)
{
	return add_node(parser, (struct expr_node){ .op = EXPR_NUMBER, .value = value });
}

static int add_not(struct parser *parser)
{
	u32 operand = last_node(parser);

	add_number(parser, 1);
	return add_operation(parser, EXPR_XOR, operand, last_node(parser));
}

static bool is_at_quote(const struct parser *parser)
{
	return parser->expr->is_condition && (*parser->at == '"' || *parser->at == '\'');
}

/* What is between quotes, or else all up to the next bracket. */
static int parse_text(struct parser *parser, char **text)
{
	bool quoted = is_at_quote(parser);
	char close = (char)(quoted ? *parser->at : ')');
	size_t len = strchrnul(parser->at + quoted, close) - parser->at - quoted;

	*text = mem_strndup(parser->at + quoted, len);
	if (!quoted)
		text_trim(*text);
	if (!len)
		return expected(parser, "a name");
	parser->at += quoted + len;
	return quoted ? need_sign(parser, close) : 0;
}

static int parse_name(struct parser *parser, enum expr_op op)
{
	size_t len = name_length(parser);
	struct expr_node node = { .op = op, .column = column(parser) };
	char *out;

	if (is_at_quote(parser))
		return add_node(parser, node) ?:
			       parse_text(parser, &vec_last(&parser->expr->nodes)->name);
	if (!len || is_word(parser->at, "if") || is_word(parser->at, "else") ||
	    (parser->expr->is_condition && is_word(parser->at, "for")))
		return expected(parser, "a name, a number or '('");
	out = node.name = mem_zalloc(len + 1, 1);
	for (const char *in = parser->at; in < parser->at + len; in++)
		*out++ = (char)(*in == '\\' ? *++in : *in == '@' ? '/' : *in);
	advance(parser, len);
	add_node(parser, node);
	if (!parser->expr->is_condition || !take_sign(parser, '('))
		return 0;
	return parse_text(parser, &vec_last(&parser->expr->nodes)->subject) ?:
									      need_sign(parser, ')');
}

static int parse_literal(struct parser *parser)
{
	array_for_each(literal, literals) {
		if (!is_word(parser->at + 1, *literal))
			continue;
		add_node(parser,
			 (struct expr_node){ .op = EXPR_LITERAL, .name = mem_strdup(*literal) });
		advance(parser, 1 + strlen(*literal));
		return 0;
	}
	return expected(parser, "a literal such as #num_cpus");
}

static int parse_call(struct parser *parser, enum expr_op op)
{
	u32 first;
	int ret = need_sign(parser, '(');

	if (op < EXPR_NEGATE)
		return ret ?: parse_name(parser, op) ?: need_sign(parser, ')');
	ret = ret ?: parse_conditional(parser) ?: need_sign(parser, ',');
	first = last_node(parser);
	ret = ret ?: parse_conditional(parser) ?: need_sign(parser, ')');
	return ret ?: add_operation(parser, op, first, last_node(parser));
}

/* Takes a number that ends at @end, if a unit follows. Degrees and percent change nothing. */
static bool take_quantity(struct parser *parser, double number, const char *end)
{
	static const char plain_units[][4] = { "%", "C",
					       "\xc2\xb0"
					       "C",
					       "MHz" };
	const char *unit = end + strspn(end, " \t");
	size_t len = strcspn(unit, " \t)|&<>=!+-*/,^");
	struct expr_node node = { .op = EXPR_NUMBER, .column = column(parser), .value = number };
	char *text = mem_strndup(parser->at, unit + len - parser->at);
	bool found = false;
	u64 amount;

	array_for_each(plain, plain_units)
		found |= len == strlen(*plain) && !strncasecmp(unit, *plain, len);
	if (found && *unit == '%') {
		node.unit = EXPR_PERCENT;
	} else if (isalpha((u8)*unit) && parse_size(text, &amount)) {
		node.unit = EXPR_MIB;
		node.value = (double)amount / (1 << 20);
	} else if (isalpha((u8)*unit) && parse_duration(text, &amount)) {
		node.unit = EXPR_SECONDS;
		node.value = (double)amount / 1e9;
	}
	free(text);
	if (!found && !node.unit)
		return false;
	advance(parser, unit + len - parser->at);
	return !add_node(parser, node);
}

static int parse_primary(struct parser *parser)
{
	bool is_numeric = isdigit((u8)*parser->at) || *parser->at == '.';
	char *end;
	double number = strtod(parser->at, &end);

	is_numeric &= end > parser->at;
	if (is_numeric && parser->expr->is_condition && take_quantity(parser, number, end))
		return 0;
	/* A name may begin with digits, as "3d.cycles" does; the longer reading wins. */
	if (is_numeric && end >= parser->at + word_length(parser->at)) {
		advance(parser, end - parser->at);
		return add_number(parser, number);
	}
	if (take_word(parser, "NaN"))
		return add_number(parser, NAN);
	if (take_sign(parser, '('))
		return parse_conditional(parser) ?: need_sign(parser, ')');
	if (*parser->at == '#')
		return parse_literal(parser);
	array_for_each(function, functions)
		if (take_word(parser, function->name))
			return parse_call(parser, function->op);
	return parse_name(parser, EXPR_NAME);
}

static int parse_signed(struct parser *parser)
{
	bool negative = false;
	int ret;

	while (take_sign(parser, '-'))
		negative = !negative;
	ret = parse_primary(parser);
	return ret || !negative ? ret : add_operation(parser, EXPR_NEGATE, last_node(parser), 0);
}

static bool take_operator(struct parser *parser, const struct level *level, struct spelling *taken)
{
	const char *sign = *parser->at ? strchr(level->signs, *parser->at) : NULL;

	array_for_each(spelling, spellings) {
		const char *text = spelling->text;

		if (!parser->expr->is_condition || spelling->level != level->first_op ||
		    !(isalpha((u8)*text) ? is_word : text_starts_with)(parser->at, text))
			continue;
		*taken = *spelling;
		advance(parser, strlen(text));
		return true;
	}
	if (!sign)
		return false;
	*taken = (struct spelling){ .op = level->first_op + (sign - level->signs) };
	advance(parser, 1);
	return true;
}

static int parse_level(struct parser *parser, const struct level *level)
{
	bool compares, has_compared = false, negated = false;
	struct spelling taken;
	int ret;

	if (level == levels + ARRAY_SIZE(levels))
		return parse_signed(parser);
	compares = parser->expr->is_condition && level->first_op == EXPR_LESS;
	while (compares && take_word(parser, "not"))
		negated = !negated;
	ret = parse_level(parser, level + 1);
	while (!ret && take_operator(parser, level, &taken)) {
		u32 left = last_node(parser);

		/* As in C, "50 < load < 90" would always be true. */
		if (has_compared)
			return expected(parser, "'and' between two comparisons");
		has_compared = compares;
		ret = parse_level(parser, level + 1) ?:
			      add_operation(parser, taken.op, left, last_node(parser));
		while (!ret && taken.negations--)
			add_not(parser);
	}
	return ret || !negated ? ret : add_not(parser);
}

static int parse_branches(struct parser *parser)
{
	u32 taken = last_node(parser), condition;
	int ret = parse_level(parser, levels);

	condition = last_node(parser);
	if (!ret && !take_word(parser, "else"))
		return expected(parser, "'else'");
	return ret ?: parse_conditional(parser) ?: add_operation(parser, EXPR_IF, taken, condition);
}

static int parse_conditional(struct parser *parser)
{
	int ret;

	if (++parser->nesting > EXPR_MAX_NESTING)
		return error_set(parser->err, -E2BIG, "column %u: nested more than %d deep",
				 column(parser), EXPR_MAX_NESTING);
	ret = parse_level(parser, levels);
	if (!ret && take_word(parser, "if"))
		ret = parse_branches(parser);
	parser->nesting--;
	return ret;
}

/* @rest is NULL unless it is a condition. */
static int parse_whole(struct expr *expr, const char *text, const char **rest, struct error *err)
{
	struct parser parser = { expr, text, text, 0, err };

	*expr = (struct expr){ .is_condition = rest };
	if (strlen(text) > EXPR_MAX_BYTES)
		return error_set(err, -E2BIG, "column %d: the expression is too long",
				 EXPR_MAX_BYTES + 1);
	advance(&parser, 0);
	if (parse_conditional(&parser))
		return err->code;
	if (rest)
		*rest = parser.at;
	if (!*parser.at || (rest && is_word(parser.at, "for")))
		return 0;
	return expected(&parser, rest ? "an operator or 'for'" : "an operator");
}

int expr_parse(struct expr *expr, const char *text, struct error *err)
{
	return parse_whole(expr, text, NULL, err);
}

int expr_parse_condition(struct expr *expr, const char *text, const char **rest, struct error *err)
{
	return parse_whole(expr, text, rest, err);
}
