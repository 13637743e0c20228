// SPDX-License-Identifier: GPL-2.0
#include "exchange/export.h"
#include "exchange/folded_writer.h"

/* Samples of different periods are not worth the same, so their number would skew the shares. */
static bool counts_in_samples(const struct event_sum *sum, struct warnings *warnings)
{
	if (u128_is_zero(sum->samples) || (sum->min_period && sum->min_period == sum->max_period))
		return true;
	warn(warnings, "%s has no one period, so the counts are of events, not of samples",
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

static void prepare_folded(struct exporter *exporter, struct stack_sums_config *config)
{
	keys_parse(&exporter->keys, "comm", &(struct error){});
	config->keys = &exporter->keys;
}

static void print_folded(void *writer, FILE *out)
{
	folded_writer_print(writer, out);
}

static int write_folded(struct exporter *exporter, const struct stack_sums *sums, u32 event,
			struct error *err)
{
	struct folded_writer *writer =
		folded_writer_new(sums->config.dict, sums->config.symbolizer, exporter->inlined);
	int ret;

	fold(writer, sums, event);
	ret = write_output(exporter->output, print_folded, writer, err);
	folded_writer_free(writer);
	return ret;
}

const struct export_format export_folded = { .prepare = prepare_folded, .write = write_folded };
