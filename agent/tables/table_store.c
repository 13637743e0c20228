// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "tables/kept_binary.h"
#include "unwind/table_maker.h"
#include "tables/table_store.h"

#define MAX_SEGMENTS 8
#define MAX_KEPT_FILES 128
/* A file that has no path of ours can be opened only just after one of its samples. */
#define REOPEN_TRIES 8
#define REOPEN_PAUSE_NS (25 * NS_PER_MS)
#define LOST_NS NS_PER_S
/* A table that no sample has lacked for so long is of a program that has ended. */
#define NEED_LASTS_NS (60 * NS_PER_S)
/* A table that is needed this many times more is worth dropping the work on another. */
#define PREEMPTING_FACTOR 8

enum part_state {
	PART_UNTRIED, /* if it has no table here, it may have one in the cache */
	PART_UNMADE,
	PART_EMPTY,
};

struct image_part {
	struct fieldprof_table *table;
	enum part_state state;
	bool is_pending;
	bool is_cached;
	u32 demand;
	u64 needed_ns;
};

struct code_image {
	struct table_key key;
	bool key_is_exact; /* or else only files with this date are known to be the same */
	u64 modified_ns;
	unsigned int users;
	u16 machine;
	unsigned int nr_segments;
	struct {
		u32 start, end;
	} segments[MAX_SEGMENTS];

	struct kept_binary bytes;
	u32 file; /* by which to open it again */
	unsigned int failures;
	u64 retry_ns;
	bool has_new_table; /* that the cache has taken */
	unsigned int nr_pending;
	u32 nr_parts;
	struct image_part parts[];
};

struct part_of {
	struct code_image *image;
	u32 part;
};

struct table_store {
	struct table_store_config config;
	struct table_cache *cache;
	VEC(struct code_image *) images;
	VEC(struct part_of) pending;
	VEC(struct part_of) loaded; /* the oldest first */
	size_t loaded_bytes;
	u64 loaded_ns; /* when it last gained one */
	u64 now_ns; /* as of the last rest */
	bool has_open_files;

	struct part_of making;
	struct table_maker *maker;
	struct code *code;
};

static struct image_part *part_at(struct part_of of)
{
	return &of.image->parts[of.part];
}

struct table_store *table_store_new(const struct table_store_config *config)
{
	struct table_store *store = mem_new(struct table_store);

	store->config = *config;
	store->cache = table_cache_open(config->folder, config->folder_bytes);
	store->now_ns = clock_ns(CLOCK_MONOTONIC);
	return store;
}

void table_store_free(struct table_store *store)
{
	table_cache_close(store->cache);
	vec_free(&store->images);
	vec_free(&store->pending);
	vec_free(&store->loaded);
	free(store);
}

struct table_cache *table_store_cache(const struct table_store *store)
{
	return store->cache;
}

static struct code_image *image_new(const struct elf *elf, const struct table_key *key)
{
	u32 nr_parts = fieldprof_count_parts(elf->file_bytes);
	struct code_image *image = mem_zalloc(1, sizeof(*image) + nr_parts * sizeof(*image->parts));

	image->key = *key;
	image->machine = elf->machine;
	image->nr_parts = nr_parts;
	kept_binary_init(&image->bytes, -1);
	vec_for_each(segment, &elf->segments) {
		u64 end = segment->offset + elf_code_bytes(elf, segment);

		if (end == segment->offset || end > U32_MAX || image->nr_segments == MAX_SEGMENTS)
			continue;
		image->segments[image->nr_segments].start = segment->offset;
		image->segments[image->nr_segments++].end = end;
	}
	return image;
}

/* Whether a file with the same key and that date is sure to have the same code. */
static bool is_unpatched(const struct code_image *image, u64 modified_ns)
{
	return image->key_is_exact || image->modified_ns == modified_ns;
}

struct code_image *table_store_get(struct table_store *store, const struct elf *elf,
				   const char *identity)
{
	struct code_image *image = NULL;
	struct table_key key;
	bool key_is_exact = table_key_init(&key, elf, identity);
	struct kept_binary bytes;

	kept_binary_init(&bytes, elf->fd);
	vec_for_each(known, &store->images)
		if (!memcmp(&(*known)->key, &key, sizeof(key)) &&
		    is_unpatched(*known, bytes.modified_ns))
			image = *known;
	if (!image) {
		image = image_new(elf, &key);
		image->key_is_exact = key_is_exact;
		image->modified_ns = bytes.modified_ns;
		vec_push(&store->images, image);
	}
	if (image->bytes.fd < 0)
		image->bytes = bytes;
	else
		close(elf->fd);
	store->has_open_files = true;
	image->failures = 0;
	image->retry_ns = 0;
	image->users++;
	return image;
}

static void stop_making(struct table_store *store)
{
	if (store->maker)
		free(table_maker_finish(store->maker));
	code_close(store->code);
	store->maker = NULL;
	store->code = NULL;
	store->making.image = NULL;
}

static void end_need(struct table_store *store, size_t index)
{
	struct part_of of = store->pending.at[index];

	if (of.image == store->making.image && of.part == store->making.part)
		stop_making(store);
	part_at(of)->is_pending = false;
	part_at(of)->demand = 0;
	of.image->nr_pending--;
	store->pending.at[index] = store->pending.at[--store->pending.len];
}

static void end_needs_of(struct table_store *store, const struct code_image *image)
{
	for (size_t i = store->pending.len; i--;)
		if (store->pending.at[i].image == image)
			end_need(store, i);
}

static void unload(struct table_store *store, size_t index)
{
	struct image_part *part = part_at(store->loaded.at[index]);

	store->loaded_bytes -= fieldprof_table_bytes(part->table);
	free(part->table);
	part->table = NULL;
	memmove(&store->loaded.at[index], &store->loaded.at[index + 1],
		(--store->loaded.len - index) * sizeof(*store->loaded.at));
}

void table_store_put(struct table_store *store, struct code_image *image)
{
	if (!image || --image->users)
		return;
	end_needs_of(store, image);
	for (size_t i = store->loaded.len; i--;)
		if (store->loaded.at[i].image == image)
			unload(store, i);
	for (size_t i = store->images.len; i--;)
		if (store->images.at[i] == image)
			store->images.at[i] = store->images.at[--store->images.len];
	kept_binary_close(&image->bytes);
	free(image);
}

bool code_image_segment(const struct code_image *image, u32 offset, u32 *start, u32 *end)
{
	const u32 page_bytes = getpagesize();
	bool is_found = false;

	/* One page of the file may end a segment and begin the next. */
	for (unsigned int i = 0; i < image->nr_segments; i++) {
		u32 first = image->segments[i].start & (is_found ? U32_MAX : -page_bytes);

		if (offset < first || (offset & -page_bytes) >= image->segments[i].end)
			continue;
		*start = first & -page_bytes;
		*end = image->segments[i].end;
		is_found = true;
	}
	return is_found;
}

u16 code_image_machine(const struct code_image *image)
{
	return image->machine;
}

bool code_image_is_small(const struct code_image *image)
{
	return image->nr_segments &&
	       image->segments[image->nr_segments - 1].end <= TABLE_SMALL_FILE_BYTES;
}

u32 code_image_parts(const struct code_image *image)
{
	return image->nr_parts;
}

bool code_image_has_code(const struct code_image *image, u32 part)
{
	for (unsigned int i = 0; i < image->nr_segments; i++)
		if (image->segments[i].start >> FIELDPROF_PART_BITS <= part &&
		    image->segments[i].end > (u64)part << FIELDPROF_PART_BITS)
			return part < image->nr_parts;
	return false;
}

static void add_need(struct table_store *store, struct part_of of)
{
	struct image_part *part = part_at(of);

	part->needed_ns = store->now_ns;
	part->demand++;
	if (part->is_pending)
		return;
	part->is_pending = true;
	of.image->nr_pending++;
	vec_push(&store->pending, of);
}

struct table_answer table_store_find(struct table_store *store, struct code_image *image,
				     u32 number, u32 file)
{
	struct image_part *part = number < image->nr_parts ? &image->parts[number] : NULL;

	if (part && part->table)
		return (struct table_answer){ TABLE_READY, part->table, NULL };
	if (!part || !code_image_has_code(image, number) || part->state == PART_EMPTY)
		return (struct table_answer){ TABLE_NONE, NULL, NULL };
	if (part->state == PART_UNMADE && image->failures == REOPEN_TRIES) {
		if (store->now_ns < image->retry_ns)
			return (struct table_answer){ TABLE_FILE_LOST, NULL, NULL };
		image->failures = 0;
	}
	image->file = file;
	add_need(store, (struct part_of){ image, number });
	return (struct table_answer){ TABLE_PENDING, NULL, &part->is_pending };
}

/* A NULL @table means that there can be none. */
static void settle(struct table_store *store, struct part_of of, struct fieldprof_table *table)
{
	part_at(of)->table = table;
	part_at(of)->state = table ? PART_UNTRIED : PART_EMPTY;
	for (size_t i = store->pending.len; i--;)
		if (part_at(store->pending.at[i]) == part_at(of))
			end_need(store, i);
	if (!table)
		return;
	vec_push(&store->loaded, of);
	store->loaded_ns = clock_ns(CLOCK_MONOTONIC);
	store->loaded_bytes += fieldprof_table_bytes(table);
}

/* Returns NULL if the file cannot be had just now. */
static struct code *open_code(struct table_store *store, struct code_image *image)
{
	if (image->bytes.fd >= 0 && !kept_binary_is_unchanged(&image->bytes))
		kept_binary_close(&image->bytes);
	if (image->bytes.fd < 0)
		kept_binary_init(&image->bytes,
				 MAX(store->config.reopen(store->config.context, image->file), -1));
	if (image->bytes.fd < 0)
		return NULL;
	store->has_open_files = true;
	return code_open(fcntl(image->bytes.fd, F_DUPFD_CLOEXEC, 0));
}

static bool has_code_sum(struct table_store *store, struct part_of of, u64 sum)
{
	struct code *code = open_code(store, of.image);
	bool has = code && table_code_sum(code_elf(code), of.part) == sum;

	code_close(code);
	return has;
}

struct fieldprof_table *table_store_read(struct table_store *store, struct code_image *image,
					 u32 number, u32 file)
{
	struct fieldprof_table *table;
	struct table_origin origin;

	if (!code_image_has_code(image, number))
		return NULL;
	image->file = file;
	table = table_cache_load(store->cache, &image->key, number, &origin);
	if (table && (is_unpatched(image, origin.modified_ns) ||
		      has_code_sum(store, (struct part_of){ image, number }, origin.code_sum)))
		return table;
	free(table);
	return NULL;
}

static void try_cache(struct table_store *store, struct part_of of)
{
	struct fieldprof_table *table = table_store_read(store, of.image, of.part, of.image->file);

	part_at(of)->state = PART_UNMADE;
	part_at(of)->is_cached = table;
	if (table)
		settle(store, of, table);
}

static struct part_of most_needed(const struct table_store *store, enum part_state state,
				  u64 now_ns)
{
	struct part_of best = {};

	vec_for_each(of, &store->pending)
		if (of->image->retry_ns <= now_ns && part_at(*of)->state == state &&
		    (!best.image || part_at(*of)->demand > part_at(best)->demand))
			best = *of;
	return best;
}

bool table_store_load(struct table_store *store)
{
	struct part_of of;

	/* The cache does not have to wait for a file that cannot be opened. */
	while ((of = most_needed(store, PART_UNTRIED, U64_MAX)).image) {
		try_cache(store, of);
		if (part_at(of)->is_cached)
			return true;
	}
	return false;
}

u64 table_store_due_ns(const struct table_store *store)
{
	u64 due_ns = U64_MAX;

	if (store->making.image)
		return store->making.image->retry_ns;
	vec_for_each(of, &store->pending)
		due_ns = MIN(due_ns, of->image->retry_ns);
	return due_ns;
}

/* Returns whether it has given up. */
static bool note_failure(struct table_store *store, struct code_image *image, u64 now_ns)
{
	bool gives_up = ++image->failures == REOPEN_TRIES;

	image->retry_ns = now_ns + (gives_up ? LOST_NS : REOPEN_PAUSE_NS);
	if (gives_up)
		end_needs_of(store, image);
	else if (!store->maker)
		stop_making(store);
	return gives_up;
}

static bool keep_table(struct table_store *store, struct part_of of,
		       const struct fieldprof_table *table)
{
	const struct table_origin origin = { of.image->modified_ns,
					     table_code_sum(code_elf(store->code), of.part) };

	if (!table_cache_store(store->cache, &of.image->key, of.part, table, origin))
		return false;
	/* A copy of the file with another date may be waiting for the same table. */
	vec_for_each(other, &store->pending)
		if (other->part == of.part &&
		    other->image->key.fingerprint == of.image->key.fingerprint)
			part_at(*other)->state = PART_UNTRIED;
	return true;
}

static void finish_table(struct table_store *store, struct part_of of)
{
	struct fieldprof_table *table = store->maker ? table_maker_finish(store->maker) : NULL;

	store->maker = NULL;
	part_at(of)->is_cached = table && keep_table(store, of, table);
	of.image->has_new_table |= part_at(of)->is_cached;
	settle(store, of, table);
}

static bool is_in_demand(struct part_of of)
{
	return of.image && part_at(of)->demand >= TABLE_HIGH_DEMAND;
}

bool table_store_has_high_demand(const struct table_store *store)
{
	return is_in_demand(most_needed(store, PART_UNMADE, U64_MAX));
}

/* A large table that a stray sample has asked for must not hold up a busy program's. */
static struct part_of next_to_make(struct table_store *store, u64 now_ns)
{
	struct part_of best = most_needed(store, PART_UNMADE, now_ns);

	if (store->making.image && is_in_demand(best) &&
	    part_at(best)->demand / PREEMPTING_FACTOR >= part_at(store->making)->demand)
		stop_making(store);
	return store->making.image ? store->making : best;
}

bool table_store_make(struct table_store *store)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct part_of of = next_to_make(store, now_ns);
	bool has_more;

	if (!of.image || of.image->retry_ns > now_ns)
		return false;
	store->making = of;
	store->code = store->code ?: open_code(store, of.image);
	if (!store->code)
		return note_failure(store, of.image, now_ns);
	of.image->failures = 0;
	of.image->retry_ns = 0;

	store->maker = store->maker ?: table_maker_new(store->code, of.part);
	has_more = store->maker && table_maker_step(store->maker, store->code);
	if (!kept_binary_is_unchanged(&of.image->bytes)) {
		stop_making(store);
		return note_failure(store, of.image, now_ns);
	}
	if (!has_more)
		finish_table(store, of);
	return !has_more;
}

void table_store_complete(struct table_store *store)
{
	vec_for_each(each, &store->images) {
		struct code_image *image = *each;

		if (!image->has_new_table || image->failures || !code_image_is_small(image))
			continue;
		for (u32 i = 0; i < image->nr_parts; i++)
			if (code_image_has_code(image, i) && !image->parts[i].is_cached &&
			    image->parts[i].state != PART_EMPTY && !image->parts[i].table)
				add_need(store, (struct part_of){ image, i });
	}
}

static void settle_files(struct table_store *store, bool samples_wait)
{
	u64 room_bytes = store->config.memory_bytes;
	unsigned int kept = 0;

	vec_for_each(image, &store->images)
		room_bytes -= MIN(room_bytes, (*image)->bytes.copied_bytes);
	vec_for_each(each, &store->images) {
		struct kept_binary *bytes = &(*each)->bytes;
		bool was_lasting = bytes->is_lasting;

		if (bytes->fd < 0)
			continue;
		if ((!samples_wait && !(*each)->nr_pending) || kept == MAX_KEPT_FILES)
			kept_binary_close(bytes);
		kept_binary_settle(bytes, room_bytes);
		kept += bytes->fd >= 0;
		if (was_lasting && bytes->fd >= 0)
			continue;
		room_bytes -= bytes->copied_bytes;
		if (*each == store->making.image) {
			code_close(store->code);
			store->code = NULL;
		}
	}
	store->has_open_files = kept;
}

bool table_store_unload_cached(struct table_store *store, u64 idle_ns)
{
	if (store->loaded.len && clock_ns(CLOCK_MONOTONIC) - store->loaded_ns < idle_ns)
		return false;
	for (size_t i = store->loaded.len; i--;)
		if (part_at(store->loaded.at[i])->is_cached)
			unload(store, i);
	return true;
}

void table_store_rest(struct table_store *store, bool samples_wait)
{
	store->now_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = store->pending.len; !samples_wait && i--;)
		if (store->now_ns - part_at(store->pending.at[i])->needed_ns > NEED_LASTS_NS)
			end_need(store, i);
	while (store->loaded_bytes > store->config.memory_bytes)
		unload(store, 0);
	if (store->has_open_files)
		settle_files(store, samples_wait);
}
