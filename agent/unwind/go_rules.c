// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/go_function.h"
#include "fieldprof_record.h"
#include "unwind/code_ranges.h"
#include "unwind/go_frame.h"
#include "unwind/go_rules.h"

#define PIECE_BYTES 4096
#define LITERAL_WORDS 2048 /* more than an ARM load reaches */
#define MAX_FOREIGN_FUNCTIONS 256 /* in one stretch */
#define X86_CALL_BYTES 5
#define X86_CALL 0xe8
#define SEARCH_WORK 150
#define FUNCTION_WORK 40
#define INSN_WORK 2

enum role {
	ROLE_CALLED,
	ROLE_ROOT,
	ROLE_SWITCH, /* of stacks, and so a root; unless it is a wrapper with that name */
	ROLE_GOROUTINE_EXIT, /* a root that seems to have called from its first instruction */
	ROLE_INJECTED, /* a signal's handler makes it seem called from any instruction */
	ROLE_UNKNOWN,
};

/* The numbers that mark these in the tables differ between releases, and their names do not. */
static const struct {
	char name[32]; /* a pointer would cost a relocation */
	enum role role;
} roles[] = {
	{ "runtime.goexit", ROLE_GOROUTINE_EXIT },
	{ "runtime.rt0_go", ROLE_ROOT },
	{ "runtime.mstart", ROLE_ROOT },
	/* The handler edits the interrupted registers one by one, so they may not belong together. */
	{ "runtime.sigtramp", ROLE_ROOT },
	{ "runtime.cgoSigtramp", ROLE_ROOT },
	/* Its caller has yet to save its own return address. */
	{ "runtime.morestack_noctxt", ROLE_ROOT },
	{ "runtime.morestack", ROLE_ROOT },
	{ "runtime.systemstack", ROLE_SWITCH },
	{ "runtime.mcall", ROLE_SWITCH },
	{ "runtime.gogo", ROLE_SWITCH },
	{ "gogo", ROLE_SWITCH },
	{ "runtime.switchToCrashStack0", ROLE_SWITCH },
	{ "runtime.asmcgocall", ROLE_SWITCH },
	{ "runtime.cgocallback", ROLE_SWITCH },
	{ "runtime.cgocallback_gofunc", ROLE_SWITCH },
	/* These call the vDSO, in one release or another. */
	{ "runtime.nanotime", ROLE_SWITCH },
	{ "runtime.nanotime1", ROLE_SWITCH },
	{ "runtime.walltime", ROLE_SWITCH },
	{ "runtime.walltime1", ROLE_SWITCH },
	{ "runtime.vdsoCall", ROLE_SWITCH },
	{ "runtime.vgetrandom1", ROLE_SWITCH },
	{ "time.now", ROLE_SWITCH },
	{ "runtime.asyncPreempt", ROLE_INJECTED },
	{ "runtime.sigpanic", ROLE_INJECTED },
	{ "runtime.sigpanic0", ROLE_INJECTED },
	/* Two threads run its code, on two stacks. */
	{ "runtime.clone", ROLE_UNKNOWN },
};

struct go_rules {
	const struct insn_set *set;
	struct go_search search;
	u32 index;
	/* The function that is under way, if @at lies in it. */
	struct go_function function;
	u64 at;
	enum role role;
	u64 deferreturn;
	struct go_program sizes;
	struct go_frame frame;
	u8 literals[LITERAL_WORDS / 8]; /* by address, for the words ahead */
};

struct go_rules *go_rules_new(const struct insn_set *set)
{
	struct go_rules *rules = mem_new(struct go_rules);

	rules->set = set;
	return rules;
}

void go_rules_free(struct go_rules *rules)
{
	free(rules);
}

static bool is_assembly(const struct go_rules *rules, struct code *code)
{
	const struct go_module *module = &rules->search.module;
	const struct go_function *function = &rules->function;
	struct go_program files = go_program_start(module, function, function->file_program);
	char path[512];
	size_t len;

	if (!go_program_seek(&files, module, code, function->code.start))
		return false;
	go_file_name(module, code, function, files.value, path, sizeof(path));
	len = strlen(path);
	return len > 2 && !strcmp(path + len - 2, ".s");
}

/* Whether some bytes could be a mov, lea, and, or sub of a register, with rsp as its target. */
static bool may_set_rsp(struct code *code, struct address_range range)
{
	struct code_window window;
	bool found = false;

	code_window_load(&window, code, range);
	for (u32 at = 0; at + 3 <= window.len && !found; at++) {
		const u8 *bytes = window.bytes + at;
		bool is_operand = (bytes[0] & 0xfb) == 0x48 && (bytes[2] & 0xc7) == 0xc4;
		bool is_register = (bytes[0] & 0xfc) == 0x48 && (bytes[2] & 0x38) == 0x20;

		found = (is_operand &&
			 (bytes[1] == 0x89 || bytes[1] == 0x29 || bytes[1] == 0x21)) ||
			(is_operand && is_register && (bytes[1] & 0xfd) == 0x81) ||
			(is_register && (bytes[1] == 0x8b || bytes[1] == 0x8d));
	}
	code_window_free(&window);
	return found;
}

/* Go 1.17 does too, but has the format of 1.16. */
static bool says_who_sets_sp(const struct go_rules *rules)
{
	return rules->search.module.format >= GO_FORMAT_1_18;
}

/* On other machines the instructions tell where, if the table does not. */
static bool sets_sp(const struct go_rules *rules, struct code *code)
{
	return rules->function.sets_sp ||
	       (!rules->set && !says_who_sets_sp(rules) && is_assembly(rules, code) &&
		may_set_rsp(code, rules->function.code));
}

static enum role role_of(const struct go_rules *rules, struct code *code)
{
	char name[sizeof(roles->name)];

	go_name(&rules->search.module, code, rules->function.name, name, sizeof(name));
	array_for_each(known, roles) {
		if (strcmp(name, known->name) != 0)
			continue;
		if (known->role != ROLE_SWITCH)
			return known->role;
		if (says_who_sets_sp(rules) ? rules->function.sets_sp : is_assembly(rules, code))
			return ROLE_ROOT;
	}
	if (rules->function.code.start == code_elf(code)->entry)
		return ROLE_ROOT;
	return sets_sp(rules, code) ? ROLE_UNKNOWN : ROLE_CALLED;
}

/* The handler has put the interrupted address where a call would, and pushed the link register. */
static struct fieldprof_rule injected_rule(const struct go_rules *rules,
					   struct fieldprof_rule called)
{
	u32 pushed_bytes = !rules->set ? 0 : rules->search.module.word_bytes == 8 ? 16 : 4;

	if (called.kind != FIELDPROF_RULE_CALLED || called.cfa > 0x7fff || called.cfa % 2)
		return (struct fieldprof_rule){};
	return (struct fieldprof_rule){
		.kind = FIELDPROF_RULE_INJECTED,
		.base = FIELDPROF_ANCHORS,
		.cfa = called.cfa + pushed_bytes,
		.pc = called.pc == FIELDPROF_SLOT_SAME ? called.pc : called.cfa + called.pc,
		.lr = rules->set ? called.cfa : FIELDPROF_SLOT_LOST,
	};
}

/* Go's frames need no frame pointer, and no walk goes on from them to C's. */
static struct fieldprof_rule x86_rule(int size)
{
	if (size < 0 || size > GO_MAX_FRAME_BYTES)
		return (struct fieldprof_rule){};
	return (struct fieldprof_rule){
		.kind = FIELDPROF_RULE_CALLED,
		.cfa = size + 8,
		.pc = -8,
		.fp = FIELDPROF_SLOT_LOST,
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};
}

static struct fieldprof_rule present_rule(const struct go_rules *rules)
{
	struct fieldprof_rule rule;

	if (rules->role == ROLE_ROOT || rules->role == ROLE_GOROUTINE_EXIT)
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST };
	if (rules->role == ROLE_UNKNOWN)
		return (struct fieldprof_rule){};
	rule = rules->set ? go_frame_rule(&rules->frame) : x86_rule(rules->sizes.value);
	return rules->role == ROLE_INJECTED ? injected_rule(rules, rule) : rule;
}

/* Returns false past the function's last instruction. */
static bool seek_size(struct go_rules *rules, struct code *code, u64 address)
{
	return address < rules->function.code.end &&
	       go_program_seek(&rules->sizes, &rules->search.module, code, address);
}

static void set_rule(struct table_builder *builder, u64 address, struct fieldprof_rule rule)
{
	table_builder_set(builder, address, table_builder_rule(builder, &rule));
}

/* Up to Go 1.17, a deferred function returns to the call of runtime.deferreturn that ran it. */
static bool returns_to_defer_call(const struct go_rules *rules)
{
	return rules->function.defer_call && rules->search.module.format < GO_FORMAT_1_18;
}

static void note_call(struct go_rules *rules, struct table_builder *builder, u64 address,
		      u64 target)
{
	if (!returns_to_defer_call(rules))
		return;
	if (address == rules->function.code.start + rules->function.defer_call)
		rules->deferreturn = target;
	if (target == rules->deferreturn)
		table_builder_add_return(builder, address);
}

static int add_x86_piece(struct go_rules *rules, struct code *code, struct table_builder *builder,
			 u64 end)
{
	u64 start = rules->at, bytes;
	int work = 0;

	for (; rules->at < end && seek_size(rules, code, rules->at); work += INSN_WORK) {
		set_rule(builder, rules->at, present_rule(rules));
		rules->at = MIN(rules->sizes.end, end);
	}
	if (!returns_to_defer_call(rules))
		return work;
	for (u64 at = start; at < rules->at && code_number(code, at, X86_CALL_BYTES, &bytes); at++)
		if ((u8)bytes == X86_CALL)
			note_call(rules, builder, at, at + (int)(bytes >> 8));
	return work + (rules->at - start);
}

static void mark_literals(struct go_rules *rules, const struct code_window *window,
			  const struct insn *insn)
{
	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		u64 address = window->address + (int)op->number;

		if (op->kind != OP_READ || op->source != INSN_NONE)
			continue;
		for (u64 word = address / 4; word * 4 < address + op->reg; word++)
			if (word - rules->at / 4 - 1 < LITERAL_WORDS - 1)
				rules->literals[word % LITERAL_WORDS / 8] |= BIT(word % 8);
	}
}

static bool take_literal(struct go_rules *rules)
{
	u8 *marks = &rules->literals[rules->at / 4 % LITERAL_WORDS / 8];
	u8 mark = *marks & BIT(rules->at / 4 % 8);

	*marks ^= mark;
	return mark;
}

static void follow_insn(struct go_rules *rules, struct code *code, struct table_builder *builder,
			struct decoder *decoder)
{
	const struct code_window *window = decoder->window;
	int size = rules->sizes.value;
	struct insn insn;
	u64 target = 0;

	insn_decode(rules->set, decoder, rules->at - window->address, &insn);
	mark_literals(rules, window, &insn);
	if (insn_is_call(&insn))
		table_builder_add_return(builder, rules->at + 4);
	if (insn.control == INSN_CALL || insn.control == INSN_BRANCH)
		target = window->address + (int)insn.target;
	if (insn.control == INSN_CALL)
		note_call(rules, builder, rules->at, target);
	if (target <= rules->at || target >= rules->function.code.end)
		target = 0;
	if (seek_size(rules, code, rules->at + 4))
		go_frame_run(&rules->frame, rules->set, &insn, target, size, rules->sizes.value);
}

static int add_decoded_piece(struct go_rules *rules, struct code *code,
			     struct table_builder *builder, u64 end)
{
	struct fieldprof_rule last = { .condition = 1 };
	struct code_window window;
	struct decoder decoder = { .window = &window };
	int work = 0;

	code_window_load(&window, code, (struct address_range){ rules->at, end });
	for (; window.len && rules->at < end && seek_size(rules, code, rules->at); rules->at += 4) {
		struct fieldprof_rule rule;

		work += INSN_WORK;
		if (take_literal(rules))
			continue;
		go_frame_arrive(&rules->frame, rules->at, rules->sizes.value);
		rule = present_rule(rules);
		if (memcmp(&rule, &last, sizeof(rule)) != 0)
			set_rule(builder, rules->at, rule);
		last = rule;
		follow_insn(rules, code, builder, &decoder);
	}
	code_window_free(&window);
	return work;
}

static int add_piece(struct go_rules *rules, struct code *code, struct table_builder *builder)
{
	u64 function_end = rules->function.code.end;
	u64 end = MIN(rules->at + PIECE_BYTES, function_end);
	int work = rules->set ? add_decoded_piece(rules, code, builder, end) :
				add_x86_piece(rules, code, builder, end);

	if (rules->at < end || end == function_end) {
		table_builder_set(builder, MIN(rules->at, end), NO_RULE);
		rules->at = function_end;
	}
	return 1 + work;
}

static void begin_function(struct go_rules *rules, struct code *code, struct table_builder *builder,
			   const struct go_function *function)
{
	const struct go_module *module = &rules->search.module;

	rules->function = *function;
	rules->at = function->code.start;
	rules->role = role_of(rules, code);
	rules->deferreturn = 0;
	rules->sizes = go_program_start(module, function, function->frame_program);
	rules->frame = (struct go_frame){ .saves_lr = rules->role == ROLE_INJECTED };
	memset(rules->literals, 0, sizeof(rules->literals));
	table_builder_start_function(builder, rules->at);
	if (rules->role == ROLE_GOROUTINE_EXIT)
		table_builder_add_return(builder, rules->at + module->quantum);
}

/* The one at @address, which is mostly the next. */
static bool find_function(struct go_rules *rules, struct code *code, u64 address,
			  struct go_function *function)
{
	const struct go_module *module = &rules->search.module;

	for (int tries = 0; tries < 2; tries++) {
		rules->index = tries ? go_function_find(module, code, address) : rules->index + 1;
		if (go_function_read(module, code, rules->index, function) &&
		    address - function->code.start < range_bytes(function->code))
			return true;
	}
	return false;
}

/* Go's own linker lists C functions and its trampolines too, with nothing about their frames. */
static struct address_range foreign_stretch(struct go_rules *rules, struct code *code,
					    struct address_range stretch)
{
	struct go_function next;

	for (int i = 0; i < MAX_FOREIGN_FUNCTIONS; i++, rules->index++) {
		if (!go_function_read(&rules->search.module, code, rules->index + 1, &next) ||
		    next.frame_program || next.code.start != stretch.end)
			break;
		stretch.end = next.code.end;
	}
	return stretch;
}

int go_rules_step(struct go_rules *rules, struct code *code, struct table_builder *builder,
		  struct address_range wanted, struct address_range *gap)
{
	const struct go_module *module = &rules->search.module;
	u64 first = MAX(gap->start, wanted.start);
	struct go_function function;
	int work;

	if (go_search_step(&rules->search, code))
		return SEARCH_WORK;
	if (!module->format)
		return 0;
	if (rules->at < rules->function.code.end) {
		work = add_piece(rules, code, builder);
		gap->start = MAX(gap->start, rules->at);
		return work;
	}
	if (first < module->code.start) {
		gap->end = MIN(gap->end, module->code.start);
	} else if (first >= module->code.end) {
		gap->start = MAX(gap->start, module->code.end);
	} else if (!find_function(rules, code, first, &function)) {
		/* The table is damaged, and Go code is not for the instruction rules. */
		gap->start = MIN(gap->end, module->code.end);
		return FUNCTION_WORK;
	} else if (!function.frame_program) {
		*gap = range_overlap(*gap, foreign_stretch(rules, code, function.code));
	} else if (function.code.start < gap->start || function.code.end > gap->end ||
		   (rules->set && function.code.start % 4)) {
		gap->start = MIN(gap->end, function.code.end);
		return FUNCTION_WORK;
	} else {
		begin_function(rules, code, builder, &function);
		return FUNCTION_WORK;
	}
	return 0;
}
