/* SPDX-License-Identifier: GPL-2.0 */
/* track/kernel.h: what lies at an address of the running kernel, as its modules come and go. */
#ifndef TRACK_KERNEL_H
#define TRACK_KERNEL_H

#include "elf/identity.h"

struct kernel;

/* The strings last until the next refresh. */
struct kernel_place {
	const char *module; /* NULL if it lies in none that is known */
	const char *identity;
	const char *base; /* a symbol, "0" or a module's section; NULL for _stext and .text */
	u64 offset; /* from @base, modulo 2^64 */
	const char *function; /* or NULL */
};

/* @root holds proc/ and sys/; it is "" for this machine, and is borrowed. */
struct kernel *kernel_load(const char *root);
/* Takes NULL. */
void kernel_free(struct kernel *kernel);

/* Looks at the modules again, and returns whether any had come or gone. */
bool kernel_refresh(struct kernel *kernel);
/* The same at a fraction of the cost, but it may miss one that is still starting. */
bool kernel_glance(struct kernel *kernel);
/* Whether the kernel has announced anything, such as a module, since then. This is cheap. */
bool kernel_has_news(const struct kernel *kernel);

/* False without KALLSYMS, or if the addresses are hidden from this user. */
bool kernel_has_names(const struct kernel *kernel);
/* Whether offsets count from a symbol, and so hold wherever the kernel was put. */
bool kernel_has_base(const struct kernel *kernel);
/* Its build ID, or "". */
const char *kernel_identity(const struct kernel *kernel);
/*
 * What a reader can check a System.map by, if the kernel has no names: "function=offset" for each
 * that our module tells of, in hexadecimal and with spaces between. Else NULL.
 */
const char *kernel_landmarks(const struct kernel *kernel);

/*
 * Says what lay at @address at @time_ns. If one module took another's place between two looks, the
 * time between belongs to neither.
 */
struct kernel_place kernel_find(const struct kernel *kernel, u64 address, u64 time_ns);
/* The function at @offset in the .text of the loaded module that has this build ID; or NULL. */
const char *kernel_find_in_module(const struct kernel *kernel, const char *identity, u64 offset);
/* As kernel_find(), as if there were no modules. */
struct kernel_place kernel_find_built_in(const struct kernel *kernel, u64 address);

#endif
