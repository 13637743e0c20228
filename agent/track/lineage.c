// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "base/units.h"
#include "track/lineage.h"

struct lineage *lineage_new(const struct lineage *base, u32 pid, u64 time_ns, const char *name,
			    bool is_root)
{
	size_t replaced = base && base->at->program.pid == pid;
	size_t known = base ? base->len - replaced : 0, kept = MIN(known, FIELDPROF_MAX_ANCESTORS);
	struct lineage *lineage = mem_zalloc(1, sizeof(*lineage) + (kept + 1) * sizeof(*base->at));

	lineage->users = 1;
	lineage->is_cut = base ? base->is_cut || kept < known : !is_root;
	lineage->len = kept + 1;
	memcpy(lineage->at->name, name, strnlen(name, FIELDPROF_COMM_BYTES - 1));
	lineage->at->program = (struct fieldprof_program){ pid, (u32)time_ns };
	if (kept)
		memcpy(lineage->at + 1, base->at + replaced, kept * sizeof(*base->at));
	return lineage;
}

struct lineage *lineage_get(struct lineage *lineage)
{
	if (lineage)
		lineage->users++;
	return lineage;
}

void lineage_put(struct lineage *lineage)
{
	if (lineage && !--lineage->users) {
		free(lineage->command);
		free(lineage);
	}
}

void lineage_set_command(struct lineage *lineage, u32 pid, const char *text, size_t bytes)
{
	size_t kept = MIN(bytes, FIELDPROF_MAX_COMMAND_BYTES);
	size_t size =
		sizeof(*lineage->command) + (kept + sizeof(u64) - 1) / sizeof(u64) * sizeof(u64);

	lineage->command = mem_zalloc(1, size);
	*lineage->command = (struct fieldprof_command){ { FIELDPROF_SECTION_COMMAND, size },
							kept,
							kept < bytes };
	memcpy(lineage->command->text, text, kept);
	lineage->read_pid = pid;
	lineage->read_ns = clock_ns(CLOCK_MONOTONIC);
}

void lineage_doubt_command(struct lineage *lineage, u32 pid, u64 time_ns)
{
	if (lineage && lineage->read_ns >= time_ns && (!pid || pid == lineage->read_pid)) {
		free(lineage->command);
		lineage->command = NULL;
	}
}

size_t lineage_write(const struct lineage *lineage, bool args, void *out)
{
	struct fieldprof_ancestors *ancestors = out;
	struct fieldprof_programs *programs;
	size_t size;

	if (!lineage)
		return 0;
	size = sizeof(*ancestors) + (lineage->len - 1) * sizeof(*ancestors->names);
	*ancestors = (struct fieldprof_ancestors){ { FIELDPROF_SECTION_ANCESTORS, size },
						   lineage->is_cut };
	for (size_t i = 1; i < lineage->len; i++)
		memcpy(ancestors->names[i - 1], lineage->at[i].name, sizeof(*ancestors->names));
	if (!args)
		return size;

	programs = (void *)((u8 *)out + size);
	*programs = (struct fieldprof_programs){
		.section = { FIELDPROF_SECTION_PROGRAMS,
			     sizeof(*programs) + lineage->len * sizeof(*programs->at) }
	};
	for (size_t i = 0; i < lineage->len; i++)
		programs->at[i] = lineage->at[i].program;
	size += programs->section.bytes;
	if (!lineage->command)
		return size;
	memcpy((u8 *)out + size, lineage->command, lineage->command->section.bytes);
	return size + lineage->command->section.bytes;
}
