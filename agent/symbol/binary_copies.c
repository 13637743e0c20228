// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "elf/identity.h"
#include "symbol/binary_copies.h"
#include "symbol/dwarf.h"
#include "symbol/shared_dwarf.h"

void copies_free(struct copies *copies)
{
	for (size_t i = 0; i < copies->all.len; i++)
		object_free(copies->all.at[i]);
	vec_free(&copies->all);
	string_vec_free(&copies->mismatches);
	free(copies->debuglink);
}

static bool is_complete(const struct copies *copies)
{
	return copies->code && copies->dwarf && copies->symbols->has_symtab;
}

/* Anything that is not a build ID may be no path, either: a recording is not to be trusted. */
static bool has_build_id(const struct copies *copies)
{
	size_t len = strlen(copies->identity);

	return len > 2 && strspn(copies->identity, "0123456789abcdef") == len;
}

static u64 symbol_bytes(const struct object *object)
{
	u64 bytes = 0;

	vec_for_each(section, &object->elf.sections)
		if (section->type == SHT_SYMTAB || section->type == SHT_DYNSYM)
			bytes = MAX(bytes, section->bytes);
	return bytes;
}

void copies_adopt(struct copies *copies, struct object *object)
{
	const struct object *best = copies->symbols;

	vec_push(&copies->all, object);
	/* sstrip takes the sections, which lead to the PLT's names. */
	if (object->has_code && (!copies->code || !copies->code->elf.sections.len))
		copies->code = object;
	if (!best || (COMPARE(object->has_symtab, best->has_symtab) ?:
			      COMPARE(symbol_bytes(object), symbol_bytes(best))) > 0)
		copies->symbols = object;
	if (object->has_dwarf && !copies->dwarf)
		copies->dwarf = object;
	if (!copies->debuglink)
		copies->debuglink = object_debuglink(object, &copies->debuglink_crc);
	object_suspend(object);
}

void copies_note_mismatch(struct copies *copies, const char *path)
{
	vec_for_each(known, &copies->mismatches)
		if (!strcmp(*known, path))
			return;
	vec_push(&copies->mismatches, mem_strdup(path));
}

static bool is_known(const struct copies *copies, const struct object *object)
{
	for (size_t i = 0; i < copies->all.len; i++)
		if (copies->all.at[i]->status.st_ino == object->status.st_ino &&
		    copies->all.at[i]->status.st_dev == object->status.st_dev)
			return true;
	return false;
}

static bool is_linked(const struct copies *copies, const char *path)
{
	return copies->debuglink && !strcmp(text_basename(path), copies->debuglink);
}

static bool matches(const struct copies *copies, const struct object *object)
{
	char identity[IDENTITY_BYTES];

	if (!has_build_id(copies) && !object->has_code)
		return is_linked(copies, object->path) &&
		       object_has_crc(object, copies->debuglink_crc);
	if (!has_build_id(copies))
		elf_identity(&object->elf, identity);
	else if (!elf_build_id(&object->elf, identity))
		shared_dwarf_identity(&object->elf, identity);
	if (strcmp(identity, copies->identity) != 0 &&
	    text_starts_with(copies->identity, IDENTITY_HASH_PREFIX))
		elf_second_identity(&object->elf, identity);
	return !strcmp(identity, copies->identity);
}

static void consider(struct copies *copies, const char *path, bool is_expected)
{
	struct object *object = is_complete(copies) ? NULL : object_open(path);

	copies->failed_to_unpack |= !object && is_expected && object_is_packed(path);
	if (!object)
		return;
	if (!is_known(copies, object)) {
		if (matches(copies, object)) {
			copies_adopt(copies, object);
			return;
		}
		/* Without a build ID or a link to it, nothing can be said of a debug file. */
		if (is_linked(copies, path) ||
		    (is_expected && (object->has_code || has_build_id(copies))))
			copies_note_mismatch(copies, path);
	}
	object_free(object);
}

void copies_offer(struct copies *copies, const char *path)
{
	consider(copies, path, true);
}

PRINTF_LIKE(2, 3) static void look_at(struct copies *copies, const char *format, ...)
{
	va_list args;
	char *path;

	va_start(args, format);
	path = mem_vprintf(format, args);
	va_end(args);
	copies_offer(copies, path);
	free(path);
}

static void look_by_build_id(struct copies *copies, const char *root, const char *folder)
{
	const char *id = copies->identity;

	look_at(copies, "%s%s/.build-id/%.2s/%s.debug", root, folder, id, id + 2);
	look_at(copies, "%s%s/.build-id/%.2s/%s", root, folder, id, id + 2);
}

static void look_for_binary(struct copies *copies, const char *root)
{
	if (*copies->path == '/')
		look_at(copies, "%s%s", root, copies->path);
	if (*root)
		look_at(copies, "%s/%s", root, text_basename(copies->path));
	if (has_build_id(copies) && *root)
		look_by_build_id(copies, root, "");
	if (has_build_id(copies))
		look_by_build_id(copies, root, DEBUG_FOLDER);
}

static void look_for_debug_file(struct copies *copies, const char *root)
{
	const char *path = copies->path, *name = copies->debuglink ?: text_basename(path);
	int folder = (int)(text_basename(path) - path);

	if (*path != '/')
		return;
	look_at(copies, "%s%.*s%s", root, folder, path, name);
	look_at(copies, "%s%.*s.debug/%s", root, folder, path, name);
	look_at(copies, "%s" DEBUG_FOLDER "%.*s%s", root, folder, path, name);
	look_at(copies, "%s" DEBUG_FOLDER "%s.debug", root, path);
}

static void look_in_roots(struct copies *copies, const name_vec *roots,
			  void (*look)(struct copies *, const char *))
{
	vec_for_each(root, roots) {
		size_t len = strlen(*root);
		char *bare = mem_strndup(*root, len - (len && (*root)[len - 1] == '/'));

		look(copies, bare);
		free(bare);
	}
	look(copies, "");
}

/* The kernel spells a module's name with _ where its file may have -. */
static bool is_same_name(const char *file, const char *name)
{
	bool is_packed = object_is_packed(file);

	for (; *name && (*file == *name || (*file == '-' && *name == '_')); name++)
		file++;
	return !*name && (!*file || (is_packed && strrchr(file, '.') == file));
}

static void look_by_name(struct copies *copies, struct inventory *inventory, const char *name)
{
	name_vec paths = {};

	if (!name || is_complete(copies))
		return;
	inventory_by_name(inventory, name, &paths);
	vec_for_each(path, &paths)
		if (!object_is_packed(*path) || is_same_name(text_basename(*path), name))
			consider(copies, *path, is_same_name(text_basename(*path), name));
	vec_free(&paths);
}

void copies_search(struct copies *copies, struct inventory *inventory)
{
	if (!*copies->identity)
		return;
	look_in_roots(copies, inventory->roots, look_for_binary);
	look_in_roots(copies, inventory->roots, look_for_debug_file);
	look_by_name(copies, inventory, text_basename(copies->path));
	look_by_name(copies, inventory, copies->debuglink);
}

static void fetch(struct copies *copies, bool code)
{
	char *path = &feature_dwarf && has_build_id(copies) ?
			     feature_dwarf.fetch(copies->identity, code) :
			     NULL;

	if (path)
		copies_offer(copies, path);
	free(path);
}

void copies_search_everywhere(struct copies *copies, struct inventory *inventory)
{
	name_vec paths = {};

	if (copies->searched_everywhere || !*copies->identity)
		return;
	copies->searched_everywhere = true;
	inventory_by_identity(inventory, copies->identity, &paths);
	vec_for_each(path, &paths)
		copies_offer(copies, *path);
	vec_free(&paths);
	look_by_name(copies, inventory, copies->debuglink);
	if (!copies->dwarf)
		fetch(copies, false);
}

void copies_search_packed(struct copies *copies, struct inventory *inventory)
{
	name_vec paths = {};

	inventory_packed_by_identity(inventory, copies->identity, &paths);
	vec_for_each(path, &paths)
		copies_offer(copies, *path);
	vec_free(&paths);
}

void copies_fetch_code(struct copies *copies)
{
	fetch(copies, true);
}
