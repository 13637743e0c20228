// SPDX-License-Identifier: GPL-2.0
/*
 * Threads do the same few things over and over. So all but an entry's time is its pattern, which is
 * spelt out once and then goes by a number. Like values lie together in columns, for zstd's sake.
 */
#include "base/sort.h"
#include "format/row_codec.h"
#include "format/trace_codec.h"

enum column {
	COLUMN_NUMBERS,
	COLUMN_PATTERNS,
	COLUMN_STEPS, /* from the time of the entry before */
	COLUMN_AMOUNTS, /* a sample's own count, or a span's length */
	COLUMN_STACKS, /* of samples, which have too many to make patterns of */
	COLUMNS
};

/* The times that a span's pattern saves storing. */
enum implied {
	IMPLIED_START = 1 << 0, /* where its thread's previous span ended */
	IMPLIED_END = 1 << 1, /* where the span before it did, as one switch ends two */
	/* Only in a series, where a thread that sleeps is in every window. */
	IMPLIED_SAME_START = 1 << 2, /* where its thread's previous span started */
	IMPLIED_WINDOW_END = 1 << 3,
};

struct span_pattern {
	struct span span; /* without times */
	u32 implied;
	u32 thread; /* numbers the trace's tasks */
};

/* A thread's previous span. */
struct thread_end {
	u32 task;
	u64 start_ns;
	u64 end_ns;
};

/* One list of a trace, on its way out or in. */
struct timing {
	const struct window *window;
	bool in_series;
	struct id_table *threads;
	u64 now_ns;
};

struct moment {
	u64 ns;
	u32 index;
};

/* @entries are of @size, with a time at @offset. Those of equal times keep their order. */
static struct moment *order_by_time(const void *entries, size_t count, size_t size, size_t offset)
{
	static const struct sort_member by_time = SORT_MEMBER(struct moment, ns);
	struct moment *moments = mem_zalloc(count + 1, sizeof(*moments));
	bool sorted = true;

	for (size_t i = 0; i < count; i++) {
		moments[i] = (struct moment){ *(const u64 *)(entries + i * size + offset), i };
		sorted &= !i || moments[i - 1].ns <= moments[i].ns;
	}
	if (!sorted)
		sort_by_members(moments, count, sizeof(*moments), &by_time, 1);
	return moments;
}

static struct timing timing_of(const struct window *window, struct precedent *precedent,
			       struct id_table *own_threads)
{
	struct id_table *threads = precedent ? &precedent->threads : own_threads;

	if (!threads->entry_size)
		id_table_init(threads, sizeof(u32), sizeof(struct thread_end));
	return (struct timing){ window, precedent, threads, 0 };
}

/* In a series, a step from 0 is told from the window's start, and may go back. */
static void put_step(bytes *out, struct timing *timing, u64 time_ns)
{
	if (timing->in_series && !timing->now_ns)
		put_delta(out, &(u64){ timing->window->start_ns }, time_ns);
	else
		put_varint(out, time_ns - timing->now_ns);
	timing->now_ns = time_ns;
}

static void take_step(struct cursor *in, struct timing *timing)
{
	if (timing->in_series && !timing->now_ns)
		timing->now_ns = get_delta(in, &(u64){ timing->window->start_ns });
	else
		timing->now_ns += get_bounded(in, MAX_TIME_NS - timing->now_ns);
	in->bad |= timing->now_ns > MAX_TIME_NS;
}

/* Returns whether the pattern is new, and has to be spelt out. */
static bool put_number(bytes *out, struct id_table *patterns, const void *pattern)
{
	u32 known = patterns->len, number = id_table_add(patterns, pattern);

	put_varint(out, number == known ? 0 : number + 1);
	return number == known;
}

/* Gives @nr_patterns for a new one. */
static size_t get_index(struct cursor *in, size_t nr_patterns)
{
	size_t index = get_bounded(in, nr_patterns) - 1;

	return index < nr_patterns ? index : nr_patterns;
}

/* Frees the columns. */
static void put_columns(bytes *out, size_t count, bytes columns[COLUMNS])
{
	put_varint(out, count);
	for (int i = 0; i < COLUMNS; i++) {
		put_part(out, &columns[i]);
		vec_free(&columns[i]);
	}
}

static size_t get_columns(struct cursor *in, struct cursor columns[COLUMNS])
{
	size_t count = get_count(in, 1);

	for (int i = 0; i < COLUMNS; i++)
		columns[i] = get_part(in);
	in->bad |= count > TRACE_MAX_STORED;
	return in->bad ? 0 : count;
}

static bool any_is_bad(const struct cursor columns[COLUMNS])
{
	bool bad = false;

	for (int i = 0; i < COLUMNS; i++)
		bad |= columns[i].bad;
	return bad;
}

static void encode_samples(const struct timed_sample *samples, size_t count, struct timing timing,
			   struct dict_encoder *encoder, bytes *out)
{
	struct moment *order = order_by_time(samples, count, sizeof(*samples),
					     offsetof(struct timed_sample, time_ns));
	bytes columns[COLUMNS] = {}, *spelt = &columns[COLUMN_PATTERNS];
	struct id_table patterns;

	id_table_init(&patterns, sizeof(struct row_key), sizeof(struct row_key));
	for (size_t i = 0; i < count; i++) {
		const struct timed_sample *sample = &samples[order[i].index];
		struct row_key key = sample->key;

		put_id(&columns[COLUMN_STACKS], encoder, DICT_STACK, key.stack);
		key.stack = ID_NONE;
		if (put_number(&columns[COLUMN_NUMBERS], &patterns, &key)) {
			put_varint(spelt, key.event);
			put_varint(spelt, key.period);
			put_varint(spelt, key.cpu);
			put_varint(spelt, key.context);
			put_id(spelt, encoder, DICT_TASK, key.task);
		}
		put_step(&columns[COLUMN_STEPS], &timing, sample->time_ns);
		if (!key.period)
			put_varint(&columns[COLUMN_AMOUNTS], sample->own_count);
	}
	put_columns(out, count, columns);
	id_table_free(&patterns);
	free(order);
}

static struct row_key get_sample_pattern(const struct window *window, struct dict_decoder *decoder,
					 struct cursor *in)
{
	struct row_key key = { .event = get_event_index(window, in) };

	key.period = get_varint(in);
	key.cpu = get_bounded(in, UINT16_MAX);
	key.context = get_bounded(in, CONTEXTS - 1);
	key.task = get_id(in, decoder, DICT_TASK);
	return key;
}

static void decode_samples(struct trace *trace, struct timing timing, struct dict_decoder *decoder,
			   struct cursor *in)
{
	VEC(struct row_key) patterns = {};
	struct cursor columns[COLUMNS];

	for (size_t count = get_columns(in, columns); count && !in->bad; count--) {
		size_t index = get_index(&columns[COLUMN_NUMBERS], patterns.len);
		struct timed_sample sample = {};

		if (index == patterns.len)
			vec_push(&patterns, get_sample_pattern(timing.window, decoder,
							       &columns[COLUMN_PATTERNS]));
		sample.key = patterns.at[index];
		sample.key.stack = get_id(&columns[COLUMN_STACKS], decoder, DICT_STACK);
		take_step(&columns[COLUMN_STEPS], &timing);
		sample.time_ns = timing.now_ns;
		if (!sample.key.period)
			sample.own_count = get_varint(&columns[COLUMN_AMOUNTS]);
		vec_push(&trace->samples, sample);
		in->bad = any_is_bad(columns);
	}
	vec_free(&patterns);
}

void span_encode(const struct span *span, struct dict_encoder *encoder, bytes *out)
{
	put_id(out, encoder, DICT_TASK, span->task);
	put_id(out, encoder, DICT_STACK, span->stack);
	put_id(out, encoder, DICT_TASK, span->waker);
	put_varint(out, span->cpu);
	put_varint(out, span->context);
	put_varint(out, span->flags);
}

struct span span_decode(struct dict_decoder *decoder, struct cursor *in)
{
	struct span span = { .task = get_id(in, decoder, DICT_TASK) };

	span.stack = get_id(in, decoder, DICT_STACK);
	span.waker = get_id(in, decoder, DICT_TASK);
	span.cpu = get_bounded(in, UINT16_MAX);
	span.context = get_bounded(in, CONTEXTS - 1);
	span.flags = get_bounded(in, UINT8_MAX);
	return span;
}

/* Stores the times that cannot be implied, and returns the others. */
static u32 put_times(const struct span *span, struct timing *timing, bytes columns[COLUMNS])
{
	struct thread_end *thread = id_table_entry(timing->threads, &span->task);
	u32 implied = 0;

	if (span->start_ns == thread->end_ns && span->start_ns <= span->end_ns)
		implied |= IMPLIED_START;
	else if (timing->in_series && span->start_ns == thread->start_ns &&
		 span->start_ns <= span->end_ns)
		implied |= IMPLIED_SAME_START;
	else
		put_varint(&columns[COLUMN_AMOUNTS], span_ns_from(span, 0));
	if (timing->in_series && span->end_ns == timing->window->end_ns)
		implied |= IMPLIED_WINDOW_END;
	else if (span->end_ns == timing->now_ns)
		implied |= IMPLIED_END;
	else
		put_step(&columns[COLUMN_STEPS], timing, span->end_ns);
	thread->start_ns = MIN(span->start_ns, span->end_ns);
	timing->now_ns = thread->end_ns = span->end_ns;
	return implied;
}

static void encode_spans(const struct span *spans, size_t count, struct timing timing,
			 struct dict_encoder *encoder, bytes *out)
{
	struct moment *order =
		order_by_time(spans, count, sizeof(*spans), offsetof(struct span, end_ns));
	bytes columns[COLUMNS] = {};
	struct id_table patterns;

	id_table_init(&patterns, sizeof(struct span_pattern), sizeof(struct span_pattern));
	for (size_t i = 0; i < count; i++) {
		const struct span *span = &spans[order[i].index];
		struct span_pattern pattern = { *span,
						.implied = put_times(span, &timing, columns) };

		pattern.span.start_ns = pattern.span.end_ns = 0;
		if (put_number(&columns[COLUMN_NUMBERS], &patterns, &pattern)) {
			put_varint(&columns[COLUMN_PATTERNS], pattern.implied);
			span_encode(span, encoder, &columns[COLUMN_PATTERNS]);
		}
	}
	put_columns(out, count, columns);
	id_table_free(&patterns);
	free(order);
}

static struct span_pattern get_span_pattern(const struct timing *timing,
					    struct dict_decoder *decoder, struct cursor *in)
{
	u32 all = timing->in_series ? 2 * IMPLIED_WINDOW_END - 1 : IMPLIED_START | IMPLIED_END;
	struct span_pattern pattern = { .implied = get_bounded(in, all) };
	struct cursor ahead = *in;
	/* The file's ID, which stays apart from the others even if the dictionary is lost. */
	u32 task = get_varint(&ahead);

	pattern.thread = id_table_add(timing->threads, &task);
	pattern.span = span_decode(decoder, in);
	return pattern;
}

static void take_times(struct span_pattern *pattern, struct timing *timing,
		       struct cursor columns[COLUMNS])
{
	struct thread_end *thread = id_table_at(timing->threads, pattern->thread);

	if (pattern->implied & IMPLIED_WINDOW_END) {
		columns->bad |= timing->window->end_ns < timing->now_ns;
		timing->now_ns = timing->window->end_ns;
	} else if (!(pattern->implied & IMPLIED_END)) {
		take_step(&columns[COLUMN_STEPS], timing);
	}
	if (pattern->implied & IMPLIED_START)
		thread->start_ns = thread->end_ns;
	else if (!(pattern->implied & IMPLIED_SAME_START))
		thread->start_ns =
			timing->now_ns - get_bounded(&columns[COLUMN_AMOUNTS], timing->now_ns);
	pattern->span.start_ns = thread->start_ns;
	pattern->span.end_ns = thread->end_ns = timing->now_ns;
	columns->bad |= thread->start_ns > thread->end_ns;
}

static void decode_spans(struct trace *trace, struct timing timing, struct dict_decoder *decoder,
			 struct cursor *in)
{
	VEC(struct span_pattern) patterns = {};
	struct cursor columns[COLUMNS];

	for (size_t count = get_columns(in, columns); count && !in->bad; count--) {
		size_t index = get_index(&columns[COLUMN_NUMBERS], patterns.len);
		struct span_pattern pattern;

		if (index == patterns.len)
			vec_push(&patterns,
				 get_span_pattern(&timing, decoder, &columns[COLUMN_PATTERNS]));
		pattern = patterns.at[index];
		take_times(&pattern, &timing, columns);
		vec_push(&trace->spans, pattern.span);
		in->bad = any_is_bad(columns);
	}
	vec_free(&patterns);
}

void trace_encode(const struct window *window, struct precedent *precedent,
		  struct dict_encoder *encoder, bytes *out)
{
	const struct trace *trace = window->trace;
	size_t nr_samples = MIN(trace->samples.len, TRACE_MAX_STORED);
	size_t nr_spans = MIN(trace->spans.len, TRACE_MAX_STORED);
	struct id_table threads = {};
	struct timing timing = timing_of(window, precedent, &threads);

	put_varint(out, trace->dropped + (trace->samples.len - nr_samples) +
				(trace->spans.len - nr_spans));
	encode_samples(trace->samples.at, nr_samples, timing, encoder, out);
	encode_spans(trace->spans.at, nr_spans, timing, encoder, out);
	id_table_free(&threads);
}

struct trace *trace_decode(const struct window *window, struct precedent *precedent,
			   struct dict_decoder *decoder, struct cursor *in)
{
	struct trace *trace = mem_new(struct trace);
	struct id_table threads = {};
	struct timing timing = timing_of(window, precedent, &threads);

	trace->dropped = get_varint(in);
	decode_samples(trace, timing, decoder, in);
	decode_spans(trace, timing, decoder, in);
	id_table_free(&threads);
	return trace;
}
