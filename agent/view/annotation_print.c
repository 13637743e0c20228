// SPDX-License-Identifier: GPL-2.0
#include "base/search.h"
#include "base/text.h"
#include "view/annotation_print.h"
#include "view/code_lines.h"

#define MAX_INSNS 200
#define CONTEXT_INSNS 3 /* on either side of a hot one */
#define MIN_GAP_INSNS 3

struct heat {
	double percent; /* the largest of any event */
	size_t line;
};

struct listing {
	const struct annotation *annotation;
	const struct stack_sums *sums;
	struct source_files *sources;
	code_line_vec code;
	bool *shown; /* for each line of that */
	VEC(struct u128) totals; /* the function's count of each event */
	bool had_source;
	struct result_table results;
};

static const char *name_of(const struct listing *listing, u32 id)
{
	return dict_string(listing->sums->config.dict, id);
}

static void read_code(struct listing *listing)
{
	const struct stack_sums_config *config = &listing->sums->config;
	const struct annotation *annotation = listing->annotation;
	const char *why_not = code_lines_read(&listing->code, config->dict, config->symbolizer,
					      &annotation->function);

	if (!why_not)
		return;
	warn(config->warnings, "showing only addresses for %s in %s: %s",
	     name_of(listing, annotation->symbol), name_of(listing, annotation->dso), why_not);
	vec_for_each(hit, &annotation->hits)
		if (!listing->code.len || vec_last(&listing->code)->address != hit->address)
			vec_push(&listing->code,
				 (struct code_line){ hit->address, mem_strdup("") });
}

/* The first hit that does not lie before the code's line number @line. */
static size_t first_hit(const struct listing *listing, size_t line)
{
	if (line == listing->code.len)
		return listing->annotation->hits.len;
	return vec_count_below(&listing->annotation->hits, address, listing->code.at[line].address);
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

static int compare_heat(const void *left, const void *right)
{
	const struct heat *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: COMPARE(a->line, b->line);
}

static struct heat heat_of(const struct listing *listing, size_t line)
{
	struct heat heat = { .line = line };

	for (size_t i = 0; i < listing->totals.len; i++) {
		struct u128 count = add_up(listing, line, line + 1, i).count;

		if (!u128_is_zero(count))
			heat.percent =
				MAX(heat.percent, u128_percent(count, listing->totals.at[i]));
	}
	return heat;
}

/* Returns how many of those lines are new. */
static size_t show_lines(struct listing *listing, size_t first, size_t end)
{
	size_t added = 0;

	for (size_t i = first; i < MIN(end, listing->code.len); i++) {
		added += !listing->shown[i];
		listing->shown[i] = true;
	}
	return added;
}

static void show_hottest(struct listing *listing)
{
	VEC(struct heat) heats = {};
	size_t count = 0;

	for (size_t i = 0; i < listing->code.len; i++)
		vec_push(&heats, heat_of(listing, i));
	vec_sort(&heats, compare_heat);
	vec_for_each(heat, &heats)
		if (heat->percent > 0 && count < MAX_INSNS)
			count += show_lines(listing, heat->line - MIN(heat->line, CONTEXT_INSNS),
					    heat->line + CONTEXT_INSNS + 1);
	vec_free(&heats);
}

/* Where the lines that are shown, or hidden, as @first is come to an end. */
static size_t stretch_end(const struct listing *listing, size_t first)
{
	size_t end = first;

	while (end < listing->code.len && listing->shown[end] == listing->shown[first])
		end++;
	return end;
}

/* Returns whether any are hidden. */
static bool choose_lines(struct listing *listing, bool in_full)
{
	listing->shown = mem_zalloc(listing->code.len, sizeof(bool));
	if (in_full || listing->code.len <= MAX_INSNS)
		show_lines(listing, 0, listing->code.len);
	else
		show_hottest(listing);
	for (size_t first = 0, end; first < listing->code.len; first = end) {
		end = stretch_end(listing, first);
		if (end - first < MIN_GAP_INSNS)
			show_lines(listing, first, end);
	}
	return memchr(listing->shown, false, listing->code.len);
}

static void add_shares(struct listing *listing, size_t first, size_t end)
{
	for (size_t i = 0; i < listing->totals.len; i++) {
		bool counted = event_was_counted(&listing->sums->summary.events.at[i]);
		struct u128 count = add_up(listing, first, end, i).count;

		if (listing->sums->summary.events.at[i].is_wait)
			continue;
		if (counted && u128_is_zero(count))
			result_table_add(&listing->results, "%s", "");
		else
			result_table_add_percent(&listing->results, true, counted, count,
						 listing->totals.at[i]);
	}
}

static struct source_line source_of(const struct listing *listing, size_t line)
{
	struct source_line source;

	if (symbolizer_source_line(listing->sums->config.symbolizer, &listing->annotation->function,
				   listing->code.at[line].address, &source))
		return source;
	return (struct source_line){};
}

static void add_source(struct listing *listing, struct source_line source, size_t first, size_t end)
{
	const char *path = name_of(listing, source.path);
	const char *text = source.path ? source_files_line(listing->sources, path, source.line) :
					 "";

	add_shares(listing, first, end);
	if (source.path)
		result_table_add(&listing->results, "%s:%u%s%s", text_basename(path), source.line,
				 *text ? "  " : "", text);
	else
		result_table_add(&listing->results, "(no source line)");
}

/* Adds the code from @first on that comes from one source line. Returns where that ends. */
static size_t add_passage(struct listing *listing, size_t first)
{
	struct source_line source = source_of(listing, first);
	size_t end = first + 1;

	for (; end < listing->code.len && listing->shown[end]; end++) {
		struct source_line next = source_of(listing, end);

		if (next.path != source.path || next.line != source.line)
			break;
	}
	listing->had_source |= source.path;
	if (listing->had_source)
		add_source(listing, source, first, end);
	for (size_t i = first; i < end; i++) {
		const struct code_line *line = &listing->code.at[i];

		add_shares(listing, i, i + 1);
		result_table_add(&listing->results, "    %8llx:%s%s", line->address,
				 *line->text ? "  " : "", line->text);
	}
	return end;
}

/* Adds one row for the hidden code from @first on. Returns where that ends. */
static size_t add_gap(struct listing *listing, size_t first)
{
	size_t end = stretch_end(listing, first);

	add_shares(listing, first, end);
	result_table_add(&listing->results, "    ... %zu instructions ...", end - first);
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
	const struct event_sum *sum = &listing->sums->summary.events.at[event];
	struct stack_sum total = add_up(listing, 0, listing->code.len, event);

	vec_push(&listing->totals, total.count);
	/* Every wait ends in the same few instructions of the kernel. */
	if (sum->is_wait)
		return;
	result_table_add_column(&listing->results, NULL, sum->title, true);
	if (!u128_is_zero(sum->count))
		print_comment(mem_printf("%s: %s sample%s, %.2f%% of all", sum->title,
					 u128_text(total.samples),
					 text_plural(u128_to_double(total.samples)),
					 u128_percent(total.count, sum->count)),
			      out);
}

void annotation_print(const struct annotation *annotation, const struct stack_sums *sums,
		      struct source_files *sources, bool in_full, FILE *out)
{
	struct listing listing = { .annotation = annotation, .sums = sums, .sources = sources };
	struct binary binary = dict_binary(sums->config.dict, annotation->function.binary);

	read_code(&listing);
	print_comment(mem_printf("%s in %s%s%s", name_of(&listing, annotation->symbol),
				 name_of(&listing, binary.path), binary.identity ? ", build " : "",
				 name_of(&listing, binary.identity)),
		      out);
	for (size_t i = 0; i < sums->summary.events.len; i++)
		add_event(&listing, i, out);
	if (choose_lines(&listing, in_full))
		fprintf(out, "# the hot parts of %zu instructions; --full shows all\n",
			listing.code.len);
	result_table_add_column(&listing.results, NULL, "source and code", false);
	for (size_t line = 0; line < listing.code.len;)
		line = listing.shown[line] ? add_passage(&listing, line) : add_gap(&listing, line);
	result_table_print_text(&listing.results, "", out);

	result_table_free(&listing.results);
	vec_free(&listing.totals);
	free(listing.shown);
	code_lines_free(&listing.code);
}
