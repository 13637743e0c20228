// SPDX-License-Identifier: GPL-2.0
/*
 * The part of record/recorder.h that waits for samples and takes them in, also when a minute's worth
 * comes at once. Nothing can be asked of a source while it hands over samples, so those that would
 * crowd the resolver are held as they came, which takes a fraction of the memory.
 */
#include "record/recorder_state.h"
#include "record/thread_snapshot.h"

#define BEHIND_NS (500 * NS_PER_MS)
/* Two sockets' worth. */
#define MAX_HELD_WORDS ((1U << 20) / sizeof(u64))

struct held_batch {
	int cpu;
	u32 len;
	u64 records[];
};

void recorder_begin_stretch(struct recorder *recorder, u64 until_ns, u64 patience_ns)
{
	if (recorder->config.outlasts_starvation)
		starvation_note(&recorder->starvation, clock_ns(CLOCK_MONOTONIC), until_ns,
				patience_ns);
}

bool recorder_wait(struct recorder *recorder, u64 until_ns)
{
	bool goes_on;

	recorder_begin_stretch(recorder, until_ns, STARVED_AFTER_NS);
	goes_on = run_wait(recorder->config.run, until_ns);
	recorder_begin_stretch(recorder, 0, STARVED_STORING_AFTER_NS);
	return goes_on;
}

bool recorder_is_behind(const struct recorder *recorder, u64 due_ns)
{
	return recorder->config.outlasts_starvation &&
	       clock_ns(CLOCK_MONOTONIC) > due_ns + BEHIND_NS;
}

static void resolve_batch(struct recorder *recorder, int cpu, const void *records, size_t len)
{
	size_t count = recorder->snapshot ?
			       thread_snapshot_add_samples(recorder, cpu, records, len) :
			       resolver_add(recorder->resolver, cpu, records, len);

	recorder->samples_since_tick += count;
	recorder->nr_samples += count;
	watch_add_batch(&recorder->watch, cpu, count);
}

static size_t batch_words(size_t len)
{
	return (sizeof(struct held_batch) + len + sizeof(u64) - 1) / sizeof(u64);
}

static void resolve_held_batch(struct recorder *recorder)
{
	const struct held_batch *batch = (const void *)(recorder->held.at + recorder->held_done);

	resolve_batch(recorder, batch->cpu, batch->records, batch->len);
	recorder->held_done += batch_words(batch->len);
	if (recorder->held_done == recorder->held.len)
		recorder->held_done = recorder->held.len = 0;
}

void recorder_resolve_held(struct recorder *recorder)
{
	while (recorder->held.len)
		resolve_held_batch(recorder);
	vec_free(&recorder->held);
}

/* The rest has to move, so this frees much at a time: the perf source's batches are one record. */
static void make_room(struct recorder *recorder, size_t words)
{
	while (recorder->held.len && recorder->held_done < MAX(words, MAX_HELD_WORDS / 4))
		resolve_held_batch(recorder);
	if (recorder->held_done)
		vec_drop_first(&recorder->held, recorder->held_done);
	recorder->held_done = 0;
}

static bool must_hold(const struct recorder *recorder)
{
	/* A source may send while it is being opened. One that follows threads may be opened again. */
	if (!recorder->source)
		return !recorder->scope.tids.len;
	return recorder->held.len || (resolver_is_crowded(recorder->resolver) &&
				      recorder_is_behind(recorder, recorder->window_end_ns));
}

void recorder_take_samples(void *context, int cpu, const void *records, size_t len)
{
	struct recorder *recorder = context;
	struct held_batch *batch;

	if (!must_hold(recorder)) {
		resolve_batch(recorder, cpu, records, len);
		return;
	}
	if (recorder->held.len + batch_words(len) > MAX_HELD_WORDS)
		make_room(recorder, batch_words(len));
	vec_reserve(&recorder->held, MAX(MAX_HELD_WORDS, batch_words(len)));
	batch = (void *)(recorder->held.at + recorder->held.len);
	*batch = (struct held_batch){ cpu, len };
	memcpy(batch->records, records, len);
	recorder->held.len += batch_words(len);
}

void recorder_catch_up(void *context)
{
	struct recorder *recorder = context;

	if (!recorder->held.len && !recorder_is_behind(recorder, recorder->window_end_ns))
		return;
	/* A hog may have come in the middle of this stretch. */
	recorder_begin_stretch(recorder, 0, recorder->starvation.patience_ns);
	for (;;) {
		resolver_catch_up(recorder->resolver, recorder->starvation.starved_ns);
		if (!recorder->held.len)
			break;
		resolve_held_batch(recorder);
	}
	vec_free(&recorder->held);
}
