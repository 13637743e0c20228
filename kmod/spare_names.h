/* SPDX-License-Identifier: GPL-2.0 */
/*
 * spare_names.h: paths that handlers have noted, for files on which they could take no reference.
 *
 * On PREEMPT_RT that is so for every file of a real-time task, and one that keeps the worker from
 * running until it exits would leave its files nameless.
 */
#ifndef FIELDPROF_SPARE_NAMES_H
#define FIELDPROF_SPARE_NAMES_H

#include <linux/slab.h>

#include "inode_path.h"

#define SPARE_NAMES (IS_ENABLED(CONFIG_PREEMPT_RT) ? 32 : 0)

struct spare_name {
	u32 id; /* of the file; inverted while it is filled in, and 0 while it is free */
	u16 start;
	bool is_whole;
	char text[249];
};

/* Starts out zeroed. */
struct spare_names {
	struct spare_name at[SPARE_NAMES];
};

/* Does nothing if all are taken. Context: an overflow handler, whose task maps the file. */
static inline void spare_names_note(struct spare_names *names, u32 id, const struct inode *inode)
{
	struct spare_name *name;
	struct dentry scratch;
	char *at;

	for (name = names->at; name < names->at + SPARE_NAMES; name++) {
		if (READ_ONCE(name->id) || cmpxchg(&name->id, 0, ~id))
			continue;
		at = name->text + sizeof(name->text) - 1;
		name->is_whole = !inode_path_prepend(inode, name->text, &at, &scratch);
		name->start = at - name->text;
		/* Pairs with the acquire in spare_names_take(). */
		smp_store_release(&name->id, *at ? id : 0);
		return;
	}
}

/*
 * Frees the file's entries, and returns its path, to kfree(); or NULL. A path whose start is not known
 * begins with "//unknown". Context: process, one caller at a time.
 */
static inline char *spare_names_take(struct spare_names *names, u32 id)
{
	struct spare_name *name;
	char *path = NULL;

	for (name = names->at; name < names->at + SPARE_NAMES; name++) {
		/* Pairs with the release in spare_names_note(). */
		if (smp_load_acquire(&name->id) != id)
			continue;
		path = path  ?:
			       kasprintf(GFP_KERNEL, "%s%s", name->is_whole ? "" : "//unknown",
					 name->text + name->start);
		/* Pairs with the cmpxchg() in spare_names_note(). */
		smp_store_release(&name->id, 0);
	}
	return path;
}

#endif
