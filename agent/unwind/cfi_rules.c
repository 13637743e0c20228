// SPDX-License-Identifier: GPL-2.0
#include "unwind/cfi_opcodes.h"
#include "unwind/cfi_rules.h"

#define MAX_REMEMBERED 8
#define MAX_OFFSET (1 << 30)
#define MAX_ADDEND 0x7fff
#define NO_COLUMN U64_MAX
#define LANDING_BYTES 4 /* bti or endbr64, or a nop in their place */
#define PLT_STUB_BYTES 16

enum {
	DW_OP_deref = 0x06,
	DW_OP_and = 0x1a,
	DW_OP_plus = 0x22,
	DW_OP_plus_uconst = 0x23,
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
	u64 cfa_addend; /* to what is saved */
	u8 pushed_from; /* in the PLT, the CFA is a word more from this byte of each stub on */
	struct cell fp, fp2, lr, sp;
};

struct machine {
	const struct cfi_columns *columns;
	const struct cie *common;
	struct dwarf_reader reader;
	struct table_builder *builder;
	struct address_range wanted;
	u64 function_start;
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
	if (column == m->columns->fp2)
		return &row->fp2;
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
static struct dwarf_reader take_expression(struct dwarf_reader *reader)
{
	u64 len = dwarf_uleb(reader);
	struct dwarf_reader expression = *reader;

	reader->failed |= len > reader->end - reader->at;
	if (!reader->failed)
		reader->at += len;
	expression.end = reader->at;
	return expression;
}

static bool accept(struct dwarf_reader *expression, u8 byte)
{
	return dwarf_byte(expression) == byte && !expression->failed;
}

/* One expression serves all of x86-64's PLT: it adds 8 where rip % 16 is past the push. */
static bool add_plt_push(struct machine *m, struct dwarf_reader *e)
{
	if (!accept(e, 0) || !accept(e, DW_OP_lit0 + 15) || !accept(e, DW_OP_and))
		return false;
	m->row.pushed_from = dwarf_byte(e) - DW_OP_lit0;
	return m->row.pushed_from && m->row.pushed_from < PLT_STUB_BYTES && accept(e, DW_OP_ge) &&
	       accept(e, DW_OP_lit0 + 3) && accept(e, DW_OP_shl) && accept(e, DW_OP_plus);
}

static void define_cfa(struct machine *m, u64 column, u64 offset)
{
	m->row.cfa_column = column;
	m->row.cfa_offset = offset;
	m->row.cfa_is_saved = false;
	m->row.cfa_addend = 0;
	m->row.pushed_from = 0;
}

static bool evaluate_cfa(struct machine *m)
{
	struct dwarf_reader e = take_expression(&m->reader);
	u8 op = dwarf_byte(&e);

	define_cfa(m, op - DW_OP_breg0, dwarf_sleb(&e));
	if (op < DW_OP_breg0 || op > DW_OP_breg31 || m->row.cfa_offset > MAX_OFFSET)
		return false;
	if (e.at < e.end) {
		op = dwarf_byte(&e);
		if (op == DW_OP_deref)
			m->row.cfa_is_saved = true;
		else if (op != DW_OP_breg0 + m->columns->lr || m->columns->has_link_register ||
			 !add_plt_push(m, &e))
			return false;
	}
	if (m->row.cfa_is_saved && e.at < e.end) {
		if (!accept(&e, DW_OP_plus_uconst))
			return false;
		m->row.cfa_addend = dwarf_uleb(&e);
	}
	return !e.failed && e.at == e.end;
}

/* The instructions whose first operand is a column. */
static bool step_column(struct machine *m, u8 op, u64 column)
{
	struct dwarf_reader *reader = &m->reader;

	switch (op) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		set_cell(m, column, SAVED, dwarf_uleb(reader));
		break;
	case DW_CFA_offset_extended_sf:
		set_cell(m, column, SAVED, dwarf_sleb(reader));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set_cell(m, column, SAVED, -dwarf_uleb(reader));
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
		set_cell(m, column, dwarf_uleb(reader) == column ? SAME : ELSEWHERE, 0);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_cell(m, column, ELSEWHERE, dwarf_uleb(reader));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		take_expression(reader);
		set_cell(m, column, ELSEWHERE, 0);
		break;
	case DW_CFA_def_cfa:
		define_cfa(m, column, dwarf_uleb(reader));
		break;
	case DW_CFA_def_cfa_sf:
		define_cfa(m, column, (u64)dwarf_sleb(reader) * m->common->data_factor);
		break;
	case DW_CFA_def_cfa_register:
		define_cfa(m, m->row.cfa_is_saved ? NO_COLUMN : column, m->row.cfa_offset);
		break;
	default:
		return false;
	}
	return true;
}

static bool is_sane(s64 offset)
{
	return offset > -MAX_OFFSET && offset < MAX_OFFSET;
}

static int slot_of(const struct machine *m, const struct cell *cell)
{
	if (cell->place == SAME)
		return FIELDPROF_SLOT_SAME;
	if (cell->place != SAVED || !is_sane(cell->offset) || cell->offset % 2)
		return FIELDPROF_SLOT_LOST;
	/* Compilers for x86 do not mention that a register has been popped. */
	if (cell->was_on_stack && !is_on_stack(m, cell->offset) && !m->columns->has_link_register)
		return FIELDPROF_SLOT_SAME;
	return cell->offset;
}

/* glibc's table for arm64's lazy binder overlooks what the PLT pushed, which ends with lr. */
static bool is_lazy_binder(const struct machine *m)
{
	return m->columns->has_link_register && m->row.cfa_column == m->columns->sp &&
	       m->row.lr.place == SAVED && m->row.lr.offset == sizeof(u64);
}

static void count_plt_push(struct fieldprof_rule *rule)
{
	int pushed = rule->pc + sizeof(u64);

	rule->cfa += pushed;
	rule->pc = rule->cfa ? rule->pc - pushed : FIELDPROF_SLOT_SAME;
	if (rule->fp % 2 == 0)
		rule->fp -= pushed;
}

/* x86-64's lazy binder keeps its frame in rbx. */
static void use_second_frame_pointer(const struct machine *m, struct fieldprof_rule *rule)
{
	int slot = slot_of(m, &m->row.fp2);

	if (slot == (short)slot)
		rule->fp2 = slot;
	if (m->row.cfa_column == m->columns->fp2)
		rule->base = FIELDPROF_FP2;
}

/* Code that aligns its stack keeps the old sp in its frame. No copy of a stack has what is below sp. */
static struct fieldprof_rule with_saved_cfa(const struct row *row, struct fieldprof_rule rule)
{
	if (row->cfa_addend > MAX_ADDEND || rule.base == FIELDPROF_FP2 ||
	    (rule.base == FIELDPROF_SP && rule.cfa < 0))
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE };
	rule.kind = FIELDPROF_RULE_ANCHORED;
	rule.lr = row->cfa_addend;
	return rule;
}

static struct fieldprof_rule rule_of(const struct machine *m)
{
	const struct row *row = &m->row;
	struct fieldprof_rule rule = {
		.kind = FIELDPROF_RULE_CALLED,
		.base = row->cfa_column == m->columns->sp ? FIELDPROF_SP : FIELDPROF_FP,
		.cfa = row->cfa_offset,
		.cfa_is_saved = row->cfa_is_saved,
		.pc = slot_of(m, &row->lr),
		.fp = slot_of(m, &row->fp),
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};
	bool has_lr = m->columns->has_link_register && m->common->return_column == m->columns->lr;

	if (m->columns->fp2 != CFI_NO_COLUMN)
		use_second_frame_pointer(m, &rule);
	if (row->lr.place == UNDEFINED)
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST };
	if ((rule.base == FIELDPROF_FP && row->cfa_column != m->columns->fp) ||
	    !is_sane(row->cfa_offset) || row->sp.place != SAME || rule.pc == FIELDPROF_SLOT_LOST ||
	    (rule.pc == FIELDPROF_SLOT_SAME && !has_lr))
		return (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE };
	if (row->cfa_is_saved)
		return with_saved_cfa(row, rule);
	if (has_lr && is_lazy_binder(m))
		count_plt_push(&rule);
	return rule;
}

static void add_plt_rules(struct machine *m, struct fieldprof_rule rule, u64 start, u64 end)
{
	u32 before = table_builder_rule(m->builder, &rule), after;

	rule.cfa += sizeof(u64);
	after = table_builder_rule(m->builder, &rule);
	for (u64 at = start; at < end; at++)
		table_builder_set(m->builder, at,
				  at % PLT_STUB_BYTES < m->row.pushed_from ? before : after);
}

/* The row is complete, and holds up to @location. */
static bool advance(struct machine *m, u64 location)
{
	u64 start = MAX(m->location, m->wanted.start), end = MIN(location, m->wanted.end);
	struct fieldprof_rule rule;

	if (location < m->location || m->reader.failed)
		return false;
	m->location = location;
	if (start >= end)
		return true;
	rule = rule_of(m);
	/* _start and the lazy binder describe their entry only after a first instruction, which may fault. */
	if ((rule.kind == FIELDPROF_RULE_OUTERMOST || is_lazy_binder(m)) &&
	    start - m->function_start == LANDING_BYTES)
		table_builder_override(m->builder, m->function_start, start,
				       table_builder_rule(m->builder, &rule));
	if (m->row.pushed_from)
		add_plt_rules(m, rule, start, end);
	else
		table_builder_set(m->builder, start, table_builder_rule(m->builder, &rule));
	return true;
}

static bool step(struct machine *m)
{
	struct dwarf_reader *reader = &m->reader;
	u8 op = dwarf_byte(reader), operand = op & DW_CFA_OPERAND;
	u64 distance;

	switch (op > DW_CFA_OPERAND ? op - operand : op) {
	case DW_CFA_advance_loc:
		return advance(m, m->location + operand * m->common->code_factor);
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		distance = dwarf_number(reader, 1U << (op - DW_CFA_advance_loc1));
		return advance(m, m->location + distance * m->common->code_factor);
	case DW_CFA_set_loc:
		return advance(m, dwarf_pointer(reader, m->common->pointer_encoding));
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
		m->row.cfa_offset = dwarf_uleb(reader);
		break;
	case DW_CFA_def_cfa_offset_sf:
		m->row.cfa_offset = (u64)dwarf_sleb(reader) * m->common->data_factor;
		break;
	case DW_CFA_def_cfa_expression:
		if (!evaluate_cfa(m))
			m->row.cfa_column = NO_COLUMN;
		break;
	case DW_CFA_GNU_args_size:
		dwarf_uleb(reader);
		break;
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* a walk strips the signature from every address */
		break;
	case DW_CFA_offset:
	case DW_CFA_restore:
		return step_column(m, op - operand, operand);
	default:
		return step_column(m, op, dwarf_uleb(reader));
	}
	return true;
}

static bool run(struct machine *m, struct address_range program)
{
	m->reader.at = program.start;
	m->reader.end = program.end;
	while (m->reader.at < program.end && m->location < m->wanted.end)
		if (!step(m) || m->reader.failed)
			return false;
	return true;
}

void cfi_rules_add(struct table_builder *builder, struct code *code,
		   const struct cfi_columns *columns, const struct fde *fde,
		   struct address_range wanted)
{
	struct machine m;

	m.columns = columns;
	m.common = &fde->common;
	m.reader = (struct dwarf_reader){ .code = code };
	m.builder = builder;
	m.wanted = wanted;
	m.function_start = m.location = fde->function.start;
	m.row = m.initial = (struct row){ .cfa_column = NO_COLUMN };
	m.depth = 0;
	if (!fde->common.is_signal && run(&m, fde->common.program)) {
		m.initial = m.row;
		if (run(&m, fde->program))
			advance(&m, MAX(m.location, wanted.end));
	}
	table_builder_set(builder, MAX(MIN(m.location, wanted.end), wanted.start), NO_RULE);
}
