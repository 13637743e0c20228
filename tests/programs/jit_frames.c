// SPDX-License-Identifier: GPL-2.0
/*
 * jit_frames FUNCTION...: copies functions to anonymous memory, names them in its perf map, and has
 * enter() call the first, which calls the second, and so on. "leaf" is compiled, and the others are:
 *	framed: keeps a frame record; calls the next function, if any, and then spins
 *	bare: keeps no frame pointer, and does the same
 *	naked: has no frame at all, and only spins
 * Digits after a name tell its copies apart. With $BRIEF, most of the time goes to prologues and
 * epilogues.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

#define MAX_CHAIN 8
#define CODE_BYTES 256
#define SPINS 500000

/* @chain holds the functions that are still to be called, and ends with NULL. */
typedef void function(void *const *chain, long spins);

#if defined(__x86_64__)
#define OPEN_FRAMED "push %rbp; mov %rsp, %rbp; push %rsi; push %rsi;"
#define CLOSE_FRAMED "leave;"
#define OPEN_BARE "push %rsi;"
#define CLOSE_BARE "pop %rsi;"
#define CALL_NEXT \
	"mov (%rdi), %rax; add $8, %rdi; test %rax, %rax; jz 1f; call *%rax; 1: mov (%rsp), %rsi;"
#define SPIN "2: .rept 8; nop; .endr; dec %rsi; jnz 2b;"
#define RETURN "ret;"
#elif defined(__aarch64__)
#define OPEN_FRAMED "stp x29, x30, [sp, -32]!; mov x29, sp; stp x1, x1, [sp, 16];"
#define CLOSE_FRAMED "ldp x29, x30, [sp], 32;"
#define OPEN_BARE "stp xzr, x30, [sp, -32]!; stp x1, x1, [sp, 16];"
#define CLOSE_BARE "ldp xzr, x30, [sp], 32;"
#define CALL_NEXT "ldr x2, [x0], 8; cbz x2, 1f; blr x2; 1: ldr x1, [sp, 16];"
#define SPIN "2: .rept 8; nop; .endr; subs x1, x1, 1; b.ne 2b;"
#define RETURN "ret;"
#elif defined(__arm__)
#define OPEN_FRAMED ".arm; push {fp, lr}; mov fp, sp; push {r0, r1};"
#define CLOSE_FRAMED "mov sp, fp; pop {fp, lr};"
#define OPEN_BARE ".arm; push {r1, lr}; push {r0, r1};"
#define CLOSE_BARE "add sp, #8; pop {r1, lr};"
#define CALL_NEXT "ldr r2, [r0], #4; cmp r2, #0; blxne r2; ldr r1, [sp, #4];"
#define SPIN ".arm; 2: .rept 8; nop; .endr; subs r1, #1; bne 2b;"
#define RETURN "bx lr;"
#else
/* The back chain is no matter of choice. */
#define OPEN_FRAMED "stwu 1, -16(1); mflr 0; stw 0, 20(1); stw 4, 8(1);"
#define CLOSE_FRAMED "lwz 0, 20(1); addi 1, 1, 16; mtlr 0;"
#define OPEN_BARE OPEN_FRAMED
#define CLOSE_BARE CLOSE_FRAMED
#define CALL_NEXT "lwz 5, 0(3); addi 3, 3, 4; cmpwi 5, 0; beq 1f; mtctr 5; bctrl; 1: lwz 4, 8(1);"
#define SPIN "mtctr 4; 2: .rept 8; nop; .endr; bdnz 2b;"
#define RETURN "blr;"
#endif

#define PATTERN(name, code)                                                       \
	extern const char name[CODE_BYTES] __attribute__((visibility("hidden"))); \
	__asm__(".pushsection .rodata; .balign 256;" #name ":" code RETURN        \
		".balign 256; .popsection")

PATTERN(framed, OPEN_FRAMED CALL_NEXT SPIN CLOSE_FRAMED);
PATTERN(bare, OPEN_BARE CALL_NEXT SPIN CLOSE_BARE);
PATTERN(naked, SPIN);

static NOINLINE void leaf(void *const *chain, long spins)
{
	burn(3 * spins);
}

/* alloca() makes it keep a frame pointer, which code without one leaves in place. */
static NOINLINE void enter(void *const *chain, long spins)
{
	KEEP(__builtin_alloca(1 + (spins & 15)));
	((function *)*chain)(chain + 1, spins);
	KEEP(0);
}

/* Its rule needs the stack pointer. */
static NOINLINE void enter_plainly(void *const *chain, long spins)
{
	((function *)*chain)(chain + 1, spins);
	KEEP(0);
}

static void *generate(char *code, const char *name, FILE *map)
{
	if (!strcmp(name, "leaf"))
		return leaf;
	memcpy(code, *name == 'f' ? framed : *name == 'b' ? bare : naked, CODE_BYTES);
	__builtin___clear_cache(code, code + CODE_BYTES);
	fprintf(map, "%lx %x %s\n", (unsigned long)code, CODE_BYTES, name);
	return code;
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, (size_t)MAX_CHAIN * CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long spins = getenv("BRIEF") ? 2 : SPINS / 100;
	void *chain[MAX_CHAIN + 1] = {};
	uint32_t seed = 1;
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (argc < 2 || argc > MAX_CHAIN || code == MAP_FAILED || !(map = fopen(path, "we")))
		return 1;
	for (int i = 1; i < argc; i++, code += CODE_BYTES)
		chain[i - 1] = generate(code, argv[i], map);
	fclose(map);
	for (long i = 0; i < SCALE * (SPINS / (spins + 10)); i++)
		(i % 2 ? enter : enter_plainly)(chain, uneven(&seed, spins));
	return 0;
}
