/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/resolver.h: turns a source's records into samples with a task and a stack, for a sink.
 *
 * A sample that needs a file to be opened, or a table to be loaded or made, waits. So the sink gets
 * them in no order of time.
 *
 * The resolver owns the dictionary. Whoever keeps a closed window copies it into a dictionary of
 * its own, so that the resolver can start afresh between windows.
 */
#ifndef RESOLVE_RESOLVER_H
#define RESOLVE_RESOLVER_H

#include "profile/dict.h"
#include "source/source.h"
#include "track/kernel.h"

/* Its IDs are those of resolver_dict(). One that carries a group's counts comes once for each. */
struct resolved_sample {
	u64 time_ns; /* in user code, 0 unless the source was asked for times */
	u64 count; /* if there is no period */
	u32 period;
	u32 task;
	u32 stack;
	u32 cpu;
	u16 event;
	u16 context;
};

/* A record of scheduling. */
struct resolved_switch {
	u64 time_ns;
	struct fieldprof_switch what;
	u32 task; /* for a wake-up, the waker */
	u32 stack; /* ID_NONE if it has none */
};

struct sample_sink {
	void (*take)(struct sample_sink *sink, const struct resolved_sample *samples, size_t count);
	/* NULL if the source makes none. */
	void (*take_switch)(struct sample_sink *sink, int cpu,
			    const struct resolved_switch *resolved);
};

/* When unwind tables are made. */
enum table_pace {
	/* Once waiting for them has cost about as much as making them; then at full speed. */
	TABLES_WHEN_WORTHWHILE,
	/* At once, but only while the process stays under 1% of a CPU. */
	TABLES_WITHIN_BUDGET,
};

struct table_options {
	const char *folder; /* of the cache; may be NULL */
	u64 folder_bytes;
	size_t memory_bytes; /* each for waiting samples, for idle tables and for copies of files */
	enum table_pace pace;
};

/* All that it points to must outlive the resolver. */
struct resolver_config {
	struct sample_sink *sink;
	struct kernel *kernel; /* NULL if no sample can come from there */
	bool stacks;
	u32 usual_stacks; /* that the dictionary has room for from the start */
	bool omits_task_ids;
	bool omits_kernel_offsets; /* far fewer frames, but no lines for them */
	bool preloads; /* gives the source the tables that exist, before their files run */
	bool may_outrun_load; /* at a high priority, while stacks are lost for want of tables */
	struct table_options tables;
};

struct resolver;

struct resolver *resolver_new(const struct resolver_config *config);
/* Takes NULL. */
void resolver_free(struct resolver *resolver);
/* Must come before a source's first record, when none of an earlier source's samples waits. */
void resolver_set_source(struct resolver *resolver, struct source *source, unsigned int nr_events);

/* It stays in place, and only grows, until resolver_renew_dict(). Others may add to it. */
struct dict *resolver_dict(struct resolver *resolver);
/* Empties the dictionary. Nobody may still hold one of its IDs. */
void resolver_renew_dict(struct resolver *resolver);

/*
 * Takes a batch of struct fieldprof_sample, up to the first that is malformed. Returns how many,
 * without records of scheduling.
 */
size_t resolver_add(struct resolver *resolver, int cpu, const void *records, size_t len);

/* Whether so many wait that the next batch might have no room to. */
bool resolver_is_crowded(const struct resolver *resolver);

/* Context for the rest: outside the source's callbacks. More samples come in during the call. */

/*
 * Opens files, loads tables, and makes a little of one. If @is_urgent, a table is always
 * worthwhile.
 */
void resolver_work(struct resolver *resolver, bool is_urgent);
/*
 * For samples that have piled up in the source: works for as long as its pace allows, or a little
 * longer if the process @was_starved, and leaves room for the next batches to wait for their names.
 */
void resolver_catch_up(struct resolver *resolver, bool was_starved);
/* When resolver_work() should be called next, if no samples come before; U64_MAX if there is no need. */
u64 resolver_due_ns(const struct resolver *resolver);
/* The time of the earliest sample that waits, or U64_MAX. */
u64 resolver_earliest_waiting_ns(const struct resolver *resolver);
/* Looks for kernel modules that have come or gone. Call it about once a second. */
void resolver_check_modules(struct resolver *resolver);
/* Hands over all samples that wait. Each keeps its function, and its stack is marked. */
void resolver_give_up(struct resolver *resolver);
/* After the source's last flush: hands over all samples, making the tables if its pace allows. */
void resolver_finish(struct resolver *resolver);
/* Then, for a second or two, makes the other tables of the same files, for the next run to find. */
void resolver_fill_cache(struct resolver *resolver);

#endif
