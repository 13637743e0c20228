/* SPDX-License-Identifier: GPL-2.0 */
/* support/program.h: a small arm64 program to walk through. */
#ifndef SUPPORT_PROGRAM_H
#define SUPPORT_PROGRAM_H

#include "support/records.h"

#define LOADED_AT 0x400000
#define STACK_AT 0x70000000

/* Return addresses, and an address in leaf(). */
#define IN_START (LOADED_AT + 0x10c)
#define IN_LARGE (LOADED_AT + 0x11c)
#define IN_SMALL (LOADED_AT + 0x130)
#define IN_VARIABLE (LOADED_AT + 0x150)
#define IN_LEAF (LOADED_AT + 0x138)

/* Writes it to @path, and returns that. */
const char *program_install(const char *path, const char *build_id);

/*
 * Begins a sample in leaf(), which @caller called, with a copy of so many bytes of zeroed stack. The
 * program has the ID @file, and is all that the process has mapped.
 */
struct fieldprof_sample *program_sample(u32 file, u64 caller, u16 data_bytes,
					struct fieldprof_stack **stack);
/* The same, with the whole stack of start(), small() and leaf(). */
struct fieldprof_sample *program_whole_sample(u32 file, u16 data_bytes);

#endif
