/* SPDX-License-Identifier: GPL-2.0 */
/* collect/settings.h: what the collector has been told, by its config file and its flags. */
#ifndef COLLECT_SETTINGS_H
#define COLLECT_SETTINGS_H

#include "collect/config_syntax.h"
#include "collect/mark_socket.h"
#include "source/source.h"

#define COLLECT_DEFAULT_DIR "/var/lib/fieldprof"

/* The entries own the strings that are const here. */
struct settings {
	config_vec entries; /* those in force; event, metrics, catalog and trigger are only here */
	const char *dir;
	const char *board_id; /* NULL for what the board says */
	const char *textfile; /* may be NULL */
	const char *mark_socket; /* NULL for none */
	gid_t mark_group; /* may be MARK_NO_GROUP */
	u64 window_ns;
	u64 flush_ns;
	u64 quota_bytes; /* 0 for the folder's default */
	u64 memory_bytes;
	u64 hz;
	u64 period; /* 0 to follow @hz */
	bool stacks;
	bool off_cpu;
	bool args;
	const struct source_ops *source; /* NULL to choose */
	name_vec labels; /* "KEY=VALUE" */
	name_vec counters; /* "NAME=FILE" */
	string_vec on_file; /* a command's words */
};

/*
 * Reads the file at @path, unless that is NULL, and lets @flags override it. An error names the
 * line or the flag. Returns NULL after one.
 */
struct settings *settings_load(const char *path, const config_vec *flags, struct warnings *warnings,
			       struct error *err);
/* Takes NULL. */
void settings_free(struct settings *settings);

/* What is left of the cap for stacks and sums, once the program itself is in memory. */
u64 settings_spare_bytes(const struct settings *settings);

#endif
