/* SPDX-License-Identifier: GPL-2.0 */
/* elf/go_function.h: what Go's tables say about one function, whatever their format. */
#ifndef ELF_GO_FUNCTION_H
#define ELF_GO_FUNCTION_H

#include "elf/go_module.h"

/* The members that are offsets in a module's programs are 0 if there is none, as for C code. */
struct go_function {
	struct address_range code; /* up to the next function */
	u32 name;
	u32 frame_program; /* how far the stack pointer is below that at the entry */
	u32 file_program;
	u32 line_program;
	u32 first_file;
	u32 defer_call; /* the offset of a call of runtime.deferreturn, or 0 */
	bool sets_sp; /* to what @frame_program cannot tell. Go 1.17 is the first to say so */
	u32 nr_programs;
	u32 nr_data;
	u64 lists; /* the address of the further programs' offsets, which its data's places follow */
};

/* A program gives a function's instructions a value each. */
struct go_program {
	u64 next; /* the address of its next step */
	u64 end; /* of the instructions that have @value */
	int value;
	bool has_begun;
};

struct go_inlined_call {
	u32 name;
	u64 site; /* an instruction that has the call's own file and line */
};

/* The index of the last function that begins at or before @address, or else 0. */
u32 go_function_find(const struct go_module *module, struct code *code, u64 address);
bool go_function_read(const struct go_module *module, struct code *code, u32 index,
		      struct go_function *function);

/* These two cut the text to fit @size, and leave it empty if there is none. */
void go_name(const struct go_module *module, struct code *code, u32 name, char *text, size_t size);
void go_file_name(const struct go_module *module, struct code *code,
		  const struct go_function *function, int file, char *text, size_t size);

struct go_program go_program_start(const struct go_module *module,
				   const struct go_function *function, u32 offset);
/* Moves on to the value at @address, which must not go back. Returns false if it has none. */
bool go_program_seek(struct go_program *program, const struct go_module *module, struct code *code,
		     u64 address);

/* The program whose values number the inlined calls, and are negative outside them; or 0. */
u32 go_inlining_program(const struct go_module *module, struct code *code,
			const struct go_function *function);
bool go_inlined_call_read(const struct go_module *module, struct code *code,
			  const struct go_function *function, u32 number,
			  struct go_inlined_call *call);

#endif
