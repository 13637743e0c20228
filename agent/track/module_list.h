/* SPDX-License-Identifier: GPL-2.0 */
/* track/module_list.h: the kernel modules that are loaded now, and where their code lies. */
#ifndef TRACK_MODULE_LIST_H
#define TRACK_MODULE_LIST_H

#include "elf/identity.h"
#include "track/kallsyms.h"

struct module_section {
	char *name;
	u64 start;
	u64 end; /* no earlier than the true one */
};

struct module {
	char name[64];
	char identity[IDENTITY_BYTES];
	u64 start;
	u64 bytes;
	bool starting; /* so its .init.text is still there */
	VEC(struct module_section) sections; /* of code */
	/* The rest is the caller's, and starts as 0. */
	struct kallsyms symbols;
	u64 absent_ns; /* the last look before it came */
	u64 seen_ns; /* the first that found it */
	u64 gone_ns; /* the first that no longer did */
};

typedef VEC(struct module) module_vec;

/* Appends those in @listing, the text of /proc/modules, whose addresses can be found out. */
void module_list_read(const char *root, const char *listing, module_vec *modules);
/* Finds all its sections, where sysfs lists them. That takes a read for each. */
void module_read_sections(const char *root, struct module *module);
void module_free(struct module *module);

/* Reads the build ID from a file of notes in sysfs, and frees @path. */
void identity_from_sysfs(char *path, char identity[IDENTITY_BYTES]);

#endif
