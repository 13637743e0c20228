// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "resolve/copy_walk.h"

#define USUAL_STACK_LIMIT (8U << 20) /* the kernel's default RLIMIT_STACK */

typedef u64 unwind_word;

struct unwind_memory {
	const struct fieldprof_stack *stack;
	u64 code_mask;
	bool is_narrow;
	bool has_back_chain;
	bool ran_past; /* the end of the copy, though not that of any stack */
};

/* Turns an offset from the stack pointer into one in the data, which may have a gap. */
static bool find_in_copy(const struct fieldprof_stack *stack, u64 *offset)
{
	u64 inner_bytes = stack->outer_at ?: stack->data_bytes;
	u64 gap_bytes = stack->outer_at ? stack->whole_bytes - stack->data_bytes : 0;

	if (*offset < inner_bytes)
		return inner_bytes - *offset >= stack->word_bytes;
	if (*offset < inner_bytes + gap_bytes || *offset - gap_bytes >= stack->data_bytes ||
	    stack->data_bytes - (*offset - gap_bytes) < stack->word_bytes)
		return false;
	*offset -= gap_bytes;
	return true;
}

static bool unwind_read(struct unwind_memory *memory, u64 address, u64 *word)
{
	const struct fieldprof_stack *stack = memory->stack;
	u64 offset = address - stack->registers[FIELDPROF_SP];
	u32 narrow;

	if (!find_in_copy(stack, &offset)) {
		memory->ran_past = offset < USUAL_STACK_LIMIT;
		return false;
	}
	if (memory->is_narrow) {
		memcpy(&narrow, stack->data + offset, sizeof(narrow));
		*word = narrow;
	} else {
		memcpy(word, stack->data + offset, sizeof(*word));
	}
	return true;
}

#include "fieldprof_unwind.h"

/*
 * An arm64 return address has its signature in the bits that the kernel's address space leaves free.
 * Our first stack lies at the top of that space, unless we are a 32-bit program.
 */
static u64 signature_mask(void)
{
	static const int small_spaces[] = { 36, 39, 42 };
	u64 stack = getauxval(AT_RANDOM);

	array_for_each(bits, small_spaces)
		if (stack >> (*bits - 1) == 1)
			return (1ULL << *bits) - 1;
	return (1ULL << 48) - 1;
}

static void suit_machine(struct unwind_memory *memory, u16 machine)
{
	memory->has_back_chain = machine == EM_PPC;
	memory->code_mask = machine == EM_AARCH64 ? signature_mask() :
			    machine == EM_ARM	  ? ~1ULL :
						    FIELDPROF_FRAME_ADDRESS;
}

/* Without the file, all that is known is the page. */
static struct fieldprof_mapping whole_segment(const struct fieldprof_mapping *witness,
					      const struct user_file *file)
{
	u32 offset = (u32)witness->frame, start, end;

	if (!file->image || !code_image_segment(file->image, offset, &start, &end)) {
		start = offset & -getpagesize();
		end = start + getpagesize();
	}
	return (struct fieldprof_mapping){ witness->address - (offset - start),
					   witness->frame - (offset - start), end - start };
}

static size_t mappings_count(const struct fieldprof_mappings *mappings)
{
	return mappings ? (mappings->section.bytes - sizeof(*mappings)) / sizeof(*mappings->at) : 0;
}

/* By the time that a walk which waits gets to a file, that may be gone. */
static void ask_for_all(struct files *files, const struct fieldprof_mappings *mappings)
{
	for (size_t i = 0; i < mappings_count(mappings); i++)
		if (mappings->at[i].frame & FIELDPROF_FRAME_IN_FILE)
			files_find(files, fieldprof_frame_file(mappings->at[i].frame));
}

/* Leaves @walk with what to wait for if a file that has yet to be opened might hold @address. */
static bool find_mapping(struct copy_walk *walk, struct files *files,
			 const struct fieldprof_mappings *mappings, u64 address,
			 struct fieldprof_mapping *found)
{
	const bool *pending = NULL;

	for (size_t i = 0; i < mappings_count(mappings); i++) {
		*found = mappings->at[i];
		if (!found->bytes && found->frame & FIELDPROF_FRAME_IN_FILE) {
			struct user_file *file =
				files_find(files, fieldprof_frame_file(found->frame));

			if (file->is_awaited)
				pending = &file->is_awaited;
			*found = whole_segment(&mappings->at[i], file);
		}
		if (address - found->address < found->bytes)
			return true;
	}
	walk->pending = pending;
	return false;
}

/* Returns the rule for @walk's stop, or NULL with its end set. */
static const struct fieldprof_rule *find_rule(struct copy_walk *walk, struct files *files,
					      struct unwind_memory *memory, bool interrupted,
					      bool was_lacking)
{
	u32 offset = (u32)walk->stop;
	struct table_answer answer = { .status = TABLE_FILE_LOST };
	struct user_file *file;

	if (!(walk->stop & FIELDPROF_FRAME_IN_FILE)) {
		walk->end = FIELDPROF_WALK_GENERATED;
		return NULL;
	}
	file = files_find(files, fieldprof_frame_file(walk->stop));
	if (file->path)
		answer = files_table(files, file, offset, was_lacking);
	else if (file->is_awaited)
		answer = (struct table_answer){ TABLE_PENDING, NULL, &file->is_awaited };
	walk->pending = answer.pending;
	walk->end = answer.status == TABLE_PENDING   ? WALK_NO_TABLE :
		    answer.status == TABLE_FILE_LOST ? FIELDPROF_WALK_NO_FILE :
		    answer.status == TABLE_NONE	     ? FIELDPROF_WALK_NO_RULE :
						       FIELDPROF_WALK_BAD_STACK;
	if (!answer.table || (!interrupted && !fieldprof_table_ends_call(answer.table, offset)))
		return NULL;
	if (!memory->code_mask)
		suit_machine(memory, code_image_machine(file->image));
	return fieldprof_table_rule(answer.table, offset);
}

static unsigned int step(struct unwind_memory *memory, struct unwind_cursor *cursor,
			 const struct fieldprof_rule *rule)
{
	const struct fieldprof_stack *stack = memory->stack;
	bool has_anchor = rule->base < FIELDPROF_ANCHORS &&
			  cursor->sp == stack->registers[FIELDPROF_SP];

	if (rule->kind < FIELDPROF_RULE_ANCHORED)
		return unwind_step(memory, cursor, rule);
	return unwind_anchored(memory, cursor, rule, has_anchor ? stack->anchors[rule->base] : 0);
}

static unsigned int end_outside_code(const struct fieldprof_mappings *mappings, bool interrupted)
{
	if (!mappings || !mappings->is_complete)
		return WALK_NO_TABLE;
	return interrupted ? FIELDPROF_WALK_NO_FILE : FIELDPROF_WALK_BAD_STACK;
}

void copy_walk_run(struct copy_walk *walk, struct files *files, const struct fieldprof_stack *stack,
		   const struct fieldprof_mappings *mappings)
{
	struct unwind_memory memory = { .stack = stack,
					.is_narrow = stack->word_bytes == sizeof(u32) };
	struct unwind_cursor cursor = {
		.pc = stack->pc,
		.sp = stack->registers[FIELDPROF_SP],
		.lr = stack->registers[FIELDPROF_LR],
		.fp.value = stack->registers[FIELDPROF_FP],
		.fp2.value = stack->registers[FIELDPROF_FP2],
		.interrupted = stack->interrupted,
	};
	struct fieldprof_mapping mapping = {};

	walk->pending = NULL;
	walk->end = FIELDPROF_WALK_GOES_ON;
	for (bool is_first = true; walk->end == FIELDPROF_WALK_GOES_ON; is_first = false) {
		u64 address = cursor.pc - !cursor.interrupted, callee = walk->stop;
		const struct fieldprof_rule *rule = NULL;

		if (walk->depth == ARRAY_SIZE(walk->frames)) {
			walk->end = FIELDPROF_WALK_TOO_DEEP;
			return;
		}
		if (address - mapping.address < mapping.bytes ||
		    find_mapping(walk, files, mappings, address, &mapping)) {
			walk->stop = mapping.frame + (address - mapping.address);
			rule = find_rule(walk, files, &memory, cursor.interrupted,
					 is_first && walk->source_lacks_table);
		} else {
			walk->end = end_outside_code(mappings, cursor.interrupted);
			/* The module gives the first frame beside the copy. */
			if (cursor.interrupted && !(is_first && callee))
				walk->stop = address & FIELDPROF_FRAME_ADDRESS;
		}
		if (walk->end == FIELDPROF_WALK_BAD_STACK && !rule)
			walk->stop = callee;
		/* No call led to a signal's trampoline. */
		if (rule && rule->kind == FIELDPROF_RULE_SIGNAL && !cursor.interrupted)
			walk->stop++;
		if (rule || cursor.interrupted)
			walk->frames[walk->depth++] = walk->stop;
		if (rule)
			walk->end = step(&memory, &cursor, rule);
	}
	if (walk->pending)
		ask_for_all(files, mappings);
	if (walk->end == FIELDPROF_WALK_BAD_STACK && memory.ran_past)
		walk->end = WALK_PAST_COPY;
}
