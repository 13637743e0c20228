/* SPDX-License-Identifier: GPL-2.0 */
/* query/truncation.h: where stacks could not be walked to their end, and what mends that. */
#ifndef QUERY_TRUNCATION_H
#define QUERY_TRUNCATION_H

#include "query/sort_key.h"
#include "output/result_table.h"

struct truncation {
	struct dict *dict;
	u32_vec outermost; /* frame, by stack */
	struct id_table stops;
	u32 waits_pmu;
	struct u128 truncated;
	struct u128 samples; /* of all events but those of waiting */
	struct u128 truncated_wait_ns;
	struct u128 wait_ns;
};

void truncation_init(struct truncation *truncation, struct dict *dict);
void truncation_free(struct truncation *truncation);

/* Takes every selected row, whole or not. Returns whether it has a FRAME_OTHER. */
bool truncation_add(struct truncation *truncation, const struct row_frame *place);

/* The share in all, and then the largest few causes. Nothing if every stack is whole. */
void truncation_warn(const struct truncation *truncation, struct warnings *warnings);
/* Every cause, the largest first. */
void truncation_fill_table(const struct truncation *truncation, struct result_table *results);

#endif
