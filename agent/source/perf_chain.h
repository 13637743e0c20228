/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_chain.h: turns the kernel's call chain of a perf sample into kernel frames. */
#ifndef SOURCE_PERF_CHAIN_H
#define SOURCE_PERF_CHAIN_H

#include "base/types.h"
#include "fieldprof_record.h"

/* How the kernel finds the first caller of code that was interrupted. */
enum perf_chain_kind {
	CHAIN_PLAIN, /* not a chain, or one with no link register to check it by */
	CHAIN_OF_RECORDS, /* arm64: in a frame record, which a leaf lacks */
	CHAIN_BY_TABLES, /* 32-bit ARM: by tables, which do not hold in a prologue or an epilogue */
	CHAIN_WITH_LINK, /* PowerPC: it gives both the link register and the stack's word */
};

/* Whether the sample must have the kernel's link register too. */
static inline bool perf_chain_needs_link(enum perf_chain_kind kind)
{
	return kind == CHAIN_OF_RECORDS || kind == CHAIN_BY_TABLES;
}

/* Returns the bytes written to @out, which are none for a sample in user code. */
size_t perf_chain_convert(enum perf_chain_kind kind, const u64 *chain, size_t len, u64 link,
			  struct fieldprof_frames *out);
/* The same for the sample of a context switch, which no interrupt has taken. */
size_t perf_chain_convert_switch(enum perf_chain_kind kind, const u64 *chain, size_t len,
				 struct fieldprof_frames *out);

#endif
