/* SPDX-License-Identifier: GPL-2.0 */
/* track/jit.h: finds and follows the /tmp/perf-PID.map of each process that makes its own code. */
#ifndef TRACK_JIT_H
#define TRACK_JIT_H

#include "track/tracker.h"

struct jit;

struct jit *jit_new(void);
void jit_free(struct jit *jit);

/* Reads what the maps have gained. Returns whether an earlier answer may no longer hold. */
bool jit_refresh(struct jit *jit);

/* The function at @address in @mapping, until the next call; or NULL, as for code from a file. */
const char *jit_find(struct jit *jit, u32 pid, const struct mapping *mapping, u64 address);

#endif
