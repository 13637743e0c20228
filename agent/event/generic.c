// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "event/generic.h"

#define MAX_SPELLINGS 4

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct plain_event {
	u32 type;
	u32 config;
	const char *name;
	const char *alias;
} plain_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
};

typedef const char *const spellings[MAX_SPELLINGS];

/* In the order of the kernel's enums. The first spelling is the usual one. */
static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[] = {
	{ "loads", "load", "read" },
	{ "stores", "store", "write" },
	{ "prefetches", "prefetch", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Moves *@text past one of the words and its dash, and returns the word's row, or @fallback. */
static int take_word(const char **text, spellings *rows, size_t nr_rows, int fallback)
{
	for (size_t row = 0; row < nr_rows; row++) {
		array_for_each(word, rows[row]) {
			size_t len = *word ? strlen(*word) : 0;

			if (!len || strncasecmp(*text, *word, len) != 0 ||
			    ((*text)[len] && (*text)[len] != '-'))
				continue;
			*text += len + ((*text)[len] == '-');
			return (int)row;
		}
	}
	return fallback;
}

static void make_cache_event(struct generic_event *event, u32 cache, u32 operation, bool miss)
{
	snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache][0],
		 operations[operation][miss], miss ? "-misses" : "");
	event->alias = NULL;
	event->type = PERF_TYPE_HW_CACHE;
	event->config = cache | operation << 8 | (miss ? 1U << 16 : 0);
}

static bool find_cache_event(const char *name, struct generic_event *event)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches), -1);
	int operation, result;

	if (cache < 0 || !*name)
		return false;
	operation = take_word(&name, operations, ARRAY_SIZE(operations), 0);
	result = take_word(&name, results, ARRAY_SIZE(results), 0);
	make_cache_event(event, cache, operation, result);
	return !*name;
}

bool generic_find(const char *name, struct generic_event *event)
{
	array_for_each(plain, plain_events) {
		if (strcasecmp(name, plain->name) != 0 &&
		    (!plain->alias || strcasecmp(name, plain->alias) != 0))
			continue;
		snprintf(event->name, sizeof(event->name), "%s", plain->name);
		event->alias = plain->alias;
		event->type = plain->type;
		event->config = plain->config;
		return true;
	}
	return find_cache_event(name, event);
}

static bool makes_sense(u32 cache, u32 operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

void generic_list(string_vec *names)
{
	struct generic_event event;

	array_for_each(plain, plain_events)
		vec_push(names, mem_strdup(plain->name));
	for (u32 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u32 i = 0; i < 2 * ARRAY_SIZE(operations); i++) {
			make_cache_event(&event, cache, i / 2, i % 2);
			if (makes_sense(cache, i / 2))
				vec_push(names, mem_strdup(event.name));
		}
	}
}

/* These stand apart from the names, so that a build without 'list' leaves them out. */
static const char *const hardware_descriptions[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "Core clock cycles",
	[PERF_COUNT_HW_INSTRUCTIONS] = "Instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "Lookups in one of the caches",
	[PERF_COUNT_HW_CACHE_MISSES] = "Misses in that cache",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "Branches",
	[PERF_COUNT_HW_BRANCH_MISSES] = "Branches predicted wrongly",
	[PERF_COUNT_HW_BUS_CYCLES] = "Clock cycles of the bus",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "Cycles stalled in the front end",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "Cycles stalled in the back end",
	[PERF_COUNT_HW_REF_CPU_CYCLES] = "Cycles of a clock with a fixed rate",
};
static const char *const software_descriptions[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = "Nanoseconds, by the CPU's timer",
	[PERF_COUNT_SW_TASK_CLOCK] = "Nanoseconds of the task's CPU time",
	[PERF_COUNT_SW_PAGE_FAULTS] = "Page faults",
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = "Page faults served from memory",
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "Page faults that waited for storage",
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = "Switches to another task",
	[PERF_COUNT_SW_CPU_MIGRATIONS] = "Moves to another CPU",
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = "Unaligned accesses that trapped",
	[PERF_COUNT_SW_EMULATION_FAULTS] = "Instructions emulated in a trap",
};
static const char *const cache_titles[ARRAY_SIZE(caches)] = {
	"L1 data cache",   "L1 instruction cache", "Last-level cache", "Data TLB",
	"Instruction TLB", "Branch predictor",	   "Local memory",
};

char *generic_describe(const struct generic_event *event)
{
	if (event->type == PERF_TYPE_HARDWARE)
		return mem_strdup(hardware_descriptions[event->config]);
	if (event->type == PERF_TYPE_SOFTWARE)
		return mem_strdup(software_descriptions[event->config]);
	return mem_printf("%s: %s%s", cache_titles[event->config & 0xff],
			  operations[event->config >> 8 & 0xff][0],
			  event->config >> 16 ? " that missed" : "");
}
