// SPDX-License-Identifier: GPL-2.0
/* A recursive-descent parser for metric/expr.h. Each function leaves its result as the last node. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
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

static int parse_name(struct parser *parser, enum expr_op op)
{
	size_t len = word_length(parser->at);
	struct expr_node node = { .op = op, .column = column(parser) };
	char *out;

	if (!len || is_word(parser->at, "if") || is_word(parser->at, "else"))
		return expected(parser, "a name, a number or '('");
	out = node.name = mem_zalloc(len + 1, 1);
	for (const char *in = parser->at; in < parser->at + len; in++)
		*out++ = (char)(*in == '\\' ? *++in : *in == '@' ? '/' : *in);
	advance(parser, len);
	return add_node(parser, node);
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

static int parse_primary(struct parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);

	/* A name may begin with digits, as "3d.cycles" does; the longer reading wins. */
	if ((isdigit((u8)*parser->at) || *parser->at == '.') && end > parser->at &&
	    end >= parser->at + word_length(parser->at)) {
		advance(parser, end - parser->at);
		return add_node(parser, (struct expr_node){ .op = EXPR_NUMBER, .value = number });
	}
	if (take_word(parser, "NaN"))
		return add_node(parser, (struct expr_node){ .op = EXPR_NUMBER, .value = NAN });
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

static int parse_level(struct parser *parser, const struct level *level)
{
	int ret;

	if (level == levels + ARRAY_SIZE(levels))
		return parse_signed(parser);
	ret = parse_level(parser, level + 1);
	while (!ret && *parser->at && strchr(level->signs, *parser->at)) {
		enum expr_op op =
			level->first_op + (strchr(level->signs, *parser->at) - level->signs);
		u32 left = last_node(parser);

		advance(parser, 1);
		ret = parse_level(parser, level + 1) ?:
			      add_operation(parser, op, left, last_node(parser));
	}
	return ret;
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

int expr_parse(struct expr *expr, const char *text, struct error *err)
{
	struct parser parser = { expr, text, text, 0, err };

	*expr = (struct expr){};
	if (strlen(text) > EXPR_MAX_BYTES)
		return error_set(err, -E2BIG, "column %d: the expression is too long",
				 EXPR_MAX_BYTES + 1);
	advance(&parser, 0);
	return parse_conditional(&parser) ?: *parser.at ? expected(&parser, "an operator") : 0;
}
