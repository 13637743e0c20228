/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/rulebook.h: the rule at each place in each binary, worked out once. */
#ifndef UNWIND_RULEBOOK_H
#define UNWIND_RULEBOOK_H

#include "track/images.h"
#include "unwind/rule.h"

struct ruling {
	struct unwind_rule rule;
	bool readable; /* the binary is; if not, nothing else here means anything */
	bool follows_call;
	bool has_thumb; /* bit 0 of an address is no part of it */
};

struct question {
	u32 pid;
	u64 address; /* at run time, with any Thumb bit */
	bool is_return;
	bool mode_unknown; /* the Thumb bit is missing */
	u8 word_bytes;
};

struct rulebook;

/* Borrows @images. */
struct rulebook *rulebook_new(struct images *images);
void rulebook_free(struct rulebook *book);

/* The answer lasts until the next call. */
const struct ruling *rulebook_ask(struct rulebook *book, struct mapping *mapping,
				  const struct question *question);
/* Closes the files that it holds, which would keep a file system busy. The rules stay. */
void rulebook_close_files(struct rulebook *book);

#endif
