// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/kallsyms.h>

#include "box_modules.h"
#include "box_names.h"
#include "box_slots.h"

#define HINT_BITS 12
#define HINT_GRAIN_BITS 6
/* The kernel searches a module's symbols one by one. */
#define COST_MODULE_SYMBOL 3

/* The value of a file's slot says that no better path can come. That of a symbol's is its size. */
static struct box_slots objects, symbols;
/* By a hash of an address, two slots of symbols that have held it or one near by. */
static u16 hints[1 << HINT_BITS];

static_assert(FIELDPROF_BOX_MAX_BYTES / 8 / sizeof(struct fieldprof_box_symbol) <= U16_MAX);

int __init box_names_init(void)
{
	box_modules_init();
	return box_slots_init(&objects, box_run.objects, sizeof(struct fieldprof_box_object)) ?:
		       box_slots_init(&symbols, box_run.symbols,
				      sizeof(struct fieldprof_box_symbol));
}

void box_names_exit(void)
{
	box_slots_destroy(&symbols);
	box_slots_destroy(&objects);
	box_modules_exit();
}

static noinline void store_file(const struct code_file *file, u32 feed, u32 id, void *scratch)
{
	struct fieldprof_box_object object = { .feed = cpu_to_le32(feed), .id = cpu_to_le32(id) };
	bool has_path = READ_ONCE(file->path);

	if (READ_ONCE(file->id) == id && box_file_describe(&object, file, scratch))
		box_slots_store(&objects, feed, id,
				has_path || !(object.flags &
					      (FIELDPROF_BOX_UNMOUNTED | FIELDPROF_BOX_CUT)),
				&object);
}

struct box_place box_names_user(u64 frame, struct file_ids *files, u32 feed, void *scratch)
{
	const u32 id = fieldprof_frame_file(frame);
	const struct code_file *file;
	const struct box_slot *slot;

	if (!(frame & FIELDPROF_FRAME_IN_FILE))
		return (struct box_place){ frame & FIELDPROF_FRAME_GENERATED ?
						   FIELDPROF_BOX_GENERATED :
						   FIELDPROF_BOX_ADDRESS,
					   frame & FIELDPROF_FRAME_ADDRESS };
	if (id >= FIELDPROF_FIRST_FILE) {
		file = file_of_frame(files, frame);
		slot = box_slots_find(&objects, feed, id);
		if (!slot || (!READ_ONCE(slot->value) && READ_ONCE(file->path)))
			store_file(file, feed, id, scratch);
	}
	return (struct box_place){ FIELDPROF_BOX_OBJECT + id, (u32)frame };
}

static noinline void store_module(const struct box_module *code)
{
	struct fieldprof_box_object object = {
		.id = cpu_to_le32(code->id),
		.flags = FIELDPROF_BOX_MODULE | (code->is_init ? FIELDPROF_BOX_MODULE_INIT : 0),
		.build_id_bytes = code->has_build_id ? sizeof(code->build_id) : 0,
		.bytes = cpu_to_le64(code->bytes),
		.address = cpu_to_le64(code->start),
	};

	memcpy(object.build_id, code->build_id, sizeof(code->build_id));
	memcpy(object.name, code->name, sizeof(code->name));
	box_slots_store(&objects, 0, code->id, 0, &object);
}

/*
 * kallsyms takes no lock, as an oops has to use it anywhere. It prints "name+0x1c/0x80", and a module's
 * name after that. BPF programs come and go unannounced, so their names could become wrong.
 */
static noinline struct box_slot *store_symbol(unsigned long address, u32 module, u32 offset)
{
	struct fieldprof_box_symbol symbol = { .module = cpu_to_le32(module) };
	char text[KSYM_SYMBOL_LEN], *at;
	u32 bytes;

	sprint_symbol(text, address);
	at = strchr(text, '+');
	if (!at || !strchr(at, '[') != !module || str_has_prefix(text, "bpf_prog_"))
		return NULL;
	memcpy(symbol.name, text, min_t(size_t, at - text, sizeof(symbol.name)));
	offset -= simple_strtoul(at + 1, &at, 0);
	bytes = simple_strtoul(at + 1, NULL, 0);
	symbol.offset = cpu_to_le32(offset);
	symbol.bytes = cpu_to_le32(bytes);
	return box_slots_find(&symbols, module, offset) ?:
		       box_slots_store(&symbols, module, offset, bytes, &symbol);
}

static bool hint_holds(u16 hint, u32 module, u32 offset)
{
	struct box_slot *slot = &symbols.at[hint];

	if (READ_ONCE(slot->owner) != module ||
	    offset - READ_ONCE(slot->key) >= READ_ONCE(slot->value))
		return false;
	box_slot_use(slot);
	return true;
}

/* Returns false if that would take a look-up, and the budget is spent. */
static bool keep_symbol(unsigned long base, long offset, u32 module, int *budget)
{
	const u32 first = hash_32((base + offset) >> HINT_GRAIN_BITS, HINT_BITS);
	const u16 hint = READ_ONCE(hints[first]);
	const struct box_slot *slot;

	if (offset != (s32)offset || hint_holds(hint, module, offset) ||
	    hint_holds(READ_ONCE(hints[first ^ 1]), module, offset))
		return true;
	if (*budget <= 0)
		return false;
	*budget -= module ? COST_MODULE_SYMBOL : 1;
	slot = store_symbol(base + offset, module, offset);
	if (slot) {
		WRITE_ONCE(hints[first ^ 1], hint);
		WRITE_ONCE(hints[first], slot - symbols.at);
	}
	return true;
}

struct box_place box_names_kernel(unsigned long address, int *budget)
{
	const struct box_module *code = box_modules_find(address);
	const unsigned long base = code ? code->start : box_run.anchor;
	const long offset = (address & ~(unsigned long)IS_ENABLED(CONFIG_THUMB2_KERNEL)) - base;
	struct box_place found = { FIELDPROF_BOX_AFTER_ANCHOR, address - base };
	const u32 module = code ? code->id : 0;

	if (address <= FIELDPROF_FRAME_CHAIN)
		return (struct box_place){ FIELDPROF_BOX_ADDRESS, address };
	if (code) {
		found.place = FIELDPROF_BOX_OBJECT + module;
		if (!box_slots_find(&objects, 0, module))
			store_module(code);
	} else if (address < base) {
		found = (struct box_place){ FIELDPROF_BOX_BEFORE_ANCHOR, base - address };
	}
	/* A call that never returns may be the last instruction of its function. */
	found.lacks_name = IS_ENABLED(CONFIG_KALLSYMS) &&
			   !(keep_symbol(base, offset, module, budget) &&
			     ((code && !offset) || keep_symbol(base, offset - 1, module, budget)));
	return found;
}
