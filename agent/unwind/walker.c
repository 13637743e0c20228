// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/auxv.h>

#include "fieldprof_netlink.h"
#include "unwind/walker.h"

#define QUEUED_BITS 11
#define USUAL_STACK_LIMIT (8U << 20) /* the kernel's default RLIMIT_STACK */

/* A time in which the module may have applied one binary's rules to another. */
struct stale_time {
	u32 pid;
	struct span span;
};

struct walker {
	struct tracker *tracker;
	struct rulebook *book;
	u64 code_mask;
	struct lessons lessons;
	u16 queued[1 << QUEUED_BITS]; /* by a hash of its key, where a lesson may be already */
	VEC(struct stale_time) stale;
	struct walk walk;
	/* Of the walk that is under way. */
	const struct fieldprof_sample *sample;
	const struct fieldprof_stack *stack;
	struct span *span;
	u64 registers[UNWIND_REGISTERS];
	struct question question;
};

_Static_assert((int)UNWIND_SP == FIELDPROF_SP && (int)UNWIND_FP == FIELDPROF_FP &&
		       (int)UNWIND_FP2 == FIELDPROF_FP2 && (int)UNWIND_LR == FIELDPROF_LR,
	       "a rule's base goes to the module as it is");

/*
 * An arm64 return address has its signature in the bits that the kernel's address space leaves free.
 * Our first stack lies at the top of that space, unless we are a 32-bit program.
 */
static u64 find_code_mask(void)
{
	static const int small_spaces[] = { 36, 39, 42 };
	u64 stack = getauxval(AT_RANDOM);

	array_for_each(bits, small_spaces)
		if (stack >> (*bits - 1) == 1)
			return (1ULL << *bits) - 1;
	return (1ULL << 48) - 1;
}

struct walker *walker_new(struct tracker *tracker, struct images *images)
{
	struct walker *walker = mem_new(struct walker);

	walker->tracker = tracker;
	walker->book = rulebook_new(images);
	walker->code_mask = find_code_mask();
	return walker;
}

void walker_free(struct walker *walker)
{
	rulebook_free(walker->book);
	vec_free(&walker->lessons.rules);
	vec_free(&walker->stale);
	free(walker);
}

void walker_distrust(struct walker *walker, u32 pid, u64 time_ns)
{
	walker->lessons.rules.len = 0;
	walker->lessons.forget = true;
	vec_for_each(stale, &walker->stale)
		if (stale->pid == pid && stale->span.until_ns == U64_MAX &&
		    stale->span.from_ns <= time_ns)
			return;
	vec_push(&walker->stale, (struct stale_time){ pid, { time_ns, U64_MAX } });
}

struct lessons walker_take_lessons(struct walker *walker)
{
	struct lessons lessons = walker->lessons;

	walker->lessons = (struct lessons){};
	return lessons;
}

void walker_forgotten(struct walker *walker, u64 time_ns)
{
	if (walker->lessons.forget)
		return;
	vec_for_each(stale, &walker->stale)
		stale->span.until_ns = MIN(stale->span.until_ns, time_ns);
}

void walker_rest(struct walker *walker, u64 time_ns)
{
	size_t kept = 0;

	vec_for_each(stale, &walker->stale)
		if (stale->span.until_ns > time_ns)
			walker->stale.at[kept++] = *stale;
	walker->stale.len = kept;
	rulebook_close_files(walker->book);
}

static bool is_stale(const struct walker *walker, const struct mapping *mapping)
{
	u64 time_ns = walker->sample->time_ns;

	vec_for_each(stale, &walker->stale)
		if ((!stale->pid || stale->pid == walker->sample->pid) &&
		    time_ns < stale->span.until_ns && time_ns >= stale->span.from_ns &&
		    mapping->since_ns >= stale->span.from_ns)
			return true;
	return false;
}

static bool stop(struct walker *walker, enum walk_end end, struct mapping *mapping)
{
	struct walk *walk = &walker->walk;

	walk->end = end;
	walk->stopped_in = mapping ?: walk->depth ? walk->steps[walk->depth - 1].mapping : NULL;
	return false;
}

static void add_step(struct walker *walker, struct mapping *mapping, u64 address)
{
	walker->walk.steps[walker->walk.depth++] = (struct walk_step){ mapping, address };
}

static void take_key(struct walker *walker, u64 key)
{
	walker->question.address = key & ~FIELDPROF_KEY_INTERRUPTED;
	walker->question.is_return = !(key & FIELDPROF_KEY_INTERRUPTED);
}

/* Only x86 has instructions at odd addresses, and the module walks none of its stacks. */
static u64 step_address(const struct question *question, bool has_thumb, bool is_call)
{
	return (question->address & ~(u64)has_thumb) - is_call;
}

static struct mapping *find_mapping(struct walker *walker, struct span *span)
{
	const struct question *question = &walker->question;

	return tracker_mapping(walker->tracker, question->pid,
			       question->address - 2ULL * question->is_return,
			       walker->sample->time_ns, span);
}

/* The module had a rule for each of these, so each has been checked before. */
static bool take_frames(struct walker *walker, const struct trail *trail)
{
	for (size_t i = 0; i < trail->len; i++) {
		struct mapping *mapping;

		take_key(walker, trail->keys[trail->len - 1 - i]);
		mapping = find_mapping(walker, walker->span);
		if (mapping || !i)
			add_step(walker, mapping, step_address(&walker->question, true, i));
		if (mapping && is_stale(walker, mapping))
			*walker->span = (struct span){};
		if (!mapping || is_stale(walker, mapping))
			return stop(walker, mapping ? WALK_BAD_STACK : WALK_NO_FILE, mapping);
	}
	return true;
}

static bool encode_slot(const struct rule_slot *slot, __s32 *encoded)
{
	static const __s32 codes[] = {
		[SLOT_LOST] = FIELDPROF_SLOT_LOST,
		[SLOT_SAME] = FIELDPROF_SLOT_SAME,
		[SLOT_IN_FP] = FIELDPROF_SLOT_IN_FP,
		[SLOT_IN_FP2] = FIELDPROF_SLOT_IN_FP2,
	};

	*encoded = slot->place == SLOT_SAVED ? slot->offset : codes[slot->place];
	return slot->place != SLOT_SAVED || !(slot->offset & FIELDPROF_SLOT_SAME);
}

/* What the module has no form for stays untaught, so that it keeps sending the stack. */
static bool encode_rule(const struct unwind_rule *rule, struct fieldprof_rule *lesson)
{
	lesson->kind = rule->kind == RULE_OUTERMOST ? FIELDPROF_RULE_OUTERMOST :
						      FIELDPROF_RULE_NONE;
	if (rule->kind != RULE_CALLED)
		return rule->kind != RULE_SIGNAL;
	lesson->kind = FIELDPROF_RULE_CALLED;
	lesson->base = rule->base;
	lesson->cfa_is_saved = rule->cfa_is_saved;
	lesson->cfa = rule->cfa_offset;
	return rule->base != UNWIND_LR && rule->pc.place != SLOT_LOST &&
	       encode_slot(&rule->pc, &lesson->pc) && encode_slot(&rule->fp, &lesson->fp) &&
	       encode_slot(&rule->fp2, &lesson->fp2);
}

static void teach(struct walker *walker, const struct unwind_rule *rule)
{
	const struct question *question = &walker->question;
	lesson_vec *rules = &walker->lessons.rules;
	struct fieldprof_rule lesson = {
		.key = question->address | (question->is_return ? 0 : FIELDPROF_KEY_INTERRUPTED),
		.space = walker->stack->space,
	};
	u16 *place = &walker->queued[((u32)lesson.key + lesson.space) * 0x9e3779b1U >>
				     (32 - QUEUED_BITS)];

	if (*place < rules->len && rules->at[*place].key == lesson.key &&
	    rules->at[*place].space == lesson.space)
		return;
	if (!lesson.space || rules->len == FIELDPROF_MAX_LESSONS || !encode_rule(rule, &lesson))
		return;
	*place = rules->len;
	vec_push(rules, lesson);
}

static bool read_word(const struct walker *walker, u64 address, u64 *word)
{
	const struct fieldprof_stack *stack = walker->stack;
	u64 offset = address - stack->registers[FIELDPROF_SP];
	u32 narrow;

	if (offset >= stack->data_bytes || stack->data_bytes - offset < stack->word_bytes)
		return false;
	if (stack->word_bytes == sizeof(*word)) {
		memcpy(word, stack->data + offset, sizeof(*word));
	} else {
		memcpy(&narrow, stack->data + offset, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

/*
 * How much was copied says little: a copy ends early at a page that a large frame has not touched.
 * So the word is judged by its place, which may be too far for any copy and yet on the stack.
 */
static bool stop_at_word(struct walker *walker, u64 address)
{
	const struct fieldprof_stack *stack = walker->stack;
	u64 offset = address - stack->registers[FIELDPROF_SP];
	bool is_past = offset >= MAX(stack->data_bytes, FIELDPROF_MAX_STACK_BYTES) &&
		       offset < USUAL_STACK_LIMIT;

	return stop(walker, is_past ? WALK_PAST_COPY : WALK_BAD_STACK, NULL);
}

/* A register that is lost becomes 0, which no later step can get anywhere with. */
static u64 restore(const struct walker *walker, const struct rule_slot *slot, u64 cfa, u64 same)
{
	u64 address = cfa + (u64)(s64)slot->offset, word;

	if (slot->place == SLOT_SAVED)
		return read_word(walker, address, &word) ? word : 0;
	if (slot->place == SLOT_IN_FP || slot->place == SLOT_IN_FP2)
		return walker->registers[slot->place == SLOT_IN_FP ? UNWIND_FP : UNWIND_FP2];
	return slot->place == SLOT_SAME ? same : 0;
}

/* PowerPC's entry code makes no call. It leaves a null back chain, beside a null return address. */
static bool ends_back_chain(const struct walker *walker, const struct unwind_rule *rule)
{
	u64 cfa = walker->registers[rule->base] + (u64)(s64)rule->cfa_offset, chain, pc;

	if (rule->kind != RULE_CALLED || rule->pc.place != SLOT_SAVED ||
	    rule->pc.offset != sizeof(u32))
		return false;
	if (rule->cfa_is_saved && !read_word(walker, cfa, &cfa))
		return false;
	return read_word(walker, cfa, &chain) && read_word(walker, cfa + sizeof(u32), &pc) &&
	       !chain && !pc;
}

static bool apply(struct walker *walker, const struct unwind_rule *rule)
{
	const u64 thumb_state = 1 << 5;
	u64 *registers = walker->registers;
	u64 cfa = registers[rule->base] + (u64)(s64)rule->cfa_offset, pc;
	bool is_signal = rule->kind == RULE_SIGNAL;

	if (rule->cfa_is_saved && !read_word(walker, cfa, &cfa))
		return stop_at_word(walker, cfa);
	pc = restore(walker, &rule->pc, cfa, registers[UNWIND_LR]) & walker->code_mask;
	if (!pc && rule->pc.place == SLOT_SAVED)
		return stop_at_word(walker, cfa + (u64)(s64)rule->pc.offset);
	if (!pc || cfa < registers[UNWIND_SP])
		return stop(walker, WALK_BAD_STACK, NULL);

	registers[UNWIND_FP] = restore(walker, &rule->fp, cfa, registers[UNWIND_FP]);
	registers[UNWIND_FP2] = restore(walker, &rule->fp2, cfa, registers[UNWIND_FP2]);
	registers[UNWIND_SP] = is_signal ? restore(walker, &rule->sp, cfa, 0) : cfa;
	registers[UNWIND_LR] = is_signal ? restore(walker, &rule->lr, cfa, 0) : 0;
	walker->question.address =
		pc | (is_signal && restore(walker, &rule->status, cfa, 0) & thumb_state);
	walker->question.is_return = !is_signal;
	walker->question.mode_unknown = false;
	return true;
}

/* Adds the frame at the question's address, and returns whether the walk has moved to its caller. */
static bool take_step(struct walker *walker)
{
	static const struct unwind_rule no_rule, outermost = { .kind = RULE_OUTERMOST };
	const struct question *question = &walker->question;
	struct span lifetime = { 0, U64_MAX };
	struct mapping *mapping = find_mapping(walker, &lifetime);
	const struct ruling *ruling;
	const struct unwind_rule *rule;
	bool trusted;

	walker->span->from_ns = MAX(walker->span->from_ns, lifetime.from_ns);
	walker->span->until_ns = MIN(walker->span->until_ns, lifetime.until_ns);
	if (walker->walk.depth == ARRAY_SIZE(walker->walk.steps))
		return stop(walker, WALK_TOO_DEEP, NULL);
	if (!mapping) {
		if (!walker->walk.depth)
			add_step(walker, NULL, question->address);
		return stop(walker, question->is_return ? WALK_BAD_STACK : WALK_NO_FILE, NULL);
	}

	ruling = rulebook_ask(walker->book, mapping, question);
	trusted = ruling->follows_call || !question->is_return;
	rule = !trusted				      ? &no_rule :
	       ends_back_chain(walker, &ruling->rule) ? &outermost :
							&ruling->rule;
	/* A rule for code that has since been replaced would outlive the module's forgetting. */
	if (lifetime.until_ns == U64_MAX)
		teach(walker, rule);
	if (trusted)
		add_step(walker, mapping,
			 step_address(question, ruling->has_thumb,
				      question->is_return && rule->kind != RULE_SIGNAL));
	if (!ruling->readable)
		return stop(walker, mapping->inode ? WALK_NO_FILE : WALK_NO_CODE, mapping);
	if (!trusted)
		return stop(walker, WALK_BAD_STACK, NULL);
	if (rule->kind == RULE_UNKNOWN || rule->kind == RULE_OUTERMOST)
		return stop(walker, rule->kind == RULE_UNKNOWN ? WALK_NO_RULE : WALK_WHOLE, NULL);
	return apply(walker, rule);
}

const struct walk *walker_walk(struct walker *walker, const struct fieldprof_sample *sample,
			       const struct trail *trail, const struct fieldprof_stack *stack,
			       struct span *span)
{
	walker->sample = sample;
	walker->stack = stack;
	walker->span = span;
	walker->walk.depth = 0;
	walker->walk.end = WALK_WHOLE;
	walker->question = (struct question){ .pid = sample->pid };
	if ((trail && !take_frames(walker, trail)) || !stack)
		return &walker->walk;

	memcpy(walker->registers, stack->registers, sizeof(walker->registers));
	take_key(walker, stack->key);
	walker->question.word_bytes = stack->word_bytes;
	walker->question.mode_unknown = stack->mode_unknown;
	while (take_step(walker))
		;
	return &walker->walk;
}
