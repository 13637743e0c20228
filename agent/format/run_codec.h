/* SPDX-License-Identifier: GPL-2.0 */
/* format/run_codec.h: the payload of a run block, which tells how one run of fieldprof ended. */
#ifndef FORMAT_RUN_CODEC_H
#define FORMAT_RUN_CODEC_H

#include "format/bytes.h"

/* In a collector's folder: a recording with one block, of the latest run. */
#define RUN_FILE_NAME ".run"

/* Recordings store these values. Of two blocks of one run, that with the higher state holds. */
enum run_state {
	RUN_OPEN,
	RUN_CUT_OFF,
	RUN_ENDED,
};

/* Times are CLOCK_BOOTTIME, and a boot's date is CLOCK_REALTIME less that. What is not known is 0. */
struct run_entry {
	u64 id; /* for 'record', the stream of its windows */
	u64 state;
	u64 unsynced_ns; /* the most that waits to be synced while all is well */
	u64 stored_ns; /* the end of its last window, once it is cut off */

	/* The rest is only of a collector. */
	u64 start_ns;
	u64 boot_number;
	u64 boot_date_ns;
	u64 next_start_ns; /* these two are of the run that found it cut off */
	u64 next_boot_date_ns;
	u64 home; /* tells the run file from a copy of it */
	u32 boot; /* these four are strings */
	u32 board;
	u32 next_boot;
	u32 cause; /* of the reset, as the board gave it in the next boot */
};

void run_encode(const struct run_entry *run, const struct dict *dict, bytes *out);
bool run_decode(struct run_entry *run, struct dict *dict, struct cursor *in);

#endif
