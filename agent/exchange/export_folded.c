// SPDX-License-Identifier: GPL-2.0
/* export --format folded: one line for each stack, for flame graph tools. */
#include "exchange/export.h"
#include "exchange/folded_writer.h"

/* Samples of different periods are not worth the same, so their number would skew the shares. */
static bool counts_in_samples(const struct event_sum *sum, struct warnings *warnings)
{
	if (sum->is_wait) {
		warn(warnings, "the counts of %s are nanoseconds", sum->title);
		return false;
	}
	if (u128_is_zero(sum->samples) || (sum->min_period && sum->min_period == sum->max_period))
		return true;
	warn(warnings,
	     "the samples of %s have no single period, so the counts are of events, not of "
	     "samples",
	     sum->title);
	return false;
}

static void fold(struct folded_writer *writer, const struct stack_sums *sums, u32 event)
{
	bool in_samples = event < sums->summary.events.len &&
			  counts_in_samples(&sums->summary.events.at[event], sums->config.warnings);

	for (u32 i = 0; i < sums->by_stack.len; i++) {
		const struct stack_sum *sum = stack_sums_at(sums, i);

		if (sum->key.event == event)
			folded_writer_add(writer, *stack_sums_values(sums, sum), sum->key.stack,
					  in_samples ? sum->samples : sum->count);
	}
}

static void configure_folded(struct export *export, struct stack_sums_config *config)
{
	if (!export->keys.len)
		keys_parse(&export->keys, "comm", &(struct error){});
	config->keys = &export->keys;
}

static void print_folded(const struct export *export, FILE *out)
{
	const struct stack_sums_config *config = &export->sums->config;
	struct folded_writer *writer =
		folded_writer_new(config->dict, config->symbolizer, export->inlined);

	if (export->keys.at->kind == KEY_ANCESTRY)
		folded_writer_root_in_ancestry(writer);
	fold(writer, export->sums, export->event);
	folded_writer_print(writer, out);
	folded_writer_free(writer);
}

const struct export_format export_folded = {
	.configure = configure_folded,
	.print = print_folded,
	.has_roots = true,
	.has_one_event = true,
};
