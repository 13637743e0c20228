// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/id_table.h"
#include "base/units.h"
#include "resolve/files.h"

/* More than the module holds, so that one which is forgotten here is seldom named again. */
#define MAX_FILES 1536
#define RECENT_FILES 64
/* A file that the source could not name within this time will need another sample. */
#define NAMELESS_NS (2 * FIELDPROF_HOLD_MS * NS_PER_MS)
#define DELETED " (deleted)"
#define OWN_VDSO (sizeof(long) == sizeof(u64) ? FIELDPROF_FILE_VDSO_64 : FIELDPROF_FILE_VDSO_32)
#define MAX_VDSO_BYTES (64 << 10)
/* Samples that were taken before a table arrived keep coming for a while. */
#define OFFER_AGAIN_NS (2 * NS_PER_S)

struct file_entry {
	u32 id;
	struct user_file *file;
};

struct offer {
	struct user_file *file;
	u32 part;
};

struct files {
	struct source *source;
	struct table_store *tables;
	struct preloader *preloader;
	struct id_table by_id;
	struct user_file *recent[RECENT_FILES];
	u64 lookups;
	VEC(struct user_file *) pending;
	VEC(struct offer) offers;
	VEC(struct user_file *) wanted;
};

#define for_each_file(entry, files)                                                         \
	for (struct file_entry *entry = (void *)(files)->by_id.entries;                     \
	     entry &&                                                                       \
	     entry < (struct file_entry *)id_table_at(&(files)->by_id, (files)->by_id.len); \
	     entry++)

/* The kernel maps the same one into us. write() stops by itself where that ends. */
static int open_vdso(u32 id)
{
	const void *own =
		(const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	int fd = own && id == OWN_VDSO ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	int page_bytes = getpagesize(), done = 0;

	/*
	 * A write that reaches past the end of the address space fails whole, and ARM's lies near
	 * it.
	 */
	while (fd >= 0 && done < MAX_VDSO_BYTES && write(fd, own + done, page_bytes) == page_bytes)
		done += page_bytes;
	if (fd < 0 || done)
		return fd;
	close(fd);
	return -1;
}

static int open_file(struct files *files, u32 id, char **path)
{
	*path = NULL;
	if (id != FIELDPROF_FILE_VDSO_32 && id != FIELDPROF_FILE_VDSO_64)
		return files->source->ops->open_file(files->source, id, path);
	*path = mem_strdup("[vdso]");
	return open_vdso(id);
}

int files_reopen(struct files *files, u32 id)
{
	char *path;
	int fd = open_file(files, id, &path);

	free(path);
	return fd;
}

static int reopen(void *context, u32 id)
{
	return files_reopen(context, id);
}

struct files *files_new(const struct table_store_config *tables)
{
	struct files *files = mem_new(struct files);

	id_table_init(&files->by_id, sizeof(u32), sizeof(struct file_entry));
	if (tables) {
		struct table_store_config config = *tables;

		config.reopen = reopen;
		config.context = files;
		files->tables = table_store_new(&config);
	}
	return files;
}

static void free_file(struct files *files, struct user_file *file)
{
	if (file->image)
		table_store_put(files->tables, file->image);
	vec_free(&file->offered_ns);
	free(file->path);
	free(file);
}

static void forget_unused_since(struct files *files, u64 lookups)
{
	struct id_table kept;

	id_table_init(&kept, sizeof(u32), sizeof(struct file_entry));
	for_each_file(entry, files) {
		if (entry->file->used > lookups)
			*(struct file_entry *)id_table_entry(&kept, &entry->id) = *entry;
		else
			free_file(files, entry->file);
	}
	id_table_free(&files->by_id);
	files->by_id = kept;
	memset(files->recent, 0, sizeof(files->recent));
}

void files_set_source(struct files *files, struct source *source)
{
	preloader_free(files->preloader);
	files->preloader = NULL;
	files->source = source;
	files->pending.len = files->offers.len = files->wanted.len = 0;
	forget_unused_since(files, U64_MAX);
}

void files_free(struct files *files)
{
	files_set_source(files, NULL);
	if (files->tables)
		table_store_free(files->tables);
	vec_free(&files->pending);
	vec_free(&files->offers);
	vec_free(&files->wanted);
	free(files);
}

struct table_store *files_tables(const struct files *files)
{
	return files->tables;
}

void files_start_preloading(struct files *files)
{
	if (!files->tables || !files->source || !files->source->ops->expect_file)
		return;
	files->preloader = preloader_new(files->source, files->tables);
	/* Nobody can prepare its table, and a loop that waits for a time spins there. */
	files_want_all_tables(files, files_find(files, OWN_VDSO));
}

struct preloader *files_preloader(const struct files *files)
{
	return files->preloader;
}

static void note_use(struct files *files, const struct user_file *file, bool has_tables)
{
	if (files->preloader && file->image)
		preloader_note_use(files->preloader, file->id, file->path, has_tables);
}

static int compare_uses(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

void files_trim(struct files *files)
{
	size_t count = 0;
	u64 *uses;

	if (files->by_id.len <= MAX_FILES || files->pending.len || files->offers.len ||
	    files->wanted.len)
		return;
	uses = mem_zalloc(files->by_id.len, sizeof(*uses));
	for_each_file(entry, files)
		uses[count++] = entry->file->used;
	qsort(uses, count, sizeof(*uses), compare_uses);
	forget_unused_since(files, uses[files->by_id.len - MAX_FILES * 3 / 4]);
	free(uses);
}

static struct user_file *find_or_add(struct files *files, u32 id)
{
	struct file_entry *entry = id_table_entry(&files->by_id, &id);

	if (!entry->file) {
		entry->file = mem_new(struct user_file);
		entry->file->id = id;
		entry->file->is_awaited = true;
	}
	return entry->file;
}

struct user_file *files_find(struct files *files, u32 id)
{
	struct user_file **recent = &files->recent[(id ^ id >> 6) % RECENT_FILES], *file = *recent;

	if (!file || file->id != id)
		file = *recent = find_or_add(files, id);
	file->used = ++files->lookups;
	if (!file->path && !file->is_pending) {
		file->is_pending = true;
		vec_push(&files->pending, file);
	}
	return file;
}

void files_forget_binaries(struct files *files)
{
	for_each_file(entry, files)
		entry->file->binary = 0;
}

static void identify(struct files *files, struct user_file *file, int fd)
{
	struct elf elf;

	if (elf_open_partly(&elf, fd, 0)) {
		elf_identity(&elf, file->identity);
		if (files->tables && *file->identity)
			file->image = table_store_get(files->tables, &elf, file->identity);
		elf_close(&elf);
	}
	if (!file->image)
		close(fd);
}

/* The kernel adds this to the path of a file that has none any more. */
static char *without_deleted(char *path)
{
	size_t len = path ? strlen(path) : 0;

	if (len > strlen(DELETED) && !strcmp(path + len - strlen(DELETED), DELETED))
		path[len - strlen(DELETED)] = '\0';
	return path;
}

bool files_are_pending(const struct files *files)
{
	return files->pending.len;
}

static void ask_for(struct files *files, struct user_file *file)
{
	char *path;
	int fd = open_file(files, file->id, &path);
	u64 now_ns;

	if (fd >= 0)
		identify(files, file, fd);
	file->path = fd == -ESTALE ? mem_strdup("[unknown]") : without_deleted(path);
	if (file->path) {
		file->is_awaited = false;
		note_use(files, file, false);
		return;
	}
	now_ns = clock_ns(CLOCK_MONOTONIC);
	file->failed_ns = file->failed_ns ?: now_ns;
	file->is_awaited = now_ns - file->failed_ns < NAMELESS_NS;
}

unsigned int files_open_pending(struct files *files)
{
	unsigned int count = 0;
	size_t kept = 0;

	for (size_t i = 0; i < files->pending.len; i++) {
		struct user_file *file = files->pending.at[i];
		bool was_awaited = file->is_awaited;

		ask_for(files, file);
		count += was_awaited && !file->is_awaited;
	}
	/* Only now, or samples that come in meanwhile would add a nameless one again and again. */
	vec_for_each(file, &files->pending) {
		(*file)->is_pending = (*file)->is_awaited;
		if ((*file)->is_pending)
			files->pending.at[kept++] = *file;
	}
	files->pending.len = kept;
	return count;
}

static void plan_offer(struct files *files, struct user_file *file, u32 part, bool was_lacking)
{
	u64 *offered_ns = vec_reach(&file->offered_ns, part), now_ns;

	if (*offered_ns && !was_lacking)
		return;
	now_ns = clock_ns(CLOCK_MONOTONIC);
	if (*offered_ns && now_ns - *offered_ns < OFFER_AGAIN_NS)
		return;
	*offered_ns = now_ns;
	vec_push(&files->offers, (struct offer){ file, part });
}

static struct table_answer find_table(struct files *files, struct user_file *file, u32 part)
{
	return file->image ? table_store_find(files->tables, file->image, part, file->id) :
			     (struct table_answer){ .status = TABLE_NONE };
}

struct table_answer files_table(struct files *files, struct user_file *file, u32 offset,
				bool was_lacking)
{
	u32 part = offset >> FIELDPROF_PART_BITS;
	struct table_answer answer = find_table(files, file, part);

	if (files->source->ops->take_table && part < FIELDPROF_MAX_PARTS &&
	    (answer.status == TABLE_READY || answer.status == TABLE_NONE))
		plan_offer(files, file, part, was_lacking);
	return answer;
}

void files_want_all_tables(struct files *files, struct user_file *file)
{
	vec_for_each(old, &files->wanted)
		if (*old == file)
			return;
	vec_push(&files->wanted, file);
}

static bool fetch_all_tables(struct files *files, struct user_file *file)
{
	bool is_waiting = file->is_awaited;

	if (!file->image || !code_image_is_small(file->image))
		return is_waiting;
	/* A table that has been offered may have been freed since, and is not wanted again. */
	for (u32 part = 0; part < TABLE_SMALL_FILE_BYTES >> FIELDPROF_PART_BITS; part++)
		if (code_image_has_code(file->image, part) && !*vec_reach(&file->offered_ns, part))
			is_waiting |= files_table(files, file, part << FIELDPROF_PART_BITS, false)
					      .status == TABLE_PENDING;
	return is_waiting;
}

bool files_fetch_wanted(struct files *files)
{
	for (size_t i = files->wanted.len; i--;)
		if (!fetch_all_tables(files, files->wanted.at[i]))
			files->wanted.at[i] = files->wanted.at[--files->wanted.len];
	return files->wanted.len;
}

bool files_source_has_tables(const struct files *files)
{
	return files->source->ops->take_table && !files->offers.len;
}

bool files_offer_table(struct files *files)
{
	struct table_answer answer;
	struct offer offer;

	if (!files->offers.len)
		return false;
	offer = files->offers.at[--files->offers.len];
	answer = find_table(files, offer.file, offer.part);
	if (answer.status == TABLE_READY)
		note_use(files, offer.file, true);
	if (answer.status == TABLE_READY || answer.status == TABLE_NONE)
		files->source->ops->take_table(files->source, offer.file->id, offer.part,
					       answer.table);
	else
		offer.file->offered_ns.at[offer.part] = 0;
	return true;
}
