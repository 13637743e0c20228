// SPDX-License-Identifier: GPL-2.0
#include "query/row_metrics.h"
#include "support/test.h"

enum {
	INSTRUCTIONS,
	CYCLES
};

static struct dict dict;
static struct window window;

static void begin(void)
{
	dict_init(&dict);
	window_init(&window);
	for (int event = INSTRUCTIONS; event <= CYCLES; event++) {
		u32 name = dict_add_string(&dict, event == CYCLES ? "cycles" : "instructions");

		vec_push(&window.events, (struct window_event){ name, name, ID_NONE, ID_NONE });
	}
}

/* Each call is another place in one function. */
static void add_samples(u16 event, u64 samples, u64 period, u64 own_count)
{
	u32 frame = dict_add_named_frame(&dict, ID_NONE, "f");
	struct row_key key = { .period = period, .cpu = window.rows.len, .event = event };

	key.stack = dict_add_stack(&dict, ID_NONE, frame);
	*(struct row *)id_table_entry(&window.rows, &key) =
		(struct row){ key, samples, own_count, 0 };
}

static struct row_value ipc(void)
{
	struct warnings warnings = {};
	sort_key_vec keys = {};
	struct stack_sums_config config = { .dict = &dict,
					    .symbolizer =
						    symbolizer_new(&dict, &(name_vec){}, &warnings),
					    .keys = &keys,
					    .selection = &(struct selection){},
					    .warnings = &warnings };
	struct row_metrics *metrics;
	struct row_value result;
	struct catalog catalog;
	struct stack_sums sums;
	struct histogram hist;
	struct error err;

	catalog_init(&catalog);
	assert_int_equal(keys_parse(&keys, "board", &err), 0);
	stack_sums_init(&sums, &config);
	stack_sums_add(&sums, &window, &(struct dates){});
	assert_int_equal(stack_sums_finish(&sums, &err), 0);
	histogram_init(&hist, &sums, &(struct histogram_options){});
	metrics = row_metrics_new(&hist, &catalog, &(name_vec){}, &err);
	assert_int_equal(row_metrics_menu(metrics)->chosen.len, 1);
	result = row_metrics_value(metrics, row_metrics_menu(metrics)->chosen.at, hist.lines.at);

	row_metrics_free(metrics);
	histogram_free(&hist);
	stack_sums_free(&sums);
	symbolizer_free(config.symbolizer);
	keys_free(&keys);
	catalog_free(&catalog);
	window_free(&window);
	dict_free(&dict);
	return result;
}

TEST(ipc_is_a_ratio_of_sums)
{
	struct row_value result;

	begin();
	add_samples(INSTRUCTIONS, 1, 0, 100);
	add_samples(CYCLES, 1, 0, 100);
	add_samples(INSTRUCTIONS, 1, 0, 100);
	add_samples(CYCLES, 1, 0, 900);
	result = ipc();
	assert_true(result.value == 0.2 && result.uncertain);
}

TEST(multiplexing_and_lost_samples_are_made_up_for)
{
	struct row_value result;

	begin();
	add_samples(INSTRUCTIONS, 100, 1000, 0);
	add_samples(CYCLES, 100, 1000, 0);
	*window_total(&window, INSTRUCTIONS, 0) =
		(struct window_total){ INSTRUCTIONS, 0, 100, 50, 0, 0, 80, 80 };
	*window_total(&window, CYCLES, 0) =
		(struct window_total){ CYCLES, 0, 100, 0, 0, 0, 80, 20 };
	result = ipc();
	assert_true(result.value == 1.5 / 4 && !result.uncertain);
}
