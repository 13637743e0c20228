/* SPDX-License-Identifier: GPL-2.0 */
/* burn.h: spends a known number of instructions in the function that uses it. */
#ifndef FIELDPROF_TESTS_PROGRAMS_BURN_H
#define FIELDPROF_TESTS_PROGRAMS_BURN_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

/* A clone would have another name. */
#if __has_attribute(noclone)
#define NOINLINE __attribute__((noinline, noclone))
#else
#define NOINLINE __attribute__((noinline))
#endif

/* The workstation needs more work for as many samples as an emulated board takes. */
#ifndef SCALE
#define SCALE 1
#endif

/* Keeps a call from becoming a jump, and memory from being optimised away. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/*
 * About three instructions a round, the same in every copy. An emulator pays for each branch and
 * hardly at all for a nop, so one turn of the loop stands for 16 rounds.
 */
static inline __attribute__((always_inline)) void burn(unsigned long rounds)
{
	for (unsigned long turns = rounds / 16; turns; turns--)
		__asm__ volatile(".rept 45; nop; .endr" : "+r"(turns));
}

/* From half to one and a half times @mean, so that no fixed period can lock onto a load. */
static inline unsigned long uneven(uint32_t *seed, unsigned long mean)
{
	*seed = *seed * 1664525 + 1013904223;
	return mean / 2 + (unsigned long)((uint64_t)*seed * mean >> 32);
}

static inline unsigned long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
