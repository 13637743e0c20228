/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tables/table_store.h: the unwind tables of one run. Asking for one only notes the need. It is then
 * loaded from the cache, or made, when the caller says that there is time.
 */
#ifndef TABLES_TABLE_STORE_H
#define TABLES_TABLE_STORE_H

#include "tables/table_cache.h"

/* Where a file's code ends within this, making all of its tables takes a second or two. */
#define TABLE_SMALL_FILE_BYTES (8U << 20)

struct table_store;
/* All files with the same code. */
struct code_image;

struct table_store_config {
	const char *folder; /* of the cache; may be NULL */
	u64 folder_bytes;
	size_t memory_bytes; /* for tables that are not in use, and as much for copies of files */
	/* Opens the file that was given to table_store_find() as @file, or returns a negative number. */
	int (*reopen)(void *context, u32 file);
	void *context;
};

struct table_store *table_store_new(const struct table_store_config *config);
/* Every image must have been put. */
void table_store_free(struct table_store *store);
struct table_cache *table_store_cache(const struct table_store *store);

/* Takes over @elf's descriptor. @identity is from elf_identity(). */
struct code_image *table_store_get(struct table_store *store, const struct elf *elf,
				   const char *identity);
/* Nothing may be waiting for one of its tables. Takes NULL. */
void table_store_put(struct table_store *store, struct code_image *image);

/* Finds the bounds of the executable segment that is mapped with the byte at @offset. */
bool code_image_segment(const struct code_image *image, u32 offset, u32 *start, u32 *end);
u16 code_image_machine(const struct code_image *image);
bool code_image_is_small(const struct code_image *image);
u32 code_image_parts(const struct code_image *image);
bool code_image_has_code(const struct code_image *image, u32 part);

enum table_status {
	TABLE_READY,
	TABLE_PENDING,
	TABLE_NONE, /* the part has no code that can be walked */
	TABLE_FILE_LOST, /* for now: it could not be opened again */
};

struct table_answer {
	enum table_status status;
	const struct fieldprof_table *table; /* until it is unloaded */
	const bool *pending; /* stays true until it is worth asking again */
};

/* For the part with that @number. @file is for the config's reopen(). */
struct table_answer table_store_find(struct table_store *store, struct code_image *image,
				     u32 number, u32 file);

/* Returns that table from the cache at once, to free(); or NULL. The store keeps nothing of it. */
struct fieldprof_table *table_store_read(struct table_store *store, struct code_image *image,
					 u32 number, u32 file);

/* Loads the most needed of the tables that the cache has. Returns false if it has none. */
bool table_store_load(struct table_store *store);
/* When table_store_make() next has work: 0 for now, U64_MAX for never. */
u64 table_store_due_ns(const struct table_store *store);
/* Whether TABLE_HIGH_DEMAND samples have lacked one table that has yet to be made. */
#define TABLE_HIGH_DEMAND 32
bool table_store_has_high_demand(const struct table_store *store);
/* Does one step of the table that is most needed. Returns whether that has settled any. */
bool table_store_make(struct table_store *store);
/* Asks for the rest of the tables of each small file for which one was made and could be kept. */
void table_store_complete(struct table_store *store);
/* Frees the tables that the cache has too, unless one has come within @idle_ns. Returns false then. */
bool table_store_unload_cached(struct table_store *store, u64 idle_ns);
/* Frees and closes what it can. While @samples_wait, any file may yet be needed. */
void table_store_rest(struct table_store *store, bool samples_wait);

#endif
