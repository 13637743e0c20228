/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/box_keeper.h: the collector's dealings with the black box. It saves what earlier boots
 * have left there, and tells the box of this one.
 */
#ifndef COLLECT_BOX_KEEPER_H
#define COLLECT_BOX_KEEPER_H

#include "collect/collect_plan.h"
#include "folder/folder.h"
#include "format/bytes.h"

/* A zeroed one is ready. */
struct box_keeper {
	bytes notes;
	u64 module; /* tells one loading of it from the next */
	bool is_noted; /* that loading has the notes, or no use for them */
	u64 due_ns; /* this and the next are CLOCK_MONOTONIC */
	u64 save_ns; /* U64_MAX once there is nothing left to save */
	u64 pause_ns;
};

/* Sampling has started, with that plan. */
void box_keeper_describe(struct box_keeper *keeper, const struct collect_plan *collect_plan,
			 const struct settings *settings);
/*
 * Does what is left to do, which is seldom anything. The first call must come before @folder gets
 * anything of this boot, so that the earlier ones are numbered in order.
 */
void box_keeper_tend(struct box_keeper *keeper, struct folder *folder,
		     const struct settings *settings, void (*log)(const char *line));
void box_keeper_free(struct box_keeper *keeper);

#endif
