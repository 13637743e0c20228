// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "resolve/stack_copy_walk.h"
#include "resolve/sample_sections.h"

#define USUAL_STACK_LIMIT (8U << 20) /* the kernel's default RLIMIT_STACK */
#define MAX_SIGNAL_FRAME_BYTES (32U << 10)
#define LOWEST_CODE_ADDRESS (32U << 10)

typedef u64 unwind_word;

struct unwind_memory {
	const struct fieldprof_stack *stack;
	u64 code_mask;
	bool is_32bit;
	bool has_fp2;
	bool has_back_chain;
	u64 missed; /* the last address that the copy did not have, or 0 */

	struct copy_walk *walk;
	struct files *files;
	const struct fieldprof_mappings *mappings;
	u16 machine;
	u64 other_stack; /* where a signal's frame has led to, if that is another stack; or 0 */
	bool sp_is_low;
	bool met_unknown_word;
};

/* The data may be of two places. */
static bool find_in_copy(const struct fieldprof_stack *stack, u64 address, u64 *offset)
{
	u64 end = stack->outer_at ?: stack->data_bytes;

	*offset = address - stack->registers[FIELDPROF_SP];
	if (*offset >= end && stack->outer_at &&
	    address - stack->outer_address < stack->data_bytes) {
		*offset = stack->outer_at + (address - stack->outer_address);
		end = stack->data_bytes;
	}
	return *offset < end && end - *offset >= stack->word_bytes;
}

static bool unwind_read(struct unwind_memory *memory, u64 address, u64 *word)
{
	const struct fieldprof_stack *stack = memory->stack;
	u64 offset;
	u32 narrow;

	if (!find_in_copy(stack, address, &offset)) {
		memory->missed = address;
		return false;
	}
	if (memory->is_32bit) {
		memcpy(&narrow, stack->data + offset, sizeof(narrow));
		*word = narrow;
	} else {
		memcpy(word, stack->data + offset, sizeof(*word));
	}
	return true;
}

#include "fieldprof_unwind.h"

/*
 * An arm64 return address has its signature in the bits that the kernel's address space leaves
 * free. Our first stack lies at the top of that space, unless we are a 32-bit program.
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
	memory->machine = machine;
	memory->has_fp2 = machine != EM_AARCH64;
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
	walk->pending = walk->pending ?: pending;
	return false;
}

static struct table_answer find_table(struct files *files, u64 frame, bool was_lacking)
{
	struct user_file *file = files_find(files, fieldprof_frame_file(frame));

	if (file->path)
		return files_table(files, file, (u32)frame, was_lacking);
	return file->is_awaited ? (struct table_answer){ TABLE_PENDING, NULL, &file->is_awaited } :
				  (struct table_answer){ .status = TABLE_FILE_LOST };
}

/* Returns the rule for the walk's stop, which is in a file; or NULL with its end set. */
static const struct fieldprof_rule *find_rule(struct unwind_memory *memory, bool interrupted,
					      bool was_lacking)
{
	struct copy_walk *walk = memory->walk;
	struct table_answer answer = find_table(memory->files, walk->stop, was_lacking);
	u32 offset = (u32)walk->stop, id = fieldprof_frame_file(walk->stop);

	walk->pending = answer.pending;
	walk->end = answer.status == TABLE_PENDING   ? WALK_NO_TABLE :
		    answer.status == TABLE_FILE_LOST ? FIELDPROF_WALK_NO_FILE :
		    answer.status == TABLE_NONE	     ? FIELDPROF_WALK_NO_RULE :
						       FIELDPROF_WALK_BAD_STACK;
	if (!answer.table || (!interrupted && !fieldprof_table_ends_call(answer.table, offset)))
		return NULL;
	if (!memory->code_mask)
		suit_machine(memory, code_image_machine(files_find(memory->files, id)->image));
	return fieldprof_table_rule(answer.table, offset);
}

static bool has_all_mappings(const struct unwind_memory *memory)
{
	return memory->mappings && memory->mappings->is_complete;
}

static enum unwind_target unwind_target_of(struct unwind_memory *memory, u64 word)
{
	u64 address = (word & memory->code_mask) - 1, frame, offset;
	struct copy_walk *walk = memory->walk;
	struct fieldprof_mapping mapping;
	struct table_answer answer;

	if (word < LOWEST_CODE_ADDRESS || find_in_copy(memory->stack, word, &offset))
		return UNWIND_NO_RETURN;
	if (!find_mapping(walk, memory->files, memory->mappings, address, &mapping)) {
		memory->met_unknown_word |= !has_all_mappings(memory);
		return has_all_mappings(memory) ? UNWIND_NO_RETURN : UNWIND_MAY_RETURN;
	}
	frame = mapping.frame + (address - mapping.address);
	if (!(frame & FIELDPROF_FRAME_IN_FILE))
		return UNWIND_GENERATED;
	answer = find_table(memory->files, frame, walk->source_lacks_table);
	walk->pending = walk->pending ?: answer.pending;
	return !answer.table || fieldprof_table_ends_call(answer.table, (u32)frame) ?
		       UNWIND_MAY_RETURN :
		       UNWIND_NO_RETURN;
}

#include "fieldprof_generated.h"

/* A doubt may be owed to what the agent lacks, and not to the generated code. */
static unsigned int explain_doubt(struct unwind_memory *memory, unsigned int end)
{
	if (end != FIELDPROF_WALK_GENERATED) {
		memory->walk->pending = NULL;
		memory->met_unknown_word = false;
		return end;
	}
	if (memory->walk->pending)
		return WALK_NO_TABLE;
	return memory->met_unknown_word ? WALK_NO_MAPPING : end;
}

/* Generated code is for the machine that the process's files are for. */
static bool learn_machine(struct unwind_memory *memory)
{
	for (size_t i = 0; i < mappings_count(memory->mappings) && !memory->code_mask; i++) {
		u64 frame = memory->mappings->at[i].frame;
		struct user_file *file;

		if (!(frame & FIELDPROF_FRAME_IN_FILE))
			continue;
		file = files_find(memory->files, fieldprof_frame_file(frame));
		if (file->image)
			suit_machine(memory, code_image_machine(file->image));
		else if (file->is_awaited)
			memory->walk->pending = &file->is_awaited;
	}
	return memory->code_mask;
}

static void leave_generated(struct unwind_memory *memory, struct unwind_cursor *cursor)
{
	struct copy_walk *walk = memory->walk;
	bool interrupted = cursor->interrupted;
	u64 link = 0;

	walk->end = explain_doubt(memory, learn_machine(memory) ?
						  unwind_generated(memory, cursor, &link) :
						  FIELDPROF_WALK_GENERATED);
	if (walk->end == FIELDPROF_WALK_GOES_ON && link && walk->depth)
		walk->end = FIELDPROF_WALK_GENERATED;
	if (walk->end == FIELDPROF_WALK_GOES_ON)
		walk->doubtful_link |= link;
	if (walk->end == FIELDPROF_WALK_GOES_ON || interrupted)
		walk->frames[walk->depth++] = walk->stop;
	memory->sp_is_low = memory->machine == EM_AARCH64;
}

static unsigned int step(struct unwind_memory *memory, struct unwind_cursor *cursor,
			 const struct fieldprof_rule *rule)
{
	const struct fieldprof_stack *stack = memory->stack;
	u64 sp = cursor->sp;
	bool has_anchor = rule->base < FIELDPROF_ANCHORS && sp == stack->registers[FIELDPROF_SP];
	unsigned int end;

	if (has_anchor && unwind_is_new_thread(rule, stack->anchors[rule->base]))
		return FIELDPROF_WALK_WHOLE;
	if (rule->kind >= FIELDPROF_RULE_ANCHORED)
		return unwind_anchored(memory, cursor, rule,
				       has_anchor ? stack->anchors[rule->base] : 0);
	end = unwind_step(memory, cursor, rule);
	if (rule->kind == FIELDPROF_RULE_SIGNAL && cursor->sp - sp > MAX_SIGNAL_FRAME_BYTES)
		memory->other_stack = cursor->sp;
	return end;
}

/* @callee is the frame before the walk's stop. */
static void leave_file(struct unwind_memory *memory, struct unwind_cursor *cursor, u64 callee,
		       bool was_lacking)
{
	const struct fieldprof_rule *rule = find_rule(memory, cursor->interrupted, was_lacking);
	struct copy_walk *walk = memory->walk;

	if (!rule) {
		if (cursor->interrupted)
			walk->frames[walk->depth++] = walk->stop;
		if (walk->end == FIELDPROF_WALK_BAD_STACK)
			walk->stop = callee;
		return;
	}
	if (rule->kind == FIELDPROF_RULE_COROUTINE && !cursor->interrupted) {
		walk->end = FIELDPROF_WALK_WHOLE;
		return;
	}
	if (memory->sp_is_low) {
		walk->end = explain_doubt(memory, unwind_raise_sp(memory, cursor, rule));
		if (walk->end != FIELDPROF_WALK_GOES_ON) {
			walk->stop = callee;
			return;
		}
		memory->sp_is_low = false;
	}
	/* No call led to a signal's trampoline. */
	walk->stop += rule->kind == FIELDPROF_RULE_SIGNAL && !cursor->interrupted;
	walk->frames[walk->depth++] = walk->stop;
	walk->end = step(memory, cursor, rule);
}

static void end_outside_code(struct unwind_memory *memory, const struct unwind_cursor *cursor,
			     bool is_first)
{
	struct copy_walk *walk = memory->walk;

	if (!has_all_mappings(memory))
		walk->end = walk->pending ? WALK_NO_TABLE : WALK_NO_MAPPING;
	else
		walk->end = cursor->interrupted ? WALK_NO_MAPPING : FIELDPROF_WALK_BAD_STACK;
	if (!cursor->interrupted)
		return;
	/* The module gives the first frame beside the copy. */
	if (!is_first || !walk->stop)
		walk->stop = cursor->pc & FIELDPROF_FRAME_ADDRESS;
	walk->frames[walk->depth++] = walk->stop;
}

/* A word that is not in the copy need not be missing from the stack. */
static unsigned int explain_bad_stack(const struct unwind_memory *memory)
{
	const struct fieldprof_stack *stack = memory->stack;
	u64 offset = memory->missed - stack->registers[FIELDPROF_SP];

	if (!memory->missed)
		return FIELDPROF_WALK_BAD_STACK;
	if (memory->other_stack && memory->missed - memory->other_stack < USUAL_STACK_LIMIT)
		return WALK_OFF_SIGNAL_STACK;
	if (offset < stack->asked_bytes)
		return WALK_AT_HOLE;
	return offset < USUAL_STACK_LIMIT ? WALK_PAST_COPY : FIELDPROF_WALK_BAD_STACK;
}

void copy_walk_run(struct copy_walk *walk, struct files *files, const struct fieldprof_stack *stack,
		   const struct fieldprof_mappings *mappings)
{
	struct unwind_memory memory = {
		.stack = stack,
		.is_32bit = stack->word_bytes == sizeof(u32),
		.walk = walk,
		.files = files,
		.mappings = mappings,
		.sp_is_low = stack->sp_is_low,
	};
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

		if (walk->depth == ARRAY_SIZE(walk->frames)) {
			walk->end = FIELDPROF_WALK_TOO_DEEP;
			return;
		}
		if (unwind_kernel_helper(&memory, &cursor)) {
			walk->stop = walk->frames[walk->depth++] = address;
			continue;
		}
		if (address - mapping.address >= mapping.bytes &&
		    !find_mapping(walk, files, mappings, address, &mapping)) {
			end_outside_code(&memory, &cursor, is_first);
			break;
		}
		walk->stop = mapping.frame + (address - mapping.address);
		if (walk->stop & FIELDPROF_FRAME_IN_FILE)
			leave_file(&memory, &cursor, callee, is_first && walk->source_lacks_table);
		else
			leave_generated(&memory, &cursor);
	}
	if (walk->pending)
		ask_for_all(files, mappings);
	if (walk->end == FIELDPROF_WALK_BAD_STACK ||
	    (walk->end == FIELDPROF_WALK_NO_FRAME && memory.missed))
		walk->end = explain_bad_stack(&memory);
}
