// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "box/slices.h"

/* More numbers than there can be slices. */
#define NEW_STREAM_NUMBERS (1U << 30)
#define MAX_SLICE_NS (1ULL << 56)

static const struct stored_span *span_before(const struct box_stored *stored, u64 time_ns)
{
	vec_for_each(span, &stored->spans)
		if (span->start_ns < time_ns && time_ns <= span->end_ns)
			return span;
	return NULL;
}

/*
 * The stretch that ends at @end_ns, and in which no stored window starts or ends. Its numbers are
 * those that all windows around it have, and none of the finer ones that lie before or after it.
 */
static struct stored_span stretch_before(const struct box_stored *stored, u64 end_ns,
					 u64 new_stream)
{
	const struct stored_span *cover = span_before(stored, end_ns);
	struct stored_span stretch = { .end_ns = end_ns,
				       .stream = new_stream,
				       .numbers.last = NEW_STREAM_NUMBERS };
	struct range *numbers = &stretch.numbers;

	if (cover)
		stretch = *cover;
	vec_for_each(span, &stored->spans) {
		bool is_before = span->end_ns < end_ns;

		if (span->start_ns >= end_ns)
			continue;
		stretch.start_ns = MAX(stretch.start_ns, is_before ? span->end_ns : span->start_ns);
		if (span->stream != stretch.stream)
			continue;
		numbers->first = MAX(numbers->first,
				     is_before ? span->numbers.last + 1 : span->numbers.first);
		if (!is_before)
			numbers->last = MIN(numbers->last, span->numbers.last);
	}
	return stretch;
}

/* The lowest that a later slice of the stream has. */
static u64 number_after(const box_slice_vec *slices, u64 stream)
{
	for (size_t i = slices->len; i--;)
		if (slices->at[i].id.stream == stream)
			return slices->at[i].id.ranges.at->first;
	return U64_MAX;
}

static void reverse(box_slice_vec *slices)
{
	for (size_t i = 0; i < slices->len / 2; i++) {
		struct window first = slices->at[i];

		slices->at[i] = slices->at[slices->len - 1 - i];
		slices->at[slices->len - 1 - i] = first;
	}
}

/* It goes back from the end, which is what matters. */
void box_slices_cut(box_slice_vec *slices, const struct box_stored *stored, u64 start_ns,
		    u64 end_ns)
{
	u64 new_stream = hash_unique(), slice_ns = BOX_SLICE_NS;

	while (end_ns > start_ns) {
		struct stored_span stretch = stretch_before(stored, end_ns, new_stream);
		u64 after = number_after(slices, stretch.stream);
		u64 number = MIN(stretch.numbers.last, after - 1);
		struct window *slice;

		/* Only windows that contradict each other leave none. Readers drop a repeat. */
		if (!after || number < stretch.numbers.first)
			number = stretch.numbers.first = stretch.numbers.last;
		slice = vec_append(slices, sizeof(*slice));
		window_init(slice);
		slice->id.stream = stretch.stream;
		vec_push(&slice->id.ranges, (struct range){ number, number });
		slice->end_ns = end_ns;
		slice->start_ns = MAX(stretch.start_ns, start_ns);
		if (number > stretch.numbers.first && end_ns - slice->start_ns > slice_ns * 3 / 2)
			slice->start_ns = end_ns - slice_ns;
		end_ns = slice->start_ns;
		if (!(slices->len % BOX_SLICES_OF_A_LENGTH) && slice_ns < MAX_SLICE_NS)
			slice_ns *= 10;
	}
	reverse(slices);
}

void box_slices_free(box_slice_vec *slices)
{
	vec_for_each(slice, slices)
		window_free(slice);
	vec_free(slices);
}
