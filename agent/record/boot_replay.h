/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/boot_replay.h: takes over what the module has sampled since the boot, and makes windows of
 * it. They are a stream of their own, with cpu-clock, stacks, waits and traces whatever the recorder
 * is to sample, and have the label booting=yes.
 *
 * The module samples on while that is done, so that the recorder's own source need start only then.
 */
#ifndef RECORD_BOOT_REPLAY_H
#define RECORD_BOOT_REPLAY_H

#include "base/error.h"

struct boot_replay;
struct recorder;

/*
 * For a recorder that has its plan and its kernel, and no source yet. Returns NULL unless it has
 * take_boot_window, is to sample all CPUs, and finds something to take.
 */
struct boot_replay *boot_replay_open(const struct recorder *live);
/*
 * Hands over the rest, up to @end_ns on CLOCK_MONOTONIC, and frees @replay, which may be NULL. It
 * also returns any error that has come since that was opened.
 */
int boot_replay_finish(struct boot_replay *replay, u64 end_ns, struct error *err);

#endif
