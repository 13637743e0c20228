/* SPDX-License-Identifier: GPL-2.0 */
/* format/writer.h: appends windows and anchors to a new recording. After an error, only free it. */
#ifndef FORMAT_WRITER_H
#define FORMAT_WRITER_H

#include "profile/window.h"
#include "format/output_file.h"
#include "format/run_codec.h"

struct writer;

/* Writes the file's header. Borrows @output and @dict. */
struct writer *writer_new(struct output *output, const struct dict *dict, struct error *err);
/* Takes NULL. */
void writer_free(struct writer *writer);
/* The dictionary has been emptied and filled anew, so its entries are to be spelt out again. */
void writer_renumber(struct writer *writer);
/* The same, for another dictionary. The one before may be gone already. */
void writer_use_dict(struct writer *writer, const struct dict *dict);

/* Goes out with the next window. */
int writer_add_anchor(struct writer *writer, const struct anchor *anchor, struct error *err);
/* Goes out with the next window or sync. */
int writer_add_run(struct writer *writer, const struct run_entry *run, struct error *err);
/*
 * Writes the window, behind the dictionary entries that it is the first to use. It syncs the first,
 * and then about one a second.
 */
int writer_add_window(struct writer *writer, const struct window *window, struct error *err);
/* Syncs what is left. */
int writer_sync(struct writer *writer, struct error *err);

u64 writer_bytes(const struct writer *writer);

#endif
