// SPDX-License-Identifier: GPL-2.0
#include "unwind/cfi.h"
#include "unwind/eh_frame.h"

#define MAX_REMEMBERED 8
#define MAX_OFFSET (1 << 30)
#define NO_COLUMN U64_MAX

enum {
	DW_CFA_nop = 0x00,
	DW_CFA_set_loc = 0x01,
	DW_CFA_advance_loc1 = 0x02,
	DW_CFA_advance_loc2 = 0x03,
	DW_CFA_advance_loc4 = 0x04,
	DW_CFA_offset_extended = 0x05,
	DW_CFA_restore_extended = 0x06,
	DW_CFA_undefined = 0x07,
	DW_CFA_same_value = 0x08,
	DW_CFA_register = 0x09,
	DW_CFA_remember_state = 0x0a,
	DW_CFA_restore_state = 0x0b,
	DW_CFA_def_cfa = 0x0c,
	DW_CFA_def_cfa_register = 0x0d,
	DW_CFA_def_cfa_offset = 0x0e,
	DW_CFA_def_cfa_expression = 0x0f,
	DW_CFA_expression = 0x10,
	DW_CFA_offset_extended_sf = 0x11,
	DW_CFA_def_cfa_sf = 0x12,
	DW_CFA_def_cfa_offset_sf = 0x13,
	DW_CFA_val_offset = 0x14,
	DW_CFA_val_offset_sf = 0x15,
	DW_CFA_val_expression = 0x16,
	DW_CFA_AARCH64_negate_ra_state = 0x2d,
	DW_CFA_GNU_args_size = 0x2e,
	DW_CFA_GNU_negative_offset_extended = 0x2f,
	/* These have an operand in their low bits. */
	DW_CFA_advance_loc = 0x40,
	DW_CFA_offset = 0x80,
	DW_CFA_restore = 0xc0,
	DW_CFA_OPERAND = 0x3f,
};

enum {
	DW_OP_deref = 0x06,
	DW_OP_and = 0x1a,
	DW_OP_plus = 0x22,
	DW_OP_shl = 0x24,
	DW_OP_ge = 0x2a,
	DW_OP_lit0 = 0x30,
	DW_OP_breg0 = 0x70,
	DW_OP_breg31 = 0x8f,
};

enum place {
	SAME,
	SAVED,
	UNDEFINED,
	ELSEWHERE
};

struct cell {
	enum place place;
	s64 offset;
	bool was_on_stack; /* not below the stack pointer, when it was saved */
};

struct row {
	u64 cfa_column;
	s64 cfa_offset;
	bool cfa_is_saved;
	struct cell fp, lr, sp;
};

struct machine {
	const struct cfi_columns *columns;
	const struct eh_common *common;
	struct eh_reader reader;
	u64 wanted;
	u64 location;
	struct row row;
	struct row initial;
	struct row remembered[MAX_REMEMBERED];
	u32 depth;
};

static struct cell *cell_of(const struct machine *m, struct row *row, u64 column)
{
	if (column == m->columns->fp)
		return &row->fp;
	if (column == m->columns->sp)
		return &row->sp;
	return column == m->common->return_column ? &row->lr : NULL;
}

static bool is_on_stack(const struct machine *m, s64 offset)
{
	return m->row.cfa_column != m->columns->sp || m->row.cfa_is_saved ||
	       (s64)((u64)m->row.cfa_offset + offset) >= 0;
}

static void set_cell(struct machine *m, u64 column, enum place place, u64 factored)
{
	struct cell *cell = cell_of(m, &m->row, column);
	s64 offset = factored * m->common->data_factor;

	if (cell)
		*cell = (struct cell){ place, offset, is_on_stack(m, offset) };
}

static void restore_cell(struct machine *m, u64 column)
{
	struct cell *cell = cell_of(m, &m->row, column);

	if (cell)
		*cell = *cell_of(m, &m->initial, column);
}

/* Returns a reader of the expression that comes next, and steps over it. */
static struct eh_reader take_expression(struct eh_reader *reader)
{
	u64 len = eh_uleb(reader);
	struct eh_reader expression = *reader;

	reader->failed |= len > reader->end - reader->at;
	if (!reader->failed)
		reader->at += len;
	expression.end = reader->at;
	return expression;
}

static bool accept(struct eh_reader *expression, u8 byte)
{
	return eh_byte(expression) == byte && !expression->failed;
}

/* One expression serves all of x86-64's PLT: it adds 8 where rip % 16 is past the push. */
static bool add_plt_push(struct machine *m, struct eh_reader *e)
{
	u8 pushed_from;

	if (!accept(e, 0) || !accept(e, DW_OP_lit0 + 15) || !accept(e, DW_OP_and))
		return false;
	pushed_from = eh_byte(e) - DW_OP_lit0;
	if (m->wanted % 16 >= pushed_from)
		m->row.cfa_offset += 8;
	return pushed_from < 16 && accept(e, DW_OP_ge) && accept(e, DW_OP_lit0 + 3) &&
	       accept(e, DW_OP_shl) && accept(e, DW_OP_plus);
}

static void define_cfa(struct machine *m, u64 column, u64 offset)
{
	m->row.cfa_column = column;
	m->row.cfa_offset = offset;
	m->row.cfa_is_saved = false;
}

static bool evaluate_cfa(struct machine *m)
{
	struct eh_reader e = take_expression(&m->reader);
	u8 op = eh_byte(&e);

	define_cfa(m, op - DW_OP_breg0, eh_sleb(&e));
	if (op < DW_OP_breg0 || op > DW_OP_breg31 || m->row.cfa_offset > MAX_OFFSET)
		return false;
	if (e.at < e.end) {
		op = eh_byte(&e);
		if (op == DW_OP_deref)
			m->row.cfa_is_saved = true;
		else if (op != DW_OP_breg0 + m->columns->lr || m->columns->has_link_register ||
			 !add_plt_push(m, &e))
			return false;
	}
	return !e.failed && e.at == e.end;
}

/* The instructions whose first operand is a column. */
static bool step_column(struct machine *m, u8 op, u64 column)
{
	struct eh_reader *reader = &m->reader;

	switch (op) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		set_cell(m, column, SAVED, eh_uleb(reader));
		break;
	case DW_CFA_offset_extended_sf:
		set_cell(m, column, SAVED, eh_sleb(reader));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set_cell(m, column, SAVED, -eh_uleb(reader));
		break;
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		restore_cell(m, column);
		break;
	case DW_CFA_undefined:
		set_cell(m, column, UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_cell(m, column, SAME, 0);
		break;
	case DW_CFA_register:
		set_cell(m, column, eh_uleb(reader) == column ? SAME : ELSEWHERE, 0);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_cell(m, column, ELSEWHERE, eh_uleb(reader));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		take_expression(reader);
		set_cell(m, column, ELSEWHERE, 0);
		break;
	case DW_CFA_def_cfa:
		define_cfa(m, column, eh_uleb(reader));
		break;
	case DW_CFA_def_cfa_sf:
		define_cfa(m, column, (u64)eh_sleb(reader) * m->common->data_factor);
		break;
	case DW_CFA_def_cfa_register:
		define_cfa(m, m->row.cfa_is_saved ? NO_COLUMN : column, m->row.cfa_offset);
		break;
	default:
		return false;
	}
	return true;
}

static bool step(struct machine *m)
{
	struct eh_reader *reader = &m->reader;
	u8 op = eh_byte(reader), operand = op & DW_CFA_OPERAND;

	switch (op > DW_CFA_OPERAND ? op - operand : op) {
	case DW_CFA_advance_loc:
		m->location += operand * m->common->code_factor;
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		m->location += eh_number(reader, 1U << (op - DW_CFA_advance_loc1)) *
			       m->common->code_factor;
		break;
	case DW_CFA_set_loc:
		m->location = eh_pointer(reader, m->common->pointer_encoding);
		break;
	case DW_CFA_remember_state:
		if (m->depth == MAX_REMEMBERED)
			return false;
		m->remembered[m->depth++] = m->row;
		break;
	case DW_CFA_restore_state:
		if (!m->depth)
			return false;
		m->row = m->remembered[--m->depth];
		break;
	case DW_CFA_def_cfa_offset:
		m->row.cfa_offset = eh_uleb(reader);
		break;
	case DW_CFA_def_cfa_offset_sf:
		m->row.cfa_offset = (u64)eh_sleb(reader) * m->common->data_factor;
		break;
	case DW_CFA_def_cfa_expression:
		if (!evaluate_cfa(m))
			m->row.cfa_column = NO_COLUMN;
		break;
	case DW_CFA_GNU_args_size:
		eh_uleb(reader);
		break;
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* a walk strips the signature from every address */
		break;
	case DW_CFA_offset:
	case DW_CFA_restore:
		return step_column(m, op - operand, operand);
	default:
		return step_column(m, op, eh_uleb(reader));
	}
	return true;
}

static bool run(struct machine *m, struct eh_range program)
{
	m->reader.at = program.start;
	m->reader.end = program.end;
	while (m->reader.at < program.end && m->location <= m->wanted)
		if (!step(m) || m->reader.failed)
			return false;
	return true;
}

static bool is_sane(s64 offset)
{
	return offset > -MAX_OFFSET && offset < MAX_OFFSET;
}

static struct rule_slot slot_of(const struct machine *m, const struct cell *cell)
{
	if (cell->place == SAME)
		return (struct rule_slot){ .place = SLOT_SAME };
	if (cell->place != SAVED || !is_sane(cell->offset))
		return (struct rule_slot){ .place = SLOT_LOST };
	/* Compilers for x86 do not mention that a register has been popped. */
	if (cell->was_on_stack && !is_on_stack(m, cell->offset) && !m->columns->has_link_register)
		return (struct rule_slot){ .place = SLOT_SAME };
	return (struct rule_slot){ .place = SLOT_SAVED, .offset = cell->offset };
}

static struct unwind_rule rule_of(const struct machine *m, bool is_return)
{
	const struct row *row = &m->row;
	struct unwind_rule rule = {
		.kind = RULE_CALLED,
		.base = row->cfa_column == m->columns->sp ? UNWIND_SP : UNWIND_FP,
		.cfa_offset = row->cfa_offset,
		.cfa_is_saved = row->cfa_is_saved,
		.pc = slot_of(m, &row->lr),
		.fp = slot_of(m, &row->fp),
	};
	bool has_lr = !is_return && m->columns->has_link_register &&
		      m->common->return_column == m->columns->lr;

	if (row->lr.place == UNDEFINED)
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if ((row->cfa_column != m->columns->sp && row->cfa_column != m->columns->fp) ||
	    !is_sane(row->cfa_offset) || row->sp.place != SAME || rule.pc.place == SLOT_LOST ||
	    (rule.pc.place == SLOT_SAME && !has_lr))
		return (struct unwind_rule){ .kind = RULE_UNKNOWN };
	return rule;
}

bool cfi_find_rule(struct code *code, const struct cfi_columns *columns, u64 address,
		   bool is_return, struct unwind_rule *rule)
{
	struct eh_entry entry;
	struct machine m = {
		.columns = columns,
		.common = &entry.common,
		.reader.code = code,
		/* A call that never returns may be the last instruction of its function. */
		.wanted = address - is_return,
		.row.cfa_column = NO_COLUMN,
	};

	if (!eh_frame_find(code, m.wanted, &entry))
		return false;
	*rule = (struct unwind_rule){ .kind = RULE_UNKNOWN };
	m.location = entry.function.start;
	if (entry.common.is_signal || !run(&m, entry.common.program))
		return true;
	m.initial = m.row;
	if (run(&m, entry.program))
		*rule = rule_of(&m, is_return);
	return true;
}
