// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/architectures.h"
#include "unwind/arm64_cfi_body.h"
#include "unwind/cfi_rules.h"
#include "unwind/code_ranges.h"
#include "unwind/eh_return.h"
#include "unwind/go_rules.h"
#include "unwind/insn_rules.h"
#include "unwind/table_maker.h"

/* Work is counted in units of about a hundred instructions. */
#define STEP_WORK 7000
#define FDE_WORK 8
#define GAP_WORK 50
#define SCAN_BYTES 16384
#define SCANNED_BYTES_PER_WORK 16
/* Hostile entries can share one long program. */
#define MAX_PROGRAM_BYTES (4U << 20)
#define MAX_PADDING_BYTES 64

struct table_maker {
	const struct architecture *arch;
	struct table_builder builder;
	u32 segment_start, segment_end;
	struct address_range all_code;
	struct address_range wanted; /* the code in this part */
	u64 scanned_to;
	u64 ruled_to; /* the end of the last function or gap, which may lie outside the part */
	struct fde_list fdes;
	struct fde fde; /* the next, if its function is not empty */
	u32 program_bytes;
	struct exported_functions exported;
	struct insn_rules *gap;
	struct x86_rules *x86_gap;
	struct go_rules *go; /* NULL if Go has no port to the machine */
	bool is_done;
};

static struct address_range widened(const struct table_maker *maker, struct address_range range,
				    u64 before, u64 after)
{
	range = (struct address_range){ range.start - MIN(range.start, before), range.end + after };
	return range_overlap(range, maker->all_code);
}

struct table_maker *table_maker_new(struct code *code, u32 part)
{
	u64 offset = (u64)part << FIELDPROF_PART_BITS;
	struct address_range offsets = { offset, offset + FIELDPROF_PART_BYTES };
	const struct elf_segment *segment = code_segment_at(code, offsets);
	const struct architecture *arch = architecture_of(code_elf(code));
	struct table_maker *maker;
	u64 bias;

	if (!arch || !segment || part >= FIELDPROF_MAX_PARTS)
		return NULL;
	maker = mem_new(struct table_maker);
	maker->arch = arch;
	maker->segment_start = segment->offset;
	maker->segment_end = segment->offset + segment->file_bytes;
	maker->all_code = code_range_in(code, segment);
	bias = segment->address - segment->offset;
	table_builder_init(&maker->builder, offset + bias, arch->return_shift);
	if (arch->add_bss_plt)
		arch->add_bss_plt(&maker->builder, code, bias);
	offsets = range_overlap(offsets,
				(struct address_range){ maker->segment_start, maker->segment_end });
	maker->wanted =
		range_overlap((struct address_range){ offsets.start + bias, offsets.end + bias },
			      maker->all_code);
	maker->exported.wanted =
		widened(maker, maker->wanted, INSN_MARGIN_BYTES, INSN_MARGIN_BYTES);
	maker->is_done = !range_bytes(maker->wanted);
	maker->scanned_to = maker->wanted.start;
	maker->ruled_to = maker->all_code.start;
	if (arch->columns && !maker->is_done)
		fde_list_init(&maker->fdes, code, maker->wanted);
	if (arch->has_go)
		maker->go = go_rules_new(arch->insn_set);
	return maker;
}

/* Returns the work done. The @scans end with NULL, and see @range and what lies in @around. */
static int run_scanners(struct table_maker *maker, struct code *code, code_scanner *const *scans,
			struct address_range range, struct address_range around)
{
	struct code_window window;

	code_window_load(&window, code, around);
	for (; *scans; scans++)
		(*scans)(&maker->builder, &window, range.start - around.start,
			 range.end - around.start);
	code_window_free(&window);
	return 1 + range_bytes(around) / SCANNED_BYTES_PER_WORK;
}

/* At the edges of the part, what a scanner looks for may lie across. */
static int scan_some(struct table_maker *maker, struct code *code)
{
	const struct architecture *arch = maker->arch;
	struct address_range range = { maker->scanned_to,
				       MIN(maker->scanned_to + SCAN_BYTES, maker->wanted.end) };
	code_scanner *const scans[] = { arch->scan, arch->scan_eh_return, NULL };

	maker->scanned_to = range.end;
	range = widened(maker, range,
			range.start == maker->wanted.start ? EH_RETURN_REACH_BYTES : 0,
			range.end == maker->wanted.end ? EH_RETURN_REACH_BYTES : 0);
	return run_scanners(maker, code, scans, range,
			    widened(maker, range, 2 * EH_RETURN_REACH_BYTES,
				    2 * EH_RETURN_REACH_BYTES));
}

static bool is_padding(const struct insn_set *set, struct code *code, struct address_range range)
{
	u8 bytes[MAX_PADDING_BYTES + sizeof(u32)] = {};
	struct code_window window = {
		.bytes = bytes,
		.len = range_bytes(range),
		.code_is_big_endian = elf_code_is_big_endian(code_elf(code)),
	};
	u32 at = 0, len = 1;

	if (range_bytes(range) > MAX_PADDING_BYTES ||
	    !code_read(code, range.start, bytes, window.len))
		return false;
	for (; at < window.len && len; at += len)
		len = set->padding_bytes(&window, at);
	return len;
}

/* Takes on the code up to @end, which no FDE describes. */
static int begin_gap(struct table_maker *maker, struct code *code, u64 end)
{
	const struct architecture *arch = maker->arch;
	struct address_range gap = { maker->ruled_to, end };
	struct address_range wanted = range_overlap(gap, maker->wanted);
	struct address_range targets = maker->all_code;

	maker->ruled_to = end;
	if (!range_bytes(wanted))
		return 1;
	if (arch->x86_rules) {
		maker->x86_gap = arch->x86_rules->start(code, wanted, gap);
		return GAP_WORK;
	}
	if (is_padding(arch->insn_set, code, gap))
		return 1;
	if (arch->bss_plt_end)
		targets.end = MAX(targets.end, arch->bss_plt_end(code));
	maker->gap = insn_rules_new(arch->insn_set, code, wanted, gap, targets, &maker->exported);
	return GAP_WORK;
}

/* Go code has no FDE, and may lie anywhere in the gap up to @end. */
static int advance_in_gap(struct table_maker *maker, struct code *code, u64 end)
{
	struct address_range gap = { maker->ruled_to, end };
	int work = 0;

	if (maker->go && range_bytes(range_overlap(gap, maker->wanted)))
		work = go_rules_step(maker->go, code, &maker->builder, maker->wanted, &gap);
	maker->ruled_to = gap.start;
	return work ?: begin_gap(maker, code, gap.end);
}

/* Returns false unless the function's rules are better taken from its instructions. */
static bool begin_function(struct table_maker *maker, struct code *code,
			   struct address_range wanted)
{
	struct frame_layout body;

	if (maker->arch->elf_machine != EM_AARCH64 || maker->builder.traced ||
	    !cfi_tells_only_body(code, &maker->fde, &body))
		return false;
	maker->gap = insn_rules_new(maker->arch->insn_set, code, wanted, maker->fde.function,
				    maker->all_code, &maker->exported);
	insn_rules_know_function(maker->gap, &body);
	return true;
}

static int add_fde(struct table_maker *maker, struct code *code)
{
	struct fde *fde = &maker->fde;
	struct address_range wanted = range_overlap(fde->function, maker->wanted);
	u32 bytes = range_bytes(fde->program) + range_bytes(fde->common.program);

	maker->ruled_to = fde->function.end;
	if (range_bytes(wanted) && maker->program_bytes < MAX_PROGRAM_BYTES) {
		maker->program_bytes += bytes;
		table_builder_start_function(&maker->builder, fde->function.start);
		if (!begin_function(maker, code, wanted))
			cfi_rules_add(&maker->builder, code, maker->arch->columns, fde, wanted);
	}
	fde->function = (struct address_range){};
	return FDE_WORK + (maker->gap ? GAP_WORK : bytes / 2);
}

/* Does the next small thing, and returns the work that it took. */
static int advance(struct table_maker *maker, struct code *code)
{
	struct address_range *function = &maker->fde.function;

	if (maker->scanned_to < maker->wanted.end)
		return scan_some(maker, code);
	if (fde_list_scan(&maker->fdes, code))
		return FDE_WORK / 2;
	if (maker->ruled_to >= maker->wanted.end) {
		maker->is_done = true;
		return 0;
	}
	if (function->end > function->start)
		return function->start > maker->ruled_to ?
			       advance_in_gap(maker, code, function->start) :
			       add_fde(maker, code);
	if (!fde_list_next(&maker->fdes, code, &maker->fde))
		return advance_in_gap(maker, code, maker->all_code.end);
	if (function->start < maker->ruled_to || function->end > maker->all_code.end)
		*function = (struct address_range){};
	return FDE_WORK / 2;
}

bool table_maker_step(struct table_maker *maker, struct code *code)
{
	const struct x86_rules_ops *x86 = maker->arch->x86_rules;
	int budget = STEP_WORK;

	while (budget > 0 && !maker->is_done) {
		if (maker->x86_gap) {
			if (!x86->step(maker->x86_gap, &maker->builder, &budget)) {
				x86->free(maker->x86_gap);
				maker->x86_gap = NULL;
			}
		} else if (!maker->gap) {
			budget -= advance(maker, code);
		} else if (!insn_rules_step(maker->gap, code, &maker->builder, &budget)) {
			insn_rules_free(maker->gap);
			maker->gap = NULL;
		}
	}
	return !maker->is_done;
}

struct fieldprof_table *table_maker_finish(struct table_maker *maker)
{
	struct fieldprof_table *table = maker->is_done ? table_builder_finish(&maker->builder) :
							 NULL;

	if (table) {
		table->code_start = maker->segment_start;
		table->code_end = maker->segment_end;
	}
	insn_rules_free(maker->gap);
	if (maker->x86_gap)
		maker->arch->x86_rules->free(maker->x86_gap);
	go_rules_free(maker->go);
	vec_free(&maker->exported.offsets);
	fde_list_free(&maker->fdes);
	table_builder_free(&maker->builder);
	free(maker);
	return table;
}

struct fieldprof_table *table_make(struct code *code, u32 part, traced_function_vec *functions)
{
	struct table_maker *maker = table_maker_new(code, part);

	if (!maker)
		return NULL;
	maker->builder.traced = functions;
	while (table_maker_step(maker, code))
		;
	return table_maker_finish(maker);
}
