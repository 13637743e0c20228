/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/pprof.h: builds a profile in pprof's format, profile.proto, with its names resolved. */
#ifndef EXCHANGE_PPROF_H
#define EXCHANGE_PPROF_H

#include "format/bytes.h"
#include "symbol/symbolizer.h"

struct pprof;

struct pprof_label {
	const char *key;
	const char *value;
};

struct pprof_sample {
	struct stack stack;
	u32 root; /* a string's ID, for a frame below all others; or ID_NONE */
	const u64 *values; /* one for each type, each below 2^63 */
	const struct pprof_label *labels;
	size_t nr_labels;
};

/* With @inlined, inlined functions are lines of their own. Borrows its arguments. */
struct pprof *pprof_new(struct dict *dict, struct symbolizer *symbolizer, bool inlined);
void pprof_free(struct pprof *pprof);

/* All types come before any sample. The first is the default. */
void pprof_add_type(struct pprof *pprof, const char *name, const char *unit);
void pprof_set_period(struct pprof *pprof, const char *name, const char *unit, u64 period);
void pprof_set_time(struct pprof *pprof, s64 start_ns, u64 duration_ns);
void pprof_add_comment(struct pprof *pprof, const char *text);
void pprof_add_sample(struct pprof *pprof, const struct pprof_sample *sample);

/* The message, not yet compressed. Nothing may be added afterwards. */
bytes pprof_finish(struct pprof *pprof);

/* Of the counts of an event with that meaning. */
const char *pprof_unit(const char *meaning);

#endif
