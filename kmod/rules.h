/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rules.h: a capture's cache of unwind rules, which the agent works out and the handler applies.
 *
 * Nothing in a rule is trusted: a bad one gives a wrong walk of user memory, and no more.
 */
#ifndef FIELDPROF_RULES_H
#define FIELDPROF_RULES_H

#include <linux/seqlock.h>

#include "fieldprof_record.h"

#define RULES_BITS 12

struct trail;

/* A reader never waits. If @changes has moved by the end of its walk, it drops what it found. */
struct rules {
	struct fieldprof_rule slots[1 << RULES_BITS];
	seqcount_t changes;
	unsigned int evictions;
	pid_t teacher; /* the process that started the capture */
	struct trail __percpu *trails;
};

struct rules *rules_alloc(void);
/* Takes NULL. */
void rules_free(struct rules *rules);

/* Context: process, one caller at a time. @lessons need not be aligned. */
void rules_learn(struct rules *rules, const void *lessons, unsigned int count, bool forget_first);

/* A rule lies in this slot or in its neighbour. */
static __always_inline unsigned int rules_slot(u32 space, u64 key)
{
	return ((u32)key + space) * 0x9e3779b1U >> (32 - RULES_BITS);
}

static __always_inline bool rule_is_for(const struct fieldprof_rule *rule, u32 space, u64 key)
{
	return rule->key == key && rule->space == space;
}

/* Context: any. */
static __always_inline const struct fieldprof_rule *rules_find(const struct rules *rules, u32 space,
							       u64 key)
{
	unsigned int slot = rules_slot(space, key);

	if (likely(rule_is_for(&rules->slots[slot], space, key)))
		return &rules->slots[slot];
	return rule_is_for(&rules->slots[slot ^ 1], space, key) ? &rules->slots[slot ^ 1] : NULL;
}

#endif
