// SPDX-License-Identifier: GPL-2.0
/* It asks the unwinder's and the namer's own readers about points spread over the code. */
#include <elf.h>
#include <fcntl.h>

#include "base/text.h"
#include "doctor/binary.h"
#include "elf/identity.h"
#include "elf/symtab.h"
#include "unwind/table_maker.h"

#define MAX_POINTS 200
#define POINT_ALIGN 4
/* The start-up code that every binary links has neither tables nor sizes for its symbols. */
#define STARTUP_BYTES 320

struct text {
	u64 address;
	u64 bytes;
	bool has_data; /* it is a whole segment, for want of sections */
};

typedef bool point_test(void *context, u64 address);

static struct text find_text(const struct elf *elf)
{
	const struct elf_section *section = elf_section_named(elf, ".text");
	struct text text = { .has_data = true };

	if (section)
		return (struct text){ section->address, section->bytes, false };
	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    segment->file_bytes > text.bytes)
			text = (struct text){ segment->address, segment->file_bytes, true };
	return text;
}

/* The percentage of the code that fails @test, if that is most of it; else 0. */
static int failing_percent(const struct text *text, point_test *test, void *context)
{
	u64 points = MIN(text->bytes / POINT_ALIGN, MAX_POINTS), failed = 0;

	for (u64 i = 0; i < points; i++) {
		u64 offset = text->bytes / points * i + text->bytes % points * i / points;

		failed += !test(context, text->address + offset / POINT_ALIGN * POINT_ALIGN);
	}
	if (failed == points)
		return points ? 100 : 0;
	if (text->has_data || 2 * failed <= points ||
	    text->bytes / points * failed <= STARTUP_BYTES)
		return 0;
	return (int)(100 * failed / points);
}

/* The table of the part that was last asked about. */
struct rules {
	struct code *code;
	u32 part;
	struct fieldprof_table *table;
};

static struct fieldprof_table *make_table(struct code *code, u32 part)
{
	struct table_maker *maker = table_maker_new(code, part);

	while (maker && table_maker_step(maker, code))
		;
	return maker ? table_maker_finish(maker) : NULL;
}

static bool has_rule(void *context, u64 address)
{
	struct rules *rules = context;

	vec_for_each(segment, &code_elf(rules->code)->segments) {
		u64 offset = segment->offset + (address - segment->address);

		if (segment->type != PT_LOAD || address - segment->address >= segment->file_bytes)
			continue;
		if (offset >> FIELDPROF_PART_BITS != rules->part) {
			rules->part = MIN(offset >> FIELDPROF_PART_BITS, FIELDPROF_MAX_PARTS);
			free(rules->table);
			rules->table = make_table(rules->code, rules->part);
		}
		return rules->table &&
		       fieldprof_table_rule(rules->table, offset)->kind != FIELDPROF_RULE_NONE;
	}
	return false;
}

static void examine_x86_stacks(const struct object *object, const struct text *text,
			       flaw_vec *flaws)
{
	struct flaw flaw = { "stacks",
			     "no unwind tables or frame pointers: stacks will be truncated",
			     "-fasynchronous-unwind-tables", 0 };
	struct rules rules = { code_open(fcntl(object->elf.fd, F_DUPFD_CLOEXEC, 0)), U32_MAX,
			       NULL };

	if (!rules.code)
		return;
	flaw.percent = failing_percent(text, has_rule, &rules);
	/* A static program's tables are found only through its section headers, or this segment. */
	if (text->has_data && !code_segment(rules.code, PT_GNU_EH_FRAME))
		flaw.fix = "-fasynchronous-unwind-tables -Wl,--eh-frame-hdr";
	if (flaw.percent)
		vec_push(flaws, flaw);
	free(rules.table);
	code_close(rules.code);
}

static void examine_stacks(const struct object *object, const struct text *text, flaw_vec *flaws)
{
	switch (object->elf.machine) {
	case EM_ARM: /* their instructions are enough */
	case EM_AARCH64:
	case EM_PPC:
		break;
	case EM_X86_64:
		examine_x86_stacks(object, text, flaws);
		break;
	default:
		vec_push(flaws, (struct flaw){ "stacks", "no unwinder for its architecture", "none",
					       100 });
	}
}

static bool has_name(void *symtab, u64 address)
{
	return symtab_find(symtab, address);
}

static bool gives_all_names(const struct object *object)
{
	return object->has_symtab || object->has_dwarf ||
	       elf_section_named(&object->elf, ".gnu_debugdata");
}

/* With @crc, only a file of that checksum will do. */
static bool any_gives_names(const name_vec *paths, const u32 *crc)
{
	bool found = false;

	for (size_t i = 0; !found && i < paths->len; i++) {
		struct object *copy = object_open(paths->at[i]);

		if (!copy)
			continue;
		found = gives_all_names(copy) && (!crc || object_has_crc(copy, *crc));
		object_free(copy);
	}
	return found;
}

static bool has_copy_with_names(const struct object *object, const char *identity,
				struct inventory *inventory)
{
	name_vec paths = {};
	char *link = NULL;
	bool found;
	u32 crc;

	if (*identity)
		inventory_by_identity(inventory, identity, &paths);
	found = any_gives_names(&paths, NULL);
	if (!found)
		link = object_debuglink(object, &crc);
	if (link) {
		paths.len = 0;
		inventory_by_name(inventory, link, &paths);
		found = any_gives_names(&paths, &crc);
	}
	vec_free(&paths);
	free(link);
	return found;
}

static void examine_names(const struct object *object, const struct text *text,
			  struct inventory *inventory, flaw_vec *flaws)
{
	struct flaw flaw = { "names", "stripped, and no copy has its symbols",
			     "keep a copy from before strip or -s", 0 };
	char identity[IDENTITY_BYTES];
	struct symtab symtab;

	if (gives_all_names(object))
		return;
	symtab_load(&symtab, &object->elf);
	flaw.percent = failing_percent(text, has_name, &symtab);
	symtab_free(&symtab);
	if (!flaw.percent)
		return;

	elf_identity(&object->elf, identity);
	if (text_starts_with(identity, IDENTITY_HASH_PREFIX)) {
		flaw.cause = "stripped, with no build ID, and no copy has its symbols";
		flaw.fix = "-Wl,--build-id, and keep a copy from before strip or -s";
	}
	if (!has_copy_with_names(object, identity, inventory))
		vec_push(flaws, flaw);
}

/* glibc keeps several such, for programs that still ask for them. No flag would change them. */
static bool is_empty_library(const struct elf *elf, const struct text *text)
{
	struct symtab symtab;
	bool empty = true;

	if (elf->type != ET_DYN || text->bytes > STARTUP_BYTES)
		return false;
	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_INTERP)
			return false;
	symtab_load(&symtab, elf);
	vec_for_each(symbol, &symtab.symbols)
		empty &= symbol->local || symbol->end - symbol->start <= sizeof(u32);
	symtab_free(&symtab);
	return empty;
}

bool binary_is_runnable(const struct object *object)
{
	const struct elf *elf = &object->elf;
	struct text text = find_text(elf);

	return (elf->type == ET_EXEC || elf->type == ET_DYN) && object->has_code && text.bytes &&
	       !is_empty_library(elf, &text);
}

void binary_examine(const struct object *object, struct inventory *inventory, flaw_vec *flaws)
{
	struct text text = find_text(&object->elf);

	examine_stacks(object, &text, flaws);
	examine_names(object, &text, inventory, flaws);
}
