// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "report/annotation_print.h"
#include "report/code_lines.h"

struct listing {
	const struct annotation *annotation;
	const struct intake *intake;
	struct sources *sources;
	code_line_vec code;
	VEC(struct u128) totals; /* the function's count of each event */
	struct sheet sheet;
};

static const char *name_of(const struct listing *listing, u32 id)
{
	return dict_string(listing->intake->config.dict, id);
}

static void read_code(struct listing *listing)
{
	const struct intake_config *config = &listing->intake->config;
	const struct annotation *annotation = listing->annotation;
	const char *why_not =
		code_lines_read(&listing->code, config->dict, config->namer, &annotation->function);

	if (!why_not)
		return;
	warn(config->warnings, "only addresses for %s in %s: %s",
	     name_of(listing, annotation->symbol), name_of(listing, annotation->dso), why_not);
	vec_for_each(hit, &annotation->hits)
		if (!listing->code.len || vec_last(&listing->code)->address != hit->address)
			vec_push(&listing->code,
				 (struct code_line){ hit->address, mem_strdup("") });
}

/* The first hit that does not lie before the code's line number @line. */
static size_t first_hit(const struct listing *listing, size_t line)
{
	size_t low = 0, high = listing->annotation->hits.len;

	if (line == listing->code.len)
		return high;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (listing->annotation->hits.at[middle].address < listing->code.at[line].address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Of the code's lines from @first to before @end. */
static struct stack_sum add_up(const struct listing *listing, size_t first, size_t end,
			       size_t event)
{
	size_t last = first_hit(listing, end);
	struct stack_sum total = {};

	for (size_t i = first_hit(listing, first); i < last; i++) {
		const struct stack_sum *sum = listing->annotation->hits.at[i].sum;

		if (sum->key.event == event) {
			u128_add(&total.samples, sum->samples);
			u128_add(&total.count, sum->count);
		}
	}
	return total;
}

static void add_shares(struct listing *listing, size_t first, size_t end)
{
	for (size_t i = 0; i < listing->totals.len; i++) {
		bool counted = event_was_counted(&listing->intake->summary.events.at[i]);
		struct u128 count = add_up(listing, first, end, i).count;

		if (counted && u128_is_zero(count))
			sheet_add(&listing->sheet, "%s", "");
		else
			sheet_add_percent(&listing->sheet, true, counted, count,
					  listing->totals.at[i]);
	}
}

static struct source_line source_of(const struct listing *listing, size_t line)
{
	struct source_line source;

	if (namer_source_line(listing->intake->config.namer, &listing->annotation->function,
			      listing->code.at[line].address, &source))
		return source;
	return (struct source_line){};
}

static void add_source(struct listing *listing, struct source_line source, size_t first, size_t end)
{
	const char *path = name_of(listing, source.path);
	const char *text = source.path ? sources_line(listing->sources, path, source.line) : "";

	add_shares(listing, first, end);
	if (source.path)
		sheet_add(&listing->sheet, "%s:%u%s%s", text_basename(path), source.line,
			  *text ? "  " : "", text);
	else
		sheet_add(&listing->sheet, "(no source line)");
}

/* Adds the code from @first on that comes from one source line. Returns where that ends. */
static size_t add_passage(struct listing *listing, size_t first)
{
	struct source_line source = source_of(listing, first);
	size_t end = first + 1;

	for (; end < listing->code.len; end++) {
		struct source_line next = source_of(listing, end);

		if (next.path != source.path || next.line != source.line)
			break;
	}
	if (source.path || first)
		add_source(listing, source, first, end);
	for (size_t i = first; i < end; i++) {
		const struct code_line *line = &listing->code.at[i];

		add_shares(listing, i, i + 1);
		sheet_add(&listing->sheet, "    %8llx:%s%s", line->address, *line->text ? "  " : "",
			  line->text);
	}
	return end;
}

static void print_comment(char *text, FILE *out)
{
	char *printable = text_printable(text);

	fprintf(out, "# %s\n", printable);
	free(printable);
	free(text);
}

static void add_event(struct listing *listing, size_t event, FILE *out)
{
	const struct event_sum *sum = &listing->intake->summary.events.at[event];
	struct stack_sum total = add_up(listing, 0, listing->code.len, event);

	vec_push(&listing->totals, total.count);
	sheet_add_column(&listing->sheet, NULL, sum->title, true);
	if (!u128_is_zero(sum->count))
		print_comment(mem_printf("%s: %s samples, %.2f%% of all", sum->title,
					 u128_text(total.samples),
					 u128_percent(total.count, sum->count)),
			      out);
}

void annotation_print(const struct annotation *annotation, const struct intake *intake,
		      struct sources *sources, FILE *out)
{
	struct listing listing = { .annotation = annotation, .intake = intake, .sources = sources };
	struct binary binary = dict_binary(intake->config.dict, annotation->function.binary);

	read_code(&listing);
	print_comment(mem_printf("%s in %s%s%s", name_of(&listing, annotation->symbol),
				 name_of(&listing, binary.path), binary.identity ? ", build " : "",
				 name_of(&listing, binary.identity)),
		      out);
	for (size_t i = 0; i < intake->summary.events.len; i++)
		add_event(&listing, i, out);
	sheet_add_column(&listing.sheet, NULL, "source and code", false);
	for (size_t line = 0; line < listing.code.len;)
		line = add_passage(&listing, line);
	sheet_print_text(&listing.sheet, "", out);

	sheet_free(&listing.sheet);
	vec_free(&listing.totals);
	code_lines_free(&listing.code);
}
