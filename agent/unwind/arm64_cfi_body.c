// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm64_cfi_body.h"
#include "unwind/cfi_opcodes.h"

#define FP 29
#define LR 30
#define SP 31

#define MAX_PROGRAM_BYTES 128
#define MAX_BYTES_BEFORE_PROLOGUE 128
#define MAX_OFFSET (1 << 28)

struct prologue {
	struct dwarf_reader reader;
	const struct cie *common;
	bool has_advanced;
	bool starts_with_frame;
	u64 cfa_column;
	u64 cfa_offset;
	struct frame_layout *frame;
};

static bool save(struct prologue *p, u64 column)
{
	s64 offset = dwarf_uleb(&p->reader) * p->common->data_factor;
	enum kept_value kept = column == LR ? KEPT_PC : KEPT_FP;

	if (column == LR || column == FP) {
		p->frame->slot[kept] = offset;
		p->frame->holder[kept] = INSN_NONE;
	}
	return offset < 0 && offset > -MAX_OFFSET && offset % 4 == 0;
}

static bool define_cfa(struct prologue *p, u64 column, u64 offset)
{
	bool grows = column == FP ||
		     (column == SP && p->cfa_column == SP && offset >= p->cfa_offset);

	p->cfa_column = column;
	p->cfa_offset = offset;
	p->starts_with_frame |= offset && !p->has_advanced;
	return grows && offset < MAX_OFFSET;
}

/* Returns false at anything that is no part of a prologue. */
static bool step(struct prologue *p)
{
	u8 op = dwarf_byte(&p->reader), operand = op & DW_CFA_OPERAND;
	u64 column;

	switch (op > DW_CFA_OPERAND ? op - operand : op) {
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		dwarf_number(&p->reader, 1U << (op - DW_CFA_advance_loc1));
		p->has_advanced = true;
		return true;
	case DW_CFA_advance_loc:
		p->has_advanced = true;
		return true;
	case DW_CFA_offset:
		return save(p, operand);
	case DW_CFA_offset_extended:
		return save(p, dwarf_uleb(&p->reader));
	case DW_CFA_def_cfa:
		column = dwarf_uleb(&p->reader);
		return define_cfa(p, column, dwarf_uleb(&p->reader));
	case DW_CFA_def_cfa_register:
		return define_cfa(p, dwarf_uleb(&p->reader), p->cfa_offset);
	case DW_CFA_def_cfa_offset:
		return define_cfa(p, p->cfa_column, dwarf_uleb(&p->reader));
	default:
		return op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state;
	}
}

static bool run(struct prologue *p, struct address_range program)
{
	p->reader.at = program.start;
	p->reader.end = program.end;
	if (program.end - program.start > MAX_PROGRAM_BYTES)
		return false;
	while (p->reader.at < program.end)
		if (!step(p) || p->reader.failed)
			return false;
	return true;
}

/* The cold part of a function does start with a frame. But LLVM may also tell of one too early. */
static bool starts_with_prologue(struct code *code, struct address_range function)
{
	struct code_window window;
	struct decoder decoder = { .window = &window };
	struct insn insn = { .control = INSN_NEXT };
	bool lowers_sp = false;

	function.end = MIN(function.end, function.start + MAX_BYTES_BEFORE_PROLOGUE);
	code_window_load(&window, code, function);
	for (u32 at = 0; at < window.len && insn.control == INSN_NEXT; at += insn.bytes) {
		insn_decode(&insn_set_arm64, &decoder, at, &insn);
		for (const struct insn_op *op = insn.ops; op < insn.ops + insn.nr_ops; op++)
			lowers_sp |= op->kind == OP_ADD && op->reg == SP && op->source == SP &&
				     (int)op->number < 0;
	}
	code_window_free(&window);
	return lowers_sp;
}

bool cfi_tells_only_body(struct code *code, const struct fde *fde, struct frame_layout *body)
{
	struct prologue p = {
		.reader.code = code, .common = &fde->common, .cfa_column = SP, .frame = body
	};

	frame_init_entry(body, &insn_set_arm64, false);
	if (fde->common.is_signal || fde->common.return_column != LR ||
	    !run(&p, fde->common.program) || !run(&p, fde->program))
		return false;
	body->sp = p.cfa_column == SP ? -(int)p.cfa_offset : NO_OFFSET;
	body->fp = p.cfa_column == FP ? -(int)p.cfa_offset : NO_OFFSET;
	if (p.starts_with_frame)
		return p.cfa_column == SP && starts_with_prologue(code, fde->function);
	return p.cfa_offset;
}
