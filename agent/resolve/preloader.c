// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/id_table.h"
#include "base/text.h"
#include "resolve/preloader.h"

#define FIRST_PAUSE_NS (10 * NS_PER_S)
#define LAST_PAUSE_NS (3600 * NS_PER_S)
/* The module has room for about half as many, and the two lists overlap. */
#define MAX_PATHS 1024

struct preloader {
	struct source *source;
	struct table_store *tables;
	char *used; /* a line for each file that has run, the latest to be noted first */
	bool used_has_changed;
	struct id_table loaded; /* the source's IDs of the files that it has had all tables of */
	u64 due_ns; /* 0 during a round */
	u64 pause_ns;

	string_vec paths; /* of this round */
	size_t nr_listed; /* the others are large files, which have had to wait for these */
	size_t next;
	struct code_image *image; /* of the file that is being loaded, or NULL */
	u32 id;
	u32 part;
};

struct preloader *preloader_new(struct source *source, struct table_store *tables)
{
	struct preloader *preloader = mem_new(struct preloader);
	char *used = table_cache_read_paths(table_store_cache(tables));

	preloader->source = source;
	preloader->tables = tables;
	preloader->used = mem_printf("\n%s%s", used ?: "", used ? "\n" : "");
	preloader->due_ns = 1;
	id_table_init(&preloader->loaded, sizeof(u32), sizeof(u32));
	free(used);
	return preloader;
}

static void end_file(struct preloader *preloader)
{
	table_store_put(preloader->tables, preloader->image);
	preloader->image = NULL;
}

static void end_round(struct preloader *preloader)
{
	end_file(preloader);
	string_vec_free(&preloader->paths);
	if (preloader->used_has_changed)
		table_cache_store_paths(table_store_cache(preloader->tables), preloader->used + 1);
	preloader->used_has_changed = false;
}

void preloader_free(struct preloader *preloader)
{
	if (!preloader)
		return;
	end_round(preloader);
	id_table_free(&preloader->loaded);
	free(preloader->used);
	free(preloader);
}

static bool was_loaded(const struct preloader *preloader, u32 id)
{
	return id_table_find(&preloader->loaded, &id) != ID_TABLE_ABSENT;
}

void preloader_note_use(struct preloader *preloader, u32 id, const char *path, bool has_tables)
{
	char *line;

	if (*path != '/' || strchr(path, '\n') || !(has_tables || was_loaded(preloader, id)))
		return;
	line = mem_printf("\n%s\n", path);
	if (!strstr(preloader->used, line)) {
		text_append(&line, "%s", preloader->used + 1);
		while (strlen(line) > TABLE_PATHS_BYTES)
			((char *)memrchr(line, '\n', strlen(line) - 1))[1] = '\0';
		free(preloader->used);
		preloader->used = line;
		preloader->used_has_changed = true;
		return;
	}
	free(line);
}

u64 preloader_due_ns(const struct preloader *preloader)
{
	return preloader->due_ns;
}

static void begin_round(struct preloader *preloader)
{
	char *prepared = file_text(TABLE_PREPARED_FOLDER "/" TABLE_PATHS_NAME);

	text_split(preloader->used, "\n", &preloader->paths);
	text_split(prepared ?: "", "\n", &preloader->paths);
	free(prepared);
	while (preloader->paths.len > MAX_PATHS)
		free(preloader->paths.at[--preloader->paths.len]);
	preloader->nr_listed = preloader->paths.len;
	preloader->next = preloader->due_ns = 0;
}

/* Takes over @elf's descriptor if it leaves an image. */
static void announce(struct preloader *preloader, const struct elf *elf)
{
	struct source *source = preloader->source;
	char identity[IDENTITY_BYTES];
	bool has_tables;

	if (!source->ops->expect_file(source, elf->fd, &preloader->id, &has_tables) ||
	    (has_tables && was_loaded(preloader, preloader->id)))
		return;
	elf_identity(elf, identity);
	if (*identity)
		preloader->image = table_store_get(preloader->tables, elf, identity);
	preloader->part = 0;
}

static void begin_file(struct preloader *preloader)
{
	const char *path = preloader->paths.at[preloader->next++];
	int fd = file_open_regular(path);
	struct elf elf;

	if (fd < 0)
		return;
	if (elf_open_partly(&elf, fd, 0)) {
		if (elf.file_bytes > TABLE_SMALL_FILE_BYTES &&
		    preloader->next <= preloader->nr_listed)
			vec_push(&preloader->paths, mem_strdup(path));
		else
			announce(preloader, &elf);
		elf_close(&elf);
	}
	if (!preloader->image)
		close(fd);
}

/* Returns false if the source has no room for it. */
static bool send_table(struct preloader *preloader)
{
	struct source *source = preloader->source;
	struct fieldprof_table *table;
	int ret = 0;

	if (preloader->part == code_image_parts(preloader->image)) {
		id_table_add(&preloader->loaded, &preloader->id);
		end_file(preloader);
		return true;
	}
	table = table_store_read(preloader->tables, preloader->image, preloader->part,
				 preloader->id);
	if (table)
		ret = source->ops->take_table(source, preloader->id, preloader->part, table);
	free(table);
	preloader->part++;
	return ret != -ENOSPC;
}

void preloader_step(struct preloader *preloader, u64 now_ns)
{
	if (preloader->due_ns) {
		begin_round(preloader);
	} else if (!preloader->image && preloader->next < preloader->paths.len) {
		begin_file(preloader);
	} else if (!preloader->image || !send_table(preloader)) {
		end_round(preloader);
		preloader->pause_ns = MIN(2 * preloader->pause_ns ?: FIRST_PAUSE_NS, LAST_PAUSE_NS);
		preloader->due_ns = now_ns + preloader->pause_ns;
	}
}
