/* SPDX-License-Identifier: GPL-2.0 */
/*
 * file_ids.h: gives an ID to each file that a capture's samples fall in, and opens it for the
 * agent.
 *
 * A handler finds or adds a file by its inode, with no lock and no allocation. So that the owner
 * can open it even if its process is gone by then, the handler also takes a reference, which the
 * worker drops after FIELDPROF_HOLD_MS. Beyond that nothing is pinned: an inode is only ever
 * compared. So a file that the owner has announced may have another inode by the time it runs, and
 * is then known by its stamp and its first bytes.
 */
#ifndef FIELDPROF_FILE_IDS_H
#define FIELDPROF_FILE_IDS_H

#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "fieldprof_record.h"
#include "file_stamp.h"
#include "spare_names.h"
#include "unwind_tables.h"

/*
 * The slots are a set-associative cache. A file goes in the first free way of the set that it hashes
 * to, or of the next few sets. The low bits of its ID are its slot.
 */
#define FILE_SETS 128
#define FILE_WAYS 8
#define FILE_SETS_TRIED 4
#define FILE_SLOTS (FILE_SETS * FILE_WAYS)

/* The references through which a file can be opened later. The handler that clears a bit takes one. */
enum file_want {
	FILE_WANTS_HOLD, /* to its struct file */
	FILE_WANTS_MAPPER, /* to an address space that maps it */
};

struct code_file {
	const struct inode *inode; /* or NULL, or one of two markers */
	struct file_stamp stamp;
	u32 id;
	unsigned long wants;
	struct file_tables tables;

	u32 head_sum; /* 0 unless the owner has announced it */
	bool hold_has_begun; /* the worker has seen the reference, at @held_since */
	unsigned long held_since;
	struct file *held;
	/* Where it was mapped, if the mappings could not be searched at the time. */
	struct mm_struct *mapper;
	unsigned long mapped_at;

	char *path; /* this and the next two are guarded by the lock */
	struct file *kept; /* for an owner that is awaited */
	unsigned long spent; /* bits of @wants that no handler has, and whose field is empty */
	unsigned int links;
	u64 modified_ns;
};

struct file_ids {
	struct code_file slots[FILE_SLOTS];
	DECLARE_BITMAP(holding, FILE_SLOTS); /* those that a handler has left a reference in */
	DECLARE_BITMAP(crowded, FILE_SETS);
	struct irq_work *announce; /* an heir changes it with WRITE_ONCE() */
	bool is_resident; /* no owner will ask soon, so a file is held only until its path is learnt */
	bool awaits_owner; /* one comes minutes later, and no file is forgotten until then */
	struct irq_work wake;
	struct delayed_work upkeep;
	struct mutex lock; /* keeps a file in its slot, and guards the tables */
	struct unwind_tables tables;
	struct spare_names names;
};

/* @announce is queued when the owner should hear of a sample at once. */
struct file_ids *file_ids_alloc(struct irq_work *announce);
/* No handler may still be running. Takes NULL. */
void file_ids_free(struct file_ids *files);

/*
 * Does FIELDPROF_CMD_OPEN. Returns the path, to kfree(), or an ERR_PTR(). *@opened is NULL if the file
 * cannot be opened.
 */
char *file_ids_open(struct file_ids *files, u32 id, struct file **opened);

/* Does FIELDPROF_CMD_EXPECT. Returns the ID, or a negative errno. */
int file_ids_expect(struct file_ids *files, int fd, bool *has_tables, struct netlink_ext_ack *ack);

/* Does FIELDPROF_CMD_TABLE. */
int file_ids_take_table(struct file_ids *files, const struct table_piece *piece,
			struct netlink_ext_ack *ack);

/* The rest is for handlers. Context: any, with interrupts off. */

static __always_inline unsigned int file_first_way(const struct file_stamp *stamp)
{
	return reciprocal_scale(__hash_32(stamp->ino + stamp->changed_ns),
				FILE_SETS - FILE_SETS_TRIED + 1) *
	       FILE_WAYS;
}

static __always_inline bool file_is(const struct code_file *file, const struct inode *inode)
{
	struct file_stamp stamp;

	/* Pairs with the release in fill_slot(). */
	if (unlikely(smp_load_acquire(&file->inode) != inode))
		return false;
	stamp = file_stamp_of(inode);
	return likely(file_stamps_are_equal(&file->stamp, &stamp));
}

static __always_inline void file_note_use(struct code_file *file)
{
	WRITE_ONCE(file->tables.used, jiffies);
}

static __always_inline struct code_file *file_ids_find(struct file_ids *files,
						       const struct inode *inode)
{
	const struct file_stamp stamp = file_stamp_of(inode);
	struct code_file *file = &files->slots[file_first_way(&stamp)],
			 *end = file + FILE_SETS_TRIED * FILE_WAYS;

	/* No file has gone past a slot that was never used. */
	while (!file_is(file, inode))
		if ((!READ_ONCE(file->stamp.sb) && !READ_ONCE(file->inode)) || ++file == end)
			return NULL;
	file_note_use(file);
	return file;
}

/* Returns NULL if those sets are full, which lasts until the worker has run. */
struct code_file *file_ids_add(struct file_ids *files, const struct inode *inode);

/* Each does nothing unless @file wants it. The caller keeps @mapped or @mm alive. */
void file_ids_offer_hold(struct file_ids *files, struct code_file *file, struct file *mapped);
void file_ids_offer_mapper(struct file_ids *files, struct code_file *file, struct mm_struct *mm,
			   unsigned long address);

static __always_inline struct code_file *file_of_frame(struct file_ids *files, u64 frame)
{
	return &files->slots[fieldprof_frame_file(frame) % FILE_SLOTS];
}

#endif
