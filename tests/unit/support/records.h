/* SPDX-License-Identifier: GPL-2.0 */
/* support/records.h: builds the records that a source sends, section by section. */
#ifndef SUPPORT_RECORDS_H
#define SUPPORT_RECORDS_H

#include "base/types.h"
#include "fieldprof_record.h"

#define SAMPLE_PERIOD 1000

/* Of event 0. There is only one, which each call replaces, with room for any sections. */
struct fieldprof_sample *sample_begin(enum fieldprof_context context, u64 ip);
/* Appends a section, and returns it with all but its header zeroed. */
void *sample_add_section(struct fieldprof_sample *sample, u16 kind, size_t bytes);

/* The main thread of a process. */
struct fieldprof_task *sample_add_task(struct fieldprof_sample *sample, u32 pid, const char *comm);
void sample_add_frames(struct fieldprof_sample *sample, u16 kind, enum fieldprof_walk_end end,
		       const u64 *frames, size_t count);
/* Of code that was interrupted at @pc. */
struct fieldprof_stack *sample_add_stack(struct fieldprof_sample *sample, u8 word_bytes, u64 pc,
					 u64 sp, u16 data_bytes);
struct fieldprof_mappings *sample_add_mappings(struct fieldprof_sample *sample, bool is_complete,
					       const struct fieldprof_mapping *all, size_t count);

void stack_set_word(struct fieldprof_stack *stack, u32 index, u64 word);

/* Gives the last two arguments of sample_add_frames(). */
#define FRAMES(...) (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64)

#endif
