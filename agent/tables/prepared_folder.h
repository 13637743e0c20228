/* SPDX-License-Identifier: GPL-2.0 */
/* tables/prepared_folder.h: brings the folder of tables in a firmware's tree up to date. */
#ifndef TABLES_PREPARED_FOLDER_H
#define TABLES_PREPARED_FOLDER_H

#include <time.h>

#include "base/strtab.h"
#include "tables/table_file.h"

struct prepared_folder {
	const char *root;
	char *path; /* on this machine */
	int fd; /* holds the lock; -1 until the folder exists */
	struct strtab names; /* of the tables that are to stay */
	u64 bytes; /* that those take */
	u32 nr_written;
	u32 nr_removed;
};

/* Makes nothing before the first table is written. Close it even after a failure. */
int prepared_folder_open(struct prepared_folder *folder, const char *root, struct error *err);
void prepared_folder_close(struct prepared_folder *folder);

/* Returns whether it has that table, whole and with that @date. If so, the table stays. */
bool prepared_folder_keep(struct prepared_folder *folder, const struct table_label *label,
			  const struct timespec *date);
/* The file gets the @date of its binary, so that its bytes depend on the code alone. */
int prepared_folder_write(struct prepared_folder *folder, const struct table_label *label,
			  const struct timespec *date, const struct fieldprof_table *table,
			  struct error *err);
/* Sees that TABLE_PATHS_NAME has @text. A table must have been kept or written. */
int prepared_folder_list(struct prepared_folder *folder, const char *text, struct error *err);
/* Removes the tables that were neither kept nor written. */
int prepared_folder_sweep(struct prepared_folder *folder, struct error *err);

#endif
