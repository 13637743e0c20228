// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "format/row_codec.h"
#include "format/trace_codec.h"
#include "format/waits_codec.h"

#define MIN_LONG_WAIT_BYTES 9
#define MIN_THREAD_BYTES 5
#define DELAY_COLUMNS 3

static void encode_long_wait(const struct long_wait *wait, struct dict_encoder *encoder, bytes *out)
{
	span_encode(&wait->span, encoder, out);
	put_varint(out, wait->span.end_ns);
	put_varint(out, span_ns_from(&wait->span, 0));
	put_varint(out, wait->meanwhile.len);
	vec_for_each(part, &wait->meanwhile) {
		put_id(out, encoder, DICT_TASK, part->task);
		put_id(out, encoder, DICT_STACK, part->stack);
		put_varint(out, part->ns);
		put_varint(out, part->blocked);
	}
}

static struct long_wait decode_long_wait(struct dict_decoder *decoder, struct cursor *in)
{
	struct long_wait wait = { .span = span_decode(decoder, in) };

	wait.span.end_ns = get_bounded(in, MAX_TIME_NS);
	wait.span.start_ns = wait.span.end_ns - get_bounded(in, wait.span.end_ns);
	for (size_t count = get_bounded(in, WAITS_MAX_MEANWHILE); count; count--) {
		struct meanwhile part = { .task = get_id(in, decoder, DICT_TASK) };

		part.stack = get_id(in, decoder, DICT_STACK);
		part.ns = get_bounded(in, MAX_TIME_NS);
		part.blocked = get_bounded(in, 1);
		vec_push(&wait.meanwhile, part);
	}
	return wait;
}

static void encode_threads(const struct id_table *threads, struct dict_encoder *encoder, bytes *out)
{
	put_varint(out, threads->len);
	for (u32 i = 0; i < threads->len; i++) {
		const struct thread_times *times = id_table_at(threads, i);

		put_id(out, encoder, DICT_TASK, times->task);
		put_varint(out, times->running_ns);
		put_varint(out, times->runnable_ns);
		put_varint(out, times->blocked_ns);
		put_varint(out, times->longest_delay_ns);
	}
}

/* Entries whose IDs were lost fall together. */
static void add_next(u64 *sum, struct cursor *in)
{
	u64 value = get_varint(in);

	*sum += MIN(value, U64_MAX - *sum);
}

static void decode_threads(struct id_table *threads, struct dict_decoder *decoder,
			   struct cursor *in)
{
	for (size_t count = get_count(in, MIN_THREAD_BYTES); count && !in->bad; count--) {
		u32 task = get_id(in, decoder, DICT_TASK);
		struct thread_times *times = id_table_entry(threads, &task);
		u64 longest_ns;

		add_next(&times->running_ns, in);
		add_next(&times->runnable_ns, in);
		add_next(&times->blocked_ns, in);
		longest_ns = get_bounded(in, MAX_TIME_NS);
		times->longest_delay_ns = MAX(times->longest_delay_ns, longest_ns);
	}
}

static void encode_delays(const struct id_table *delays, struct dict_encoder *encoder, bytes *out)
{
	static const struct sort_member order[] = { SORT_MEMBER(struct delay_count, task),
						    SORT_MEMBER(struct delay_count, bin) };
	struct delay_count *sorted = mem_zalloc(delays->len + 1, sizeof(*sorted));
	u64 task = 0, bin = 0;

	for (u32 i = 0; i < delays->len; i++) {
		sorted[i] = *(const struct delay_count *)id_table_at(delays, i);
		sorted[i].task = dict_encoder_export(encoder, DICT_TASK, sorted[i].task);
	}
	sort_by_members(sorted, delays->len, sizeof(*sorted), order, ARRAY_SIZE(order));
	put_varint(out, delays->len);
	for (u32 i = 0; i < delays->len; i++)
		put_delta(out, &task, sorted[i].task);
	for (u32 i = 0; i < delays->len; i++)
		put_delta(out, &bin, sorted[i].bin);
	for (u32 i = 0; i < delays->len; i++)
		put_varint(out, sorted[i].count);
	free(sorted);
}

static void decode_delays(struct id_table *delays, struct dict_decoder *decoder, struct cursor *in)
{
	size_t count = get_count(in, DELAY_COLUMNS);
	struct cursor tasks = get_column(in, count);
	struct cursor bins = get_column(in, count);
	u64 task = 0, bin = 0;

	while (count-- && !in->bad) {
		struct delay_count key = {
			.task = dict_decoder_import(decoder, DICT_TASK, get_delta(&tasks, &task)),
			.bin = get_delta(&bins, &bin),
		};
		struct delay_count *sum = id_table_entry(delays, &key);

		add_next(&sum->count, in);
		in->bad |= bin >= WAITS_DELAY_BINS;
	}
}

void waits_encode(const struct waits *waits, struct dict_encoder *encoder, bytes *out)
{
	put_varint(out, waits->longest.len);
	vec_for_each(wait, &waits->longest)
		encode_long_wait(wait, encoder, out);
	encode_threads(&waits->threads, encoder, out);
	encode_delays(&waits->delays, encoder, out);
}

struct waits *waits_decode(struct dict_decoder *decoder, struct cursor *in)
{
	struct waits *waits = waits_new();

	for (size_t count = get_count(in, MIN_LONG_WAIT_BYTES); count && !in->bad; count--)
		vec_push(&waits->longest, decode_long_wait(decoder, in));
	decode_threads(&waits->threads, decoder, in);
	decode_delays(&waits->delays, decoder, in);
	return waits;
}
