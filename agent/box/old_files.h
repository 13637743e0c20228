/* SPDX-License-Identifier: GPL-2.0 */
/* box/old_files.h: the path and the identity of a file that an earlier boot has run. */
#ifndef BOX_OLD_FILES_H
#define BOX_OLD_FILES_H

#include "elf/identity.h"
#include "fieldprof_blackbox.h"

/* Empty if it has none. */
void box_object_build_id(const struct fieldprof_box_object *object, char identity[IDENTITY_BYTES]);

/*
 * Returns the path, to free(). A file whose build ID is not in the box gets its identity from the
 * one that is there now, if that is unchanged; and else has none, so that nothing can name it.
 *
 * Images that are built to be reproducible give every file the same date, and a small change moves
 * neither its size nor its headers. So with @is_new_firmware no such file counts as unchanged.
 */
char *box_file_find(const struct fieldprof_box_object *object, bool is_new_firmware,
		    char identity[IDENTITY_BYTES]);

#endif
