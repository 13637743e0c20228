/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinds one frame of code that was generated at run time, which has no table, by its frame record: the
 * caller's frame pointer and the return address, side by side. PowerPC has its back chain instead.
 *
 * In a prologue, or in code that keeps no frame, the frame pointer is still a caller's, and following
 * it would skip that caller. The true return address is then in the link register, or on the stack
 * below the record. So a record is trusted only if neither place has anything like one.
 *
 * The file that includes this has included fieldprof_unwind.h, and defines before it:
 *
 *	enum unwind_target unwind_target_of(struct unwind_memory *memory, unwind_word word)
 */
#ifndef FIELDPROF_GENERATED_H
#define FIELDPROF_GENERATED_H

#define UNWIND_MAX_GENERATED_FRAME_BYTES 4096

static inline unsigned int unwind_word_bytes(const struct unwind_memory *memory)
{
	return memory->is_32bit ? sizeof(__u32) : sizeof(__u64);
}

static inline bool unwind_is_near(unwind_word sp, unwind_word address)
{
	return address - sp <= UNWIND_MAX_GENERATED_FRAME_BYTES && address % sizeof(__u32) == 0;
}

/* Goes on if no word from @at up to @end could be a return address. */
static inline enum fieldprof_walk_end unwind_search_frame(struct unwind_memory *memory,
							  unwind_word at, unwind_word end)
{
	unwind_word word;

	for (; at < end; at += unwind_word_bytes(memory)) {
		if (!unwind_read(memory, at, &word))
			return FIELDPROF_WALK_BAD_STACK;
		if (unwind_target_of(memory, word) != UNWIND_NO_RETURN)
			return FIELDPROF_WALK_GENERATED;
	}
	return FIELDPROF_WALK_GOES_ON;
}

/* PowerPC's epilogue may give up the frame first, and get the return address through r0 later. */
static inline bool unwind_is_leaving(struct unwind_memory *memory,
				     const struct unwind_cursor *cursor, unwind_word pc)
{
	unwind_word places[] = { unwind_value(memory, cursor->fp2), 0 };
	unsigned int i;

	if (!unwind_read(memory, cursor->sp + sizeof(__u32), &places[1]))
		return true;
	for (i = 0; i < 2; i++)
		if (places[i] != pc && places[i] != cursor->lr &&
		    unwind_target_of(memory, places[i]) != UNWIND_NO_RETURN)
			return true;
	return false;
}

static inline bool unwind_link_allows(struct unwind_memory *memory,
				      const struct unwind_cursor *cursor, unwind_word pc,
				      unwind_word *doubtful_link)
{
	unwind_word link = cursor->lr & memory->code_mask;
	enum unwind_target target;

	if (!cursor->interrupted || link == (pc & memory->code_mask))
		return true;
	if (memory->has_back_chain && unwind_is_leaving(memory, cursor, pc))
		return false;
	target = unwind_target_of(memory, link);
	if (target == UNWIND_GENERATED)
		*doubtful_link = link;
	return target != UNWIND_MAY_RETURN;
}

/* ARM code has its record at r11, and Thumb code at r7. The nearer one is the newer. */
static inline struct unwind_register *unwind_record_register(struct unwind_memory *memory,
							     struct unwind_cursor *cursor)
{
	if (memory->is_32bit && unwind_value(memory, cursor->fp2) - cursor->sp <
					unwind_value(memory, cursor->fp) - cursor->sp)
		return &cursor->fp2;
	return &cursor->fp;
}

/*
 * As unwind_step(). It sets *@doubtful_link if the step depends on that: see struct fieldprof_link.
 * On arm64 a record may lie anywhere in its frame, so the new stack pointer may be too low.
 */
static inline enum fieldprof_walk_end unwind_generated(struct unwind_memory *memory,
						       struct unwind_cursor *cursor,
						       unwind_word *doubtful_link)
{
	struct unwind_register *fp = unwind_record_register(memory, cursor);
	const unsigned int bytes = unwind_word_bytes(memory);
	unwind_word record = unwind_value(memory, *fp), pc;
	enum fieldprof_walk_end end;

	if (memory->has_back_chain && !unwind_read(memory, cursor->sp, &record))
		return FIELDPROF_WALK_BAD_STACK;
	if (!unwind_is_near(cursor->sp, record))
		return FIELDPROF_WALK_NO_FRAME;
	if (!unwind_read(memory, record + bytes, &pc))
		return FIELDPROF_WALK_BAD_STACK;
	if (unwind_target_of(memory, pc) == UNWIND_NO_RETURN)
		return FIELDPROF_WALK_GENERATED;
	if (!unwind_link_allows(memory, cursor, pc, doubtful_link))
		return FIELDPROF_WALK_GENERATED;
	/* PowerPC's ABI lets no code make a call without a frame. */
	end = memory->has_back_chain ? FIELDPROF_WALK_GOES_ON :
				       unwind_search_frame(memory, cursor->sp, record);
	if (end != FIELDPROF_WALK_GOES_ON)
		return end;

	cursor->fp = cursor->fp2 = (struct unwind_register){ 0, 0 };
	fp->saved_at = record;
	cursor->pc = pc & memory->code_mask;
	cursor->sp = memory->has_back_chain ? record : record + 2 * bytes;
	cursor->interrupted = false;
	return FIELDPROF_WALK_GOES_ON;
}

/*
 * For compiled code on arm64 that has called generated code, and whose @rule needs the stack pointer.
 * Finds that from the compiled code's own record, unless the frame pointer could be a caller's.
 */
static inline enum fieldprof_walk_end unwind_raise_sp(struct unwind_memory *memory,
						      struct unwind_cursor *cursor,
						      const struct fieldprof_rule *rule)
{
	unwind_word record = unwind_value(memory, cursor->fp), lowest;
	enum fieldprof_walk_end end;

	if (rule->kind == FIELDPROF_RULE_CALLED ? rule->base != FIELDPROF_SP :
						  rule->kind != FIELDPROF_RULE_SIGNAL)
		return FIELDPROF_WALK_GOES_ON;
	lowest = cursor->sp + rule->cfa + rule->fp;
	if (rule->kind == FIELDPROF_RULE_SIGNAL || rule->fp & FIELDPROF_SLOT_SAME ||
	    rule->pc != rule->fp + (__s32)sizeof(__u64) || !unwind_is_near(lowest, record))
		return FIELDPROF_WALK_GENERATED;
	end = unwind_search_frame(memory, lowest, record);
	if (end == FIELDPROF_WALK_GOES_ON)
		cursor->sp += record - lowest;
	return end;
}

#endif
