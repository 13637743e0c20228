// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "exchange/folded_writer.h"
#include "profile/ancestry.h"

struct line {
	const char *stack;
	struct u128 count;
};

struct folded_writer {
	struct dict *dict;
	struct symbolizer *symbolizer;
	bool inlined;
	bool splits_roots;
	u32_vec roots; /* of the stack at hand, outermost first */
	string_vec fields; /* escaped names, by their IDs; NULL until needed */
	struct strtab stacks;
	VEC(struct line) lines; /* as @stacks */
	u32_vec names; /* of the stack at hand, innermost first */
	VEC(char) text;
};

struct folded_writer *folded_writer_new(struct dict *dict, struct symbolizer *symbolizer,
					bool inlined)
{
	struct folded_writer *writer = mem_new(struct folded_writer);

	*writer = (struct folded_writer){ .dict = dict,
					  .symbolizer = symbolizer,
					  .inlined = inlined };
	strtab_init(&writer->stacks);
	return writer;
}

void folded_writer_root_in_ancestry(struct folded_writer *writer)
{
	writer->splits_roots = true;
}

void folded_writer_free(struct folded_writer *writer)
{
	string_vec_free(&writer->fields);
	strtab_free(&writer->stacks);
	vec_free(&writer->lines);
	vec_free(&writer->roots);
	vec_free(&writer->names);
	vec_free(&writer->text);
	free(writer);
}

/* Readers split at ';' and '`', trim spaces, and take a line that begins with '#' for a comment. */
static bool is_special(const char *name, const char *at)
{
	if (*at == ' ')
		return at == name || !at[1];
	return *at == ';' || *at == '`' || (*at == '#' && at == name);
}

static char *escape(const char *name)
{
	char *printable = text_printable(*name ? name : "[unknown]");
	char *field = mem_zalloc(strlen(printable) + 1, 4), *out = field;

	for (const char *in = printable; *in; in++) {
		if (is_special(printable, in))
			out += sprintf(out, "\\x%02x", *in);
		else
			*out++ = *in;
	}
	free(printable);
	return mem_resize(field, out - field + 1, 1);
}

static void append_field(struct folded_writer *writer, u32 name, char end)
{
	size_t len;

	while (writer->fields.len <= name)
		vec_push(&writer->fields, NULL);
	if (!writer->fields.at[name])
		writer->fields.at[name] = escape(dict_string(writer->dict, name));
	len = strlen(writer->fields.at[name]);
	vec_reserve(&writer->text, writer->text.len + len);
	memcpy(writer->text.at + writer->text.len, writer->fields.at[name], len);
	writer->text.len += len;
	vec_push(&writer->text, end);
}

static void name_frame(struct folded_writer *writer, u32 frame)
{
	const struct source_frame *chain;
	size_t len;

	if (!writer->inlined) {
		vec_push(&writer->names, symbolizer_symbol(writer->symbolizer, frame));
		return;
	}
	len = symbolizer_inlined(writer->symbolizer, frame, &chain);
	for (size_t i = 0; i < len; i++)
		vec_push(&writer->names, chain[i].symbol);
}

void folded_writer_add(struct folded_writer *writer, u32 root, struct stack stack,
		       struct u128 count)
{
	u32 number;

	if (u128_is_zero(count))
		return;
	writer->names.len = 0;
	name_frame(writer, stack.frame);
	while (stack.caller != ID_NONE) {
		stack = dict_stack(writer->dict, stack.caller);
		name_frame(writer, stack.frame);
	}
	writer->roots.len = 0;
	if (root != ID_NONE && writer->splits_roots)
		ancestry_split(writer->dict, root, &writer->roots);
	else if (root != ID_NONE)
		vec_push(&writer->roots, root);

	writer->text.len = 0;
	vec_for_each(name, &writer->roots)
		append_field(writer, *name, ';');
	for (size_t i = writer->names.len; i--;)
		append_field(writer, writer->names.at[i], i ? ';' : '\0');
	number = strtab_add(&writer->stacks, writer->text.at);
	if (number == writer->lines.len)
		vec_push(&writer->lines,
			 (struct line){ .stack = strtab_text(&writer->stacks, number) });
	u128_add(&writer->lines.at[number].count, count);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strcmp(a->stack, b->stack);
}

void folded_writer_print(const struct folded_writer *writer, FILE *out)
{
	VEC(struct line) sorted = {};

	vec_for_each(line, &writer->lines)
		vec_push(&sorted, *line);
	vec_sort(&sorted, compare_lines);
	vec_for_each(line, &sorted)
		fprintf(out, "%s %s\n", line->stack, u128_text(line->count));
	vec_free(&sorted);
}
