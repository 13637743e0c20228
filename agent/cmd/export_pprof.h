/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/export_pprof.h: joins an intake to the writer of pprof's format. */
#ifndef CMD_EXPORT_PPROF_H
#define CMD_EXPORT_PPROF_H

#include "report/intake.h"
#include "store/bytes.h"

/* Has an intake keep apart all that becomes a label. @keys is then to keys_free(). */
void export_pprof_prepare(struct intake_config *config, key_vec *keys);
/* Every event, with @first as the default. Fails if a total does not fit, or without zlib. */
int export_pprof(const struct intake *intake, u32 first, bool inlined, bytes *packed,
		 struct error *err);

#endif
