// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "symbol/dsos.h"
#include "symbol/image.h"

#define VERSION_CHARACTERS "0123456789."
/* A third number never makes another library: the file was upgraded while it was in use. */
#define MAX_VERSION_NUMBERS 2

struct dso_library {
	u32 name; /* without a version */
	u32 numbers; /* of the version, that its files keep */
	u32 identity; /* of the first build that a window had */
	bool has_several_builds;
};

struct dso_use {
	u32 origin;
	u32 name;
	u32 first; /* file that had it, named with one more number */
};

void dsos_init(struct dsos *dsos, struct dict *dict)
{
	*dsos = (struct dsos){ .dict = dict };
	id_table_init(&dsos->libraries, sizeof(u32), sizeof(struct dso_library));
	id_table_init(&dsos->uses, 2 * sizeof(u32), sizeof(struct dso_use));
}

void dsos_free(struct dsos *dsos)
{
	vec_free(&dsos->binaries);
	vec_free(&dsos->noted_stacks);
	id_table_free(&dsos->libraries);
	id_table_free(&dsos->uses);
}

static const char *find_ending(const char *file)
{
	for (const char *so = strstr(file, ".so"); so; so = strstr(so + 1, ".so"))
		if (!so[3] || (so[3] == '.' && isdigit((u8)so[4])))
			return so;
	return NULL;
}

/*
 * The dash of "libc-2.31.so", or NULL. In "libusb-1.0.so.0" and "ld-linux-x86-64.so.2" the version
 * is at the end, and the rest says which library it is. So does the number of a plug-in such as
 * "UTF-16.so".
 */
static const char *find_release(const char *file, const char *ending)
{
	const char *dash = memrchr(file, '-', ending - file);

	if (ending[3] || !dash || !isdigit((u8)dash[1]) ||
	    dash + 1 + strspn(dash + 1, VERSION_CHARACTERS) < ending)
		return NULL;
	return text_starts_with(file, "lib") || strchr(dash, '.') < ending ? dash : NULL;
}

/* The bytes of @version, which begins with a separator, that hold its first @numbers. */
static int numbers_length(const char *version, const char *end, unsigned int numbers)
{
	const char *at = version;

	for (; numbers && at < end; numbers--)
		at = strchrnul(at + 1, '.');
	return at - version;
}

/* @file with at most so many of its version's @numbers; to free(). */
static char *shorten(const char *file, unsigned int numbers)
{
	const char *ending = find_ending(file), *release, *version;

	if (!ending)
		return mem_strdup(file);
	release = find_release(file, ending);
	if (release)
		return mem_printf("%.*s%.*s.so", (int)(release - file), file,
				  numbers_length(release, ending, numbers), release);
	version = ending + strlen(".so");
	return mem_printf("%.*s%.*s", (int)(version - file), file,
			  numbers_length(version, strchr(version, '\0'), numbers), version);
}

static u32 short_name(struct dsos *dsos, u32 file, unsigned int numbers)
{
	char *name = shorten(dict_string(dsos->dict, file), numbers);
	u32 id = dict_add_string(dsos->dict, name);

	free(name);
	return id;
}

static struct dso *dso_of(struct dsos *dsos, u32 binary)
{
	while (dsos->binaries.len <= binary) {
		u32 path = dict_binary(dsos->dict, dsos->binaries.len).path;
		char *file = image_dso(dict_string(dsos->dict, path));
		struct dso dso = { .file = dict_add_string(dsos->dict, file) };

		if (dsos->drops_versions)
			dso.library = id_table_add(&dsos->libraries,
						   &(u32){ short_name(dsos, dso.file, 0) });
		vec_push(&dsos->binaries, dso);
		free(file);
	}
	return &dsos->binaries.at[binary];
}

void dsos_begin_side(struct dsos *dsos)
{
	id_table_clear(&dsos->uses);
	vec_for_each(dso, &dsos->binaries)
		dso->noted_origin = 0;
}

/* Returns how many numbers tell @file from the others that @origin has used. */
static u32 note_use(struct dsos *dsos, u32 file, u32 origin)
{
	u32 name = short_name(dsos, file, 0), needed = 0;

	for (u32 numbers = 1; numbers <= MAX_VERSION_NUMBERS; numbers++) {
		struct dso_use *use = id_table_entry(&dsos->uses, (u32[]){ origin, name });
		u32 shorter = name;

		name = short_name(dsos, file, numbers);
		/* "libz.so.1" is "libz.so.1.3", but musl's "libc.so" is not "libc.so.6". */
		if (numbers > 1 && name == shorter)
			break;
		use->first = use->first ?: name;
		if (use->first != name)
			needed = numbers;
	}
	return needed;
}

static void note_versions(struct dsos *dsos, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		u32 frame = dict_stack(dsos->dict, window_row(window, i)->key.stack).frame, needed;
		struct dso *dso = dso_of(dsos, dict_frame(dsos->dict, frame).binary);
		struct dso_library *library = id_table_at(&dsos->libraries, dso->library);

		if (dso->noted_origin == window->origin + 1)
			continue;
		dso->noted_origin = window->origin + 1;
		needed = note_use(dsos, dso->file, window->origin);
		if (needed <= library->numbers)
			continue;
		library->numbers = needed;
		vec_for_each(other, &dsos->binaries)
			other->name = ID_NONE;
	}
}

static struct dso_library *library_of(struct dsos *dsos, u32 binary)
{
	u32 number = dso_of(dsos, binary)->library;

	return id_table_at(&dsos->libraries, number);
}

/* Returns whether it is the library's second. */
static bool note_build(struct dsos *dsos, u32 frame)
{
	u32 binary = dict_frame(dsos->dict, frame).binary;
	u32 identity = dict_binary(dsos->dict, binary).identity;
	struct dso_library *library = library_of(dsos, binary);

	library->identity = library->identity ?: identity;
	if (library->has_several_builds || !identity || identity == library->identity)
		return false;
	library->has_several_builds = true;
	return true;
}

static bool note_builds_of_stack(struct dsos *dsos, u32 id)
{
	bool found = false;

	while (id != ID_NONE && !*vec_reach(&dsos->noted_stacks, id)) {
		struct stack stack = dict_stack(dsos->dict, id);

		dsos->noted_stacks.at[id] = true;
		found |= note_build(dsos, stack.frame);
		id = stack.caller;
	}
	return found;
}

bool dsos_note_window(struct dsos *dsos, const struct window *window)
{
	bool found = false;

	if (!dsos->drops_versions)
		return false;
	note_versions(dsos, window);
	for (u32 i = 0; i < window->rows.len; i++)
		found |= note_builds_of_stack(dsos, window_row(window, i)->key.stack);
	for (u32 i = 0; i < window->leaves.len; i++)
		found |= note_build(dsos, rows_at(&window->leaves, i)->key.frame);
	return found;
}

bool dsos_has_several_builds(struct dsos *dsos, u32 binary)
{
	return dsos->drops_versions && library_of(dsos, binary)->has_several_builds;
}

u32 dsos_name(struct dsos *dsos, u32 binary)
{
	struct dso *dso = dso_of(dsos, binary);
	const struct dso_library *library;

	if (!dsos->drops_versions)
		return dso->file;
	library = id_table_at(&dsos->libraries, dso->library);
	dso->name = dso->name ?: short_name(dsos, dso->file, library->numbers);
	return dso->name;
}

bool dsos_answers_to(struct dsos *dsos, u32 binary, const char *name)
{
	const struct dso *dso = dso_of(dsos, binary);
	const char *file = dict_string(dsos->dict, dso->file);
	bool answers = !strcmp(file, name);

	/* This is asked for each row, and most differ long before their versions. */
	if (!dsos->drops_versions || strncmp(file, name, strcspn(file, "-.")) != 0)
		return answers;
	for (unsigned int numbers = 0; !answers && numbers <= MAX_VERSION_NUMBERS; numbers++)
		answers = !strcmp(dict_string(dsos->dict, short_name(dsos, dso->file, numbers)),
				  name);
	return answers;
}

u32 dsos_library(struct dsos *dsos, u32 binary)
{
	return dso_of(dsos, binary)->library;
}
