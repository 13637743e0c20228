/* SPDX-License-Identifier: GPL-2.0 */
/* tables/table_cache.h: keeps unwind tables in folders, from one run or boot to the next. */
#ifndef TABLES_TABLE_CACHE_H
#define TABLES_TABLE_CACHE_H

#include "base/error.h"
#include "elf/identity.h"
#include "fieldprof_table.h"

/* Where 'fieldprof prepare' puts tables, below a firmware's root. */
#define TABLE_PREPARED_FOLDER "/usr/lib/fieldprof/tables"
#define TABLE_CACHE_BYTES (32U << 20)
/* Among tables, the file with a line for the path of each binary that they are for. */
#define TABLE_PATHS_NAME ".paths"
#define TABLE_PATHS_BYTES 8000 /* at most, in a cache */

/* What a file's tables are stored under. It has no padding, and may be compared as bytes. */
struct table_key {
	char identity[IDENTITY_BYTES];
	u64 fingerprint; /* tells apart files that were given one build ID */
};

/* What a table was made from. It shows a patch that the key of a large file may miss. */
struct table_origin {
	u64 modified_ns; /* the file's; while that is the same, the sum need not be checked */
	u64 code_sum;
};

/* @identity is the file's, from elf_identity(). Returns whether the key covers all of its code. */
bool table_key_init(struct table_key *key, const struct elf *elf, const char *identity);
/* A checksum of all the code that the part's table depends on. */
u64 table_code_sum(const struct elf *elf, u32 part);

struct table_cache;

/*
 * This user's folder for tables, to free(): $FIELDPROF_TABLES, /var/cache/fieldprof for root, or
 * else the XDG cache folder. NULL if there is none, or that variable is empty.
 */
char *table_cache_default_folder(void);

/*
 * Reads from TABLE_PREPARED_FOLDER and from @folder, which may be NULL. Writes to @folder, which is
 * made when first needed, and keeps it under @max_bytes by deleting the tables longest unused.
 * It holds nothing open between calls, and never waits for another process.
 */
struct table_cache *table_cache_open(const char *folder, u64 max_bytes);
/* Takes NULL. */
void table_cache_close(struct table_cache *cache);

/*
 * Returns a sound table, to free(), with its @origin for the caller to check; or NULL if it is missing,
 * of another version, damaged or not to be trusted.
 */
struct fieldprof_table *table_cache_load(struct table_cache *cache, const struct table_key *key,
					 u32 part, struct table_origin *origin);
/* Returns whether the table is now kept. A failure costs nothing but the time to make it again. */
bool table_cache_store(struct table_cache *cache, const struct table_key *key, u32 part,
		       const struct fieldprof_table *table, struct table_origin origin);

/* Returns that file's text, to free(), or NULL. From now on the tables leave room for it. */
char *table_cache_read_paths(struct table_cache *cache);
void table_cache_store_paths(struct table_cache *cache, const char *text);

#endif
