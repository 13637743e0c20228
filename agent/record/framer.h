/* SPDX-License-Identifier: GPL-2.0 */
/* record/framer.h: turns a run-time address into a frame that any machine can name. */
#ifndef RECORD_FRAMER_H
#define RECORD_FRAMER_H

#include "profile/dict.h"
#include "track/images.h"
#include "track/kernel.h"

struct framer;

/* Borrows everything. @kernel is NULL if no sample can come from there. */
struct framer *framer_new(struct dict *dict, struct images *images, struct kernel *kernel);
void framer_free(struct framer *framer);

/* From now on a frame with a name has no offset: far fewer frames, but no lines for them. */
void framer_omit_offsets(struct framer *framer);

/* Catches up with modules and JIT maps, which is too dear for each address. */
void framer_begin_batch(struct framer *framer);
/* Whether, since the last call, an address may have come to mean another frame. */
bool framer_names_changed(struct framer *framer);

/* Both take a NULL @mapping, for an address that lies in none. */
u32 framer_binary(struct framer *framer, u32 pid, struct mapping *mapping);
/* Returns the stack in which @caller calls that frame. */
u32 framer_user_stack(struct framer *framer, u32 caller, u32 pid, struct mapping *mapping,
		      u64 address);

/* Narrows @span to a time in which @address means the same. */
u32 framer_kernel(struct framer *framer, u64 address, u64 time_ns, struct span *span);
/* Equal for two addresses in one kernel function; 0 if that is not known. */
u64 framer_kernel_function(struct framer *framer, u64 address);

#endif
