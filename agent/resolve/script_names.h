/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/script_names.h: which script an interpreter runs. A record has only its own task's command
 * line, so an ancestor's comes from an earlier record or from /proc.
 */
#ifndef RESOLVE_SCRIPT_NAMES_H
#define RESOLVE_SCRIPT_NAMES_H

#include "base/types.h"
#include "fieldprof_record.h"

/* Is to free(). */
struct script_names;

/*
 * Returns a name such as "sh backup.sh", which is good until the next call, or NULL if @name says all
 * that is known. *@cache starts out as NULL. @command may be NULL. The process had begun by
 * @started_ns of CLOCK_MONOTONIC or, if that is 0, before the recording.
 */
const char *script_name(struct script_names **cache, const char *name,
			struct fieldprof_program program, const struct fieldprof_command *command,
			u64 started_ns);

#endif
