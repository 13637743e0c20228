// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>

#include "base/text.h"
#include "doctor/check_binary.h"
#include "doctor/rule_gaps.h"
#include "elf/go_module.h"
#include "elf/identity.h"
#include "elf/symtab.h"
#include "unwind/architectures.h"

#define MAX_POINTS 200
#define POINT_ALIGN 4
/* The start-up code that every binary links has neither tables nor sizes for its symbols. */
#define STARTUP_BYTES 320
#define STARTUP_CALLS 8
/* Less comes of data that reads as calls, and of the routines that switch stacks. */
#define NOTABLE_PERCENT 2

struct text {
	u64 address;
	u64 bytes;
	bool has_data; /* it is a whole segment, for want of sections */
};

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

/* The percentage of the code that has no name, if that is most of it; else 0. */
static int unnamed_percent(const struct text *text, const struct symtab *symtab)
{
	u64 points = MIN(text->bytes / POINT_ALIGN, MAX_POINTS), failed = 0;

	for (u64 i = 0; i < points; i++) {
		u64 offset = text->bytes / points * i + text->bytes % points * i / points;

		failed += !symtab_find(symtab, text->address + offset / POINT_ALIGN * POINT_ALIGN);
	}
	if (failed == points)
		return points ? 100 : 0;
	if (text->has_data || 2 * failed <= points ||
	    text->bytes / points * failed <= STARTUP_BYTES)
		return 0;
	return (int)(100 * failed / points);
}

/* The percentage of calls or of code at which stacks end, if that is worth telling; else 0. */
static int unruled_percent(const struct object *object, struct code *code, const struct text *text)
{
	struct rule_gaps gaps = rule_gaps_measure(code, &object->elf);
	u64 percent = MIN(100 * gaps.function_bytes / text->bytes, 100);

	if (gaps.calls_without_rule > STARTUP_CALLS)
		percent = MAX(percent, 100 * gaps.calls_without_rule / gaps.calls);
	return percent >= NOTABLE_PERCENT ? (int)percent : 0;
}

static void examine_stacks(const struct object *object, struct code *code, const struct text *text,
			   flaw_vec *flaws)
{
	struct flaw flaw = { "stacks", "no unwind rules could be derived: stacks will end there",
			     "no compiler flag helps; look for assembly that moves sp", 0 };

	switch (object->elf.machine) {
	case EM_ARM:
	case EM_PPC:
		break;
	case EM_AARCH64:
	case EM_X86_64:
		flaw.fix = ".cfi directives in assembly";
		break;
	default:
		vec_push(flaws, (struct flaw){ "stacks", "no unwinder for its architecture", "none",
					       100 });
		return;
	}
	flaw.percent = unruled_percent(object, code, text);
	if (flaw.percent)
		vec_push(flaws, flaw);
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
	flaw.percent = unnamed_percent(text, &symtab);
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
	struct code *code = text.bytes ? code_open(fcntl(object->elf.fd, F_DUPFD_CLOEXEC, 0)) :
					 NULL;

	if (!code)
		return;
	examine_stacks(object, code, &text, flaws);
	if (!go_module_find(code).format)
		examine_names(object, &text, inventory, flaws);
	code_close(code);
}
