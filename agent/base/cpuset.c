// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/cpuset.h"
#include "base/text.h"
#include "base/units.h"

int cpuset_next(const struct cpuset *set, int cpu)
{
	for (; cpu < CPUSET_MAX; cpu = (cpu | 31) + 1) {
		u32 rest = set->words[cpu / 32] >> cpu % 32;

		if (rest)
			return cpu + __builtin_ctz(rest);
	}
	return -1;
}

int cpuset_count(const struct cpuset *set)
{
	int count = 0;

	array_for_each(word, set->words)
		count += __builtin_popcount(*word);
	return count;
}

bool cpuset_overlap(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset both = *a;

	cpuset_intersect(&both, b);
	return cpuset_next(&both, 0) >= 0;
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= other->words[i];
}

static bool add_range(struct cpuset *set, char *range)
{
	char *first_text = strsep(&range, "-");
	u64 first, last;

	if (!parse_u64(first_text, &first) || !parse_u64(range ?: first_text, &last) ||
	    first > last || last >= CPUSET_MAX)
		return false;
	while (first <= last)
		cpuset_add(set, (int)first++);
	return true;
}

bool cpuset_parse(struct cpuset *set, const char *text)
{
	string_vec ranges = {};
	bool sound = true;

	*set = (struct cpuset){};
	text_split(text, ",", &ranges);
	vec_for_each(range, &ranges)
		sound = sound && add_range(set, *range);
	string_vec_free(&ranges);
	return sound;
}
