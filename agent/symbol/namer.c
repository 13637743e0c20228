// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/identity.h"
#include "elf/symtab.h"
#include "symbol/namer.h"

struct frame_names {
	u32 dso;
	u32 symbol;
	struct source_frame *chain;
};

struct image {
	u32 binary;
	bool searched;
	bool found;
	struct elf elf; /* for its segments; the file is closed */
	struct symtab symtab;
};

struct namer {
	struct dict *dict;
	const name_vec *sysroots;
	struct warnings *warnings;
	struct table images;
	VEC(struct frame_names) names; /* by frame; ID_NONE until asked for */
};

struct namer *namer_new(struct dict *dict, const name_vec *sysroots, struct warnings *warnings)
{
	struct namer *namer = mem_new(struct namer);

	*namer = (struct namer){ .dict = dict, .sysroots = sysroots, .warnings = warnings };
	table_init(&namer->images, sizeof(u32), sizeof(struct image));
	return namer;
}

static void unload(struct image *image)
{
	elf_close(&image->elf);
	symtab_free(&image->symtab);
}

void namer_free(struct namer *namer)
{
	for (u32 i = 0; i < namer->images.len; i++)
		unload(table_at(&namer->images, i));
	table_free(&namer->images);
	vec_for_each(names, &namer->names)
		free(names->chain);
	vec_free(&namer->names);
	free(namer);
}

/* Takes the file if it matches and has more names than the best so far. Frees @path. */
static void try_file(struct image *image, char *path, const char *wanted, char **mismatch)
{
	struct image other = { .binary = image->binary, .searched = true, .found = true };
	char identity[IDENTITY_BYTES];
	int fd = file_open_regular(path);

	if (fd >= 0 && elf_open(&other.elf, fd)) {
		elf_identity(&other.elf, identity);
		if (!strcmp(identity, wanted))
			symtab_load(&other.symtab, &other.elf);
		else if (!*mismatch)
			*mismatch = mem_strdup(path);

		if (!strcmp(identity, wanted) &&
		    (!image->found || other.symtab.symbols.len > image->symtab.symbols.len)) {
			unload(image);
			*image = other;
		} else {
			unload(&other);
		}
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static void search(struct namer *namer, struct image *image)
{
	struct binary binary = dict_binary(namer->dict, image->binary);
	const char *path = dict_string(namer->dict, binary.path);
	const char *identity = dict_string(namer->dict, binary.identity);
	char *mismatch = NULL;

	image->searched = true;
	if (*path != '/')
		return;
	if (!*identity) {
		warn(namer->warnings, "no names for %s: it could not be read while recording",
		     path);
		return;
	}

	vec_for_each(sysroot, namer->sysroots) {
		try_file(image, mem_printf("%s%s", *sysroot, path), identity, &mismatch);
		try_file(image, mem_printf("%s/%s", *sysroot, text_basename(path)), identity,
			 &mismatch);
	}
	try_file(image, mem_strdup(path), identity, &mismatch);

	if (!image->found)
		warn(namer->warnings,
		     "no names for %s (%s): %s%s; point --sysroot at the board's files", path,
		     identity, mismatch ?: "not found", mismatch ? " is another build" : "");
	free(mismatch);
}

static const char *find_function(struct namer *namer, const struct frame *frame)
{
	struct image *image = table_entry(&namer->images, &frame->binary);
	u64 address;

	if (!image->searched)
		search(namer, image);
	if (!elf_code_address(&image->elf, frame_offset(frame), &address))
		return NULL;
	return symtab_find(&image->symtab, address);
}

static const char *marker_name(const struct frame *frame)
{
	switch (frame->kind) {
	case FRAME_DAMAGED:
		return "[damaged]";
	case FRAME_TRUNCATED:
		return "[truncated]";
	case FRAME_OTHER:
		return "[other]";
	default:
		return "[unknown]";
	}
}

static struct frame_names *names_of(struct namer *namer, u32 frame)
{
	while (namer->names.len <= frame)
		vec_push(&namer->names, (struct frame_names){});
	return &namer->names.at[frame];
}

u32 namer_dso(struct namer *namer, u32 id)
{
	struct frame_names *names = names_of(namer, id);

	if (!names->dso) {
		struct frame frame = dict_frame(namer->dict, id);
		u32 path = dict_binary(namer->dict, frame.binary).path;
		const char *name = text_basename(dict_string(namer->dict, path));

		names->dso = dict_add_string(namer->dict, *name ? name : marker_name(&frame));
	}
	return names->dso;
}

static u32 name_offset(struct namer *namer, u32 id, const struct frame *frame)
{
	const char *function = find_function(namer, frame);
	char *place;
	u32 name;

	if (function)
		return dict_add_string(namer->dict, function);
	place = mem_printf("%s+0x%llx", dict_string(namer->dict, namer_dso(namer, id)),
			   frame_offset(frame));
	name = dict_add_string(namer->dict, place);
	free(place);
	return name;
}

u32 namer_symbol(struct namer *namer, u32 id)
{
	struct frame_names *names = names_of(namer, id);
	struct frame frame = dict_frame(namer->dict, id);

	if (names->symbol)
		return names->symbol;
	if (frame.kind == FRAME_NAMED)
		names->symbol = frame.name;
	else if (frame.kind == FRAME_OFFSET)
		names->symbol = name_offset(namer, id, &frame);
	else
		names->symbol = dict_add_string(namer->dict, marker_name(&frame));
	return names->symbol;
}

size_t namer_inlined(struct namer *namer, u32 id, const struct source_frame **chain)
{
	u32 symbol = namer_symbol(namer, id);
	struct frame_names *names = names_of(namer, id);

	if (!names->chain)
		names->chain = mem_new(struct source_frame);
	*names->chain = (struct source_frame){ symbol, symbol };
	*chain = names->chain;
	return 1;
}

int namer_set_kernel(struct namer *namer, const char *path, struct error *err)
{
	return access(path, R_OK) ? error_errno(err, "cannot read %s", path) : 0;
}

void namer_finish(struct namer *namer)
{
}

bool namer_function(struct namer *namer, u32 frame, struct function *function)
{
	return false;
}

u8 *namer_code(struct namer *namer, const struct function *function)
{
	return NULL;
}

enum code_kind namer_code_kind(struct namer *namer, const struct function *function, u64 address)
{
	return CODE_NATIVE;
}

bool namer_source_line(struct namer *namer, const struct function *function, u64 address,
		       struct source_line *line)
{
	return false;
}

u32 namer_branch_target(struct namer *namer, const struct function *function, u64 from, u64 to)
{
	return ID_NONE;
}
