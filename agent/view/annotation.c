// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/name_guess.h"
#include "base/text.h"
#include "view/annotation.h"
#include "symbol/namesakes.h"

static bool is_called(const struct dict *dict, u32 symbol, const char *name)
{
	const char *text = dict_string(dict, symbol);

	return namesake_answers_to(text, name) ||
	       (text_starts_with(text, name) && text[strlen(name)] == '(');
}

static bool is_in_function(const struct stack_sums_config *config, u32 frame, const char *name)
{
	const struct aliases *aliases = symbolizer_aliases(config->symbolizer, frame);

	vec_for_each(alias, &aliases->names)
		if (is_called(config->dict, *alias, name))
			return true;
	return is_called(config->dict, symbolizer_symbol(config->symbolizer, frame), name);
}

static struct annotation *annotation_of(annotation_vec *annotations,
					const struct function *function, u32 dso, u32 symbol)
{
	vec_for_each(old, annotations)
		if (old->function.binary == function->binary &&
		    old->function.start == function->start && old->symbol == symbol)
			return old;
	vec_push(annotations, (struct annotation){ *function, .dso = dso, .symbol = symbol });
	return vec_last(annotations);
}

/* Fails if no file says where the sample's function lies. */
static bool add_hit(annotation_vec *annotations, struct symbolizer *symbolizer,
		    const struct stack_sum *sum)
{
	u32 frame = sum->key.stack.frame;
	struct annotation *annotation;
	struct function function;

	if (!symbolizer_function(symbolizer, frame, &function))
		return false;
	annotation = annotation_of(annotations, &function, symbolizer_dso(symbolizer, frame),
				   symbolizer_symbol(symbolizer, frame));
	vec_push(&annotation->hits, (struct hit){ function.address, sum });
	u128_add(&annotation->samples, sum->samples);
	return true;
}

/* The real function that holds an inlined copy of @name, or ID_NONE. */
static u32 find_host(const struct stack_sums *sums, const char *name)
{
	for (u32 i = 0; i < sums->by_stack.len; i++) {
		const struct source_frame *chain;
		size_t len = symbolizer_inlined(sums->config.symbolizer,
						stack_sums_at(sums, i)->key.stack.frame, &chain);

		for (size_t level = 0; level + 1 < len; level++)
			if (is_called(sums->config.dict, chain[level].symbol, name))
				return chain[len - 1].symbol;
	}
	return ID_NONE;
}

static int explain_absence(const struct stack_sums *sums, const char *name, struct error *err)
{
	const struct stack_sums_config *config = &sums->config;
	struct guess guess = { .wanted = name };
	u32 host = find_host(sums, name);

	if (host != ID_NONE) {
		error_describe(err, -ENOENT, "'%s' has samples only where it is inlined", name);
		return error_advise(err, "Annotate a function that holds it, such as '%s'.",
				    dict_string(config->dict, host));
	}
	for (u32 i = 0; i < sums->by_stack.len; i++) {
		u32 symbol = symbolizer_symbol(config->symbolizer,
					       stack_sums_at(sums, i)->key.stack.frame);
		const char *text = dict_string(config->dict, symbol);
		char *bare = mem_strndup(text, strcspn(text, "("));

		guess_offer(&guess, bare);
		free(bare);
	}
	error_describe(err, -ENOENT, "no sample fell in a function called '%s'", name);
	if (*guess.best)
		return error_advise(err, "Did you mean '%s'?", guess.best);
	return error_advise(err, "See 'fieldprof report --sort symbol' for the names.");
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static int compare_annotations(const void *left, const void *right)
{
	const struct annotation *a = left, *b = right;

	return u128_compare(b->samples, a->samples)		       ?:
		       COMPARE(a->function.binary, b->function.binary) ?:
		       COMPARE(a->function.start, b->function.start);
}

int annotations_find(annotation_vec *annotations, const struct stack_sums *sums, const char *name,
		     struct error *err)
{
	const struct stack_sums_config *config = &sums->config;
	const char *unplaced_dso = NULL;
	struct u128 unplaced = {};

	for (u32 i = 0; i < sums->by_stack.len; i++) {
		const struct stack_sum *sum = stack_sums_at(sums, i);
		u32 frame = sum->key.stack.frame;

		if (sums->summary.events.at[sum->key.event].is_wait ||
		    !is_in_function(config, frame, name) ||
		    add_hit(annotations, config->symbolizer, sum))
			continue;
		unplaced_dso = dict_string(config->dict, symbolizer_dso(config->symbolizer, frame));
		u128_add(&unplaced, sum->samples);
	}
	if (!annotations->len && !unplaced_dso)
		return explain_absence(sums, name, err);
	if (!annotations->len) {
		error_describe(err, -ENOENT, "found no file that gives the address of '%s' in %s",
			       name, unplaced_dso);
		return error_advise(err,
				    "Give -k the kernel's vmlinux, or --sysroot the unstripped "
				    "files. Imported stacks and JIT code cannot be annotated.");
	}
	if (unplaced_dso)
		warn(config->warnings,
		     "left out %s sample%s of another function called '%s', as in %s: no file "
		     "with its code was found",
		     u128_text(unplaced), text_plural(u128_to_double(unplaced)), name,
		     unplaced_dso);

	vec_for_each(annotation, annotations)
		vec_sort(&annotation->hits, compare_hits);
	vec_sort(annotations, compare_annotations);
	return 0;
}

void annotations_free(annotation_vec *annotations)
{
	vec_for_each(annotation, annotations)
		vec_free(&annotation->hits);
	vec_free(annotations);
}
