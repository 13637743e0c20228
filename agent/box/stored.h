/* SPDX-License-Identifier: GPL-2.0 */
/* box/stored.h: which times of an earlier boot a collector's folder holds already. */
#ifndef BOX_STORED_H
#define BOX_STORED_H

#include "base/error.h"
#include "profile/window.h"

/* A window, which holds every sample from its start to just before its end. */
struct stored_span {
	u64 start_ns;
	u64 end_ns;
	u64 stream;
	struct range numbers;
	bool has_slept;
};

/* A zeroed one is empty. */
struct box_stored {
	VEC(struct stored_span) spans; /* they may overlap */
	bool has_reset_mark;
};

/* Finds at least those that end after @since_ns. A file that cannot be read holds nothing. */
int box_stored_find(struct box_stored *stored, const char *folder, const char *boot_id,
		    u64 since_ns, struct error *err);

#endif
