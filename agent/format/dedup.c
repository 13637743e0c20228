// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/search.h"
#include "format/dedup.h"

/* A range that a chosen candidate holds. A stream's claims are sorted and never overlap. */
struct claim {
	struct range range;
	struct candidate *owner;
};

typedef VEC(struct claim) claim_vec;
typedef VEC(struct candidate *) candidate_vec;

struct candidate *dedup_add(struct dedup *dedup, const struct window_id *id, u32 file, u64 offset,
			    bool suspect)
{
	struct candidate candidate = {
		.offset = offset,
		.last_offset = offset,
		.file = file,
		.suspect = suspect,
		.stream = id->stream,
		.first_range = dedup->ranges.len,
		.nr_ranges = id->ranges.len,
	};

	vec_for_each(range, &id->ranges) {
		candidate.nr_windows += range->last - range->first + 1;
		vec_push(&dedup->ranges, *range);
	}
	vec_push(&dedup->candidates, candidate);
	return vec_last(&dedup->candidates);
}

static struct range hull(const struct dedup *dedup, const struct candidate *candidate)
{
	const struct range *ranges = &dedup->ranges.at[candidate->first_range];

	return (struct range){ ranges->first, ranges[candidate->nr_ranges - 1].last };
}

void dedup_extend(struct dedup *dedup, const struct window_id *id, u32 file, u64 offset,
		  bool suspect)
{
	struct candidate *run = dedup->candidates.len ? vec_last(&dedup->candidates) : NULL;

	if (!run || run->file != file || run->stream != id->stream || run->marked ||
	    run->suspect != suspect || hull(dedup, run).last >= id->ranges.at->first) {
		dedup_add(dedup, id, file, offset, suspect);
		return;
	}
	run->last_offset = offset;
	vec_last(&dedup->ranges)->last = vec_last(&id->ranges)->last;
}

static int compare_starts(const void *left, const void *right, void *dedup)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->stream, b->stream) ?: COMPARE(hull(dedup, a).first, hull(dedup, b).first);
}

void dedup_drop_contested(struct dedup *dedup, bool *dropped)
{
	struct candidate *all = dedup->candidates.at;
	size_t count = dedup->candidates.len, kept = 0;
	u64 reached = 0; /* just past the earlier ones of the stream */

	if (count)
		qsort_r(all, count, sizeof(*all), compare_starts, dedup);
	for (size_t i = 0; i < count; i++) {
		struct range own = hull(dedup, &all[i]);
		bool has_next = i + 1 < count && all[i + 1].stream == all[i].stream;

		if (all[i].last_offset != all[i].offset &&
		    (own.first < reached ||
		     (has_next && hull(dedup, &all[i + 1]).first <= own.last)))
			dropped[all[i].file] = true;
		reached = has_next ? MAX(reached, own.last + 1) : 0;
	}
	for (size_t i = 0; i < count; i++)
		if (!dropped[all[i].file])
			all[kept++] = all[i];
	dedup->candidates.len = kept;
}

static int compare_places(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->file, b->file) ?: COMPARE(a->offset, b->offset);
}

static int compare_preference(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->stream, b->stream)		     ?:
		       COMPARE(a->group, b->group)	     ?:
		       COMPARE(a->marked, b->marked)	     ?:
		       COMPARE(a->nr_windows, b->nr_windows) ?:
		       COMPARE(a->suspect, b->suspect)	     ?:
							       compare_places(a, b);
}

/* Unchooses the candidates that overlap @ranges, lists them, and returns their windows. */
static u64 take_rivals(const claim_vec *claims, const struct range *ranges, size_t nr_ranges,
		       candidate_vec *rivals)
{
	u64 windows = 0;

	for (const struct range *range = ranges; range < ranges + nr_ranges; range++) {
		for (size_t i = vec_count_below(claims, range.last, range->first);
		     i < claims->len && claims->at[i].range.first <= range->last; i++) {
			struct candidate *rival = claims->at[i].owner;

			if (!rival->chosen)
				continue;
			rival->chosen = false;
			windows += rival->nr_windows;
			vec_push(rivals, rival);
		}
	}
	return windows;
}

static void drop_unchosen(claim_vec *claims)
{
	size_t kept = 0;

	vec_for_each(claim, claims)
		if (claim->owner->chosen)
			claims->at[kept++] = *claim;
	claims->len = kept;
}

/* From the last, so that no claim moves twice. */
static void add_claims(claim_vec *claims, const struct range *ranges, struct candidate *owner)
{
	size_t unmoved = claims->len;

	vec_reserve(claims, claims->len + owner->nr_ranges);
	claims->len += owner->nr_ranges;
	for (size_t i = owner->nr_ranges; i--;) {
		size_t place = array_count_below(claims->at, unmoved, range.last, ranges[i].first);

		memmove(&claims->at[place + i + 1], &claims->at[place],
			(unmoved - place) * sizeof(*claims->at));
		claims->at[place + i] = (struct claim){ ranges[i], owner };
		unmoved = place;
	}
}

static bool beats(const struct candidate *candidate, const candidate_vec *rivals, u64 their_windows)
{
	bool any_suspect = false;

	vec_for_each(rival, rivals) {
		if (candidate->marked && !(*rival)->marked)
			return false;
		any_suspect |= (*rival)->suspect;
	}
	if (candidate->nr_windows != their_windows)
		return candidate->nr_windows > their_windows;
	return any_suspect && !candidate->suspect;
}

static void consider(const struct dedup *dedup, claim_vec *claims, struct candidate *candidate)
{
	const struct range *ranges = &dedup->ranges.at[candidate->first_range];
	candidate_vec rivals = {};
	u64 their_windows = take_rivals(claims, ranges, candidate->nr_ranges, &rivals);

	if (!beats(candidate, &rivals, their_windows)) {
		vec_for_each(rival, &rivals)
			(*rival)->chosen = true;
	} else {
		if (rivals.len)
			drop_unchosen(claims);
		candidate->chosen = true;
		add_claims(claims, ranges, candidate);
	}
	vec_free(&rivals);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

static u64 count_distinct(const struct dedup *dedup, const struct candidate *first,
			  const struct candidate *end)
{
	VEC(struct range) ranges = {};
	u64 windows = 0, next = 0;

	for (; first < end; first++)
		for (size_t i = 0; i < first->nr_ranges; i++)
			vec_push(&ranges, dedup->ranges.at[first->first_range + i]);
	vec_sort(&ranges, compare_ranges);
	vec_for_each(range, &ranges) {
		if (range->last < next)
			continue;
		windows += range->last + 1 - MAX(range->first, next);
		next = range->last + 1;
	}
	vec_free(&ranges);
	return windows;
}

static void choose_in_stream(struct dedup *dedup, struct candidate *first, struct candidate *end)
{
	claim_vec claims = {};

	for (struct candidate *candidate = first; candidate < end; candidate++)
		consider(dedup, &claims, candidate);

	dedup->left_out += count_distinct(dedup, first, end);
	vec_for_each(claim, &claims)
		dedup->left_out -= claim->range.last - claim->range.first + 1;
	vec_free(&claims);
}

void dedup_choose(struct dedup *dedup)
{
	struct candidate *all = dedup->candidates.at;
	size_t kept = 0;

	vec_sort(&dedup->candidates, compare_preference);
	for (size_t start = 0, end = 0; start < dedup->candidates.len; start = end) {
		while (end < dedup->candidates.len && all[end].stream == all[start].stream &&
		       all[end].group == all[start].group)
			end++;
		choose_in_stream(dedup, &all[start], &all[end]);
	}

	vec_for_each(candidate, &dedup->candidates)
		if (candidate->chosen)
			all[kept++] = *candidate;
	dedup->candidates.len = kept;
	vec_sort(&dedup->candidates, compare_places);
}

void dedup_free(struct dedup *dedup)
{
	vec_free(&dedup->candidates);
	vec_free(&dedup->ranges);
}
