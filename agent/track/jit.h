/* SPDX-License-Identifier: GPL-2.0 */
/* track/jit.h: finds and follows the /tmp/perf-PID.map of each process that makes its own code. */
#ifndef TRACK_JIT_H
#define TRACK_JIT_H

#include "base/types.h"

struct jit;

struct jit *jit_new(void);
void jit_free(struct jit *jit);

/* Reads what the maps have gained. Returns whether an earlier answer may no longer hold. */
bool jit_refresh(struct jit *jit);

/*
 * The function at @address, until the next call; or NULL. @started_ns is when the process began, by
 * CLOCK_MONOTONIC, or 0 if that is not known.
 */
const char *jit_find(struct jit *jit, u32 pid, u64 started_ns, u64 address);

#endif
