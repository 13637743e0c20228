/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind_tables.h: the unwind tables that the agent has sent to a capture. Each is checked when it
 * arrives, never changes, and is freed only after an RCU grace period.
 */
#ifndef FIELDPROF_UNWIND_TABLES_H
#define FIELDPROF_UNWIND_TABLES_H

#include <linux/jiffies.h>
#include <linux/list.h>
#include <linux/netlink.h>
#include <linux/rcupdate.h>

#include "fieldprof_table.h"

/* In place of a table: the owner has none to give. */
#define TABLE_WITHHELD ((const struct fieldprof_table *)1)

struct table_list {
	unsigned int nr_parts;
	const struct fieldprof_table *parts[];
};

/* In place of a time, for a file that the owner has only announced. */
#define FILE_NEVER_USED 0

/* The tables of one file. A zeroed structure has none. */
struct file_tables {
	struct table_list __rcu *list;
	unsigned long missed; /* a bit for each part that a handler has lacked, modulo the bits */
	unsigned long used; /* when a sample last named the file, in jiffies */
	struct list_head node; /* with the others that have a list */
};

/* Whether @a has gone unused for longer than @b. */
static inline bool file_tables_are_staler(const struct file_tables *a, const struct file_tables *b)
{
	unsigned long a_used = READ_ONCE(a->used), b_used = READ_ONCE(b->used);

	return b_used != FILE_NEVER_USED &&
	       (a_used == FILE_NEVER_USED || time_before(a_used, b_used));
}

struct table_piece {
	u32 file;
	u32 part;
	u32 table_bytes;
	u32 offset;
	const void *data;
	u32 bytes;
};

struct unwind_tables {
	struct list_head files;
	size_t bytes;
	struct fieldprof_table *arriving; /* the table whose pieces are coming, or NULL */
	struct table_piece awaited; /* the next of those, without its data */
};

/* Context: process. The caller lets one run at a time. */
void unwind_tables_init(struct unwind_tables *tables);
/* All files' tables must have been dropped. */
void unwind_tables_destroy(struct unwind_tables *tables);
/* Does FIELDPROF_CMD_TABLE, for a file that has @nr_parts. */
int unwind_tables_take_piece(struct unwind_tables *tables, struct file_tables *file,
			     unsigned int nr_parts, const struct table_piece *piece,
			     struct netlink_ext_ack *ack);
/* No handler may still be using them. */
void unwind_tables_drop(struct unwind_tables *tables, struct file_tables *file);

/* Returns NULL if it has yet to come, or TABLE_WITHHELD. Context: any, with interrupts off. */
static __always_inline const struct fieldprof_table *unwind_tables_find(struct file_tables *file,
									u32 offset)
{
	const struct table_list *list = rcu_dereference_sched(file->list);
	u32 part = offset >> FIELDPROF_PART_BITS;

	if (unlikely(!list))
		return NULL;
	/* Pairs with the release in install(). */
	return likely(part < list->nr_parts) ? smp_load_acquire(&list->parts[part]) :
					       TABLE_WITHHELD;
}

/* Returns whether this is the first time, when the owner should hear of it at once. */
static inline bool unwind_tables_note_miss(struct file_tables *file, u32 offset)
{
	return !test_and_set_bit((offset >> FIELDPROF_PART_BITS) % BITS_PER_LONG, &file->missed);
}

#endif
