// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "rules.h"
#include "trail.h"

struct rules *rules_alloc(void)
{
	struct rules *rules = kvzalloc(sizeof(*rules), GFP_KERNEL);

	if (!rules)
		return NULL;
	rules->teacher = current->tgid;
	seqcount_init(&rules->changes);
	rules->trails = alloc_percpu(struct trail);
	if (rules->trails)
		return rules;
	kvfree(rules);
	return NULL;
}

void rules_free(struct rules *rules)
{
	if (rules)
		free_percpu(rules->trails);
	kvfree(rules);
}

static struct fieldprof_rule *place_for(struct rules *rules, const struct fieldprof_rule *rule)
{
	const struct fieldprof_rule *old = rules_find(rules, rule->space, rule->key);
	unsigned int slot = rules_slot(rule->space, rule->key);

	if (old)
		return &rules->slots[old - rules->slots];
	if (!rules->slots[slot].space)
		return &rules->slots[slot];
	if (!rules->slots[slot ^ 1].space)
		return &rules->slots[slot ^ 1];
	return &rules->slots[slot ^ (rules->evictions++ & 1)];
}

void rules_learn(struct rules *rules, const void *lessons, unsigned int count, bool forget_first)
{
	struct fieldprof_rule rule;

	raw_write_seqcount_begin(&rules->changes);
	if (forget_first)
		memset(rules->slots, 0, sizeof(rules->slots));
	for (; count--; lessons += sizeof(rule)) {
		memcpy(&rule, lessons, sizeof(rule));
		*place_for(rules, &rule) = rule;
	}
	raw_write_seqcount_end(&rules->changes);
}
