/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/trigger_state.h: each trigger's budget of marks, and the file that keeps those and the
 * board's habits over restarts and reboots.
 */
#ifndef COLLECT_TRIGGER_STATE_H
#define COLLECT_TRIGGER_STATE_H

#include "collect/rise_detector.h"

#define TRIGGER_BURST 4
#define TRIGGER_REFILL_S (6 * 3600)
/* For the eight default triggers and the user's. */
#define TRIGGER_ACCOUNTS 24

struct trigger_account {
	u32 key;
	u32 debt_s; /* until a whole burst is allowed again */
};

/* A zeroed one is ready. */
struct trigger_budget {
	struct trigger_account accounts[TRIGGER_ACCOUNTS];
};

/* Returns whether the trigger called @name may set a mark, which is then charged to it. */
bool trigger_budget_spend(struct trigger_budget *budget, const char *name);
/* Lets time pass. Returns whether there was any debt. */
bool trigger_budget_rest(struct trigger_budget *budget, u32 seconds);

/*
 * Neither can fail: without a sound file in the collector's @folder, the triggers start afresh. The
 * budget has rested for the time between the two, if the clock can tell.
 */
void trigger_state_save(const char *folder, const struct trigger_budget *budget,
			const struct board_habits *habits);
void trigger_state_load(const char *folder, struct trigger_budget *budget,
			struct board_habits *habits);

#endif
