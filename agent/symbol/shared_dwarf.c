// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbol/dwarf_cursor.h"
#include "symbol/shared_dwarf.h"

static char *take_path(struct cursor *cursor)
{
	char *path = mem_strndup((const char *)cursor->at, cursor_bytes(*cursor));

	take_part(cursor, strlen(path) + 1);
	return path;
}

static void format_identity(struct cursor bytes, char identity[IDENTITY_BYTES])
{
	for (size_t i = 0; i < cursor_bytes(bytes) && 2 * i + 2 < IDENTITY_BYTES; i++)
		sprintf(identity + 2 * i, "%02x", bytes.at[i]);
}

/* A path and a build ID. */
static char *read_altlink(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	const struct elf_section *section = elf_section_named(elf, ".gnu_debugaltlink");
	u8 *bytes = elf_read_section(elf, section);
	struct cursor cursor;
	char *path;

	if (!bytes)
		return NULL;
	cursor = (struct cursor){ bytes, .end = bytes + section->bytes };
	path = take_path(&cursor);
	format_identity(cursor, identity);
	free(bytes);
	return path;
}

/* A version, whether this is the shared file, a path and a checksum. */
static char *read_supplement(const struct elf *elf, bool is_shared, char identity[IDENTITY_BYTES])
{
	const struct elf_section *section = elf_section_named(elf, ".debug_sup");
	u8 *bytes = elf_read_section(elf, section);
	struct cursor cursor;
	char *path = NULL;

	if (!bytes)
		return NULL;
	cursor = cursor_after((struct cursor){ bytes, .end = bytes + section->bytes }, 2);
	if (take_number(&cursor, 1) == is_shared) {
		path = take_path(&cursor);
		format_identity(take_part(&cursor, take_leb128(&cursor, false)), identity);
	}
	free(bytes);
	return path;
}

char *shared_dwarf_link(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	*identity = '\0';
	return read_altlink(elf, identity) ?: read_supplement(elf, false, identity);
}

void shared_dwarf_identity(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	*identity = '\0';
	free(read_supplement(elf, true, identity));
}

static void look_beside(struct copies *shared, const struct object *user)
{
	char *real = realpath(user->path, NULL), *path;

	if (!real)
		return;
	path = mem_printf("%.*s%s", (int)(text_basename(real) - real), real, shared->path);
	copies_offer(shared, path);
	free(path);
	free(real);
}

void shared_dwarf_search(struct copies *shared, const struct object *user,
			 struct inventory *inventory)
{
	if (!*shared->identity)
		return;
	if (*shared->path != '/')
		look_beside(shared, user);
	if (!shared->symbols)
		copies_search(shared, inventory);
	if (!shared->symbols)
		copies_search_everywhere(shared, inventory);
}
