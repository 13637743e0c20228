/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/sample_sections.h: finds and checks the optional parts of a sample. */
#ifndef RESOLVE_SAMPLE_SECTIONS_H
#define RESOLVE_SAMPLE_SECTIONS_H

#include "base/types.h"
#include "fieldprof_record.h"

/* A sample's sections. Any may be NULL. */
struct sections {
	const struct fieldprof_switch *scheduling;
	const struct fieldprof_task *task;
	const struct fieldprof_ancestors *ancestors;
	const struct fieldprof_programs *programs;
	const struct fieldprof_command *command;
	const struct fieldprof_counts *counts;
	const struct fieldprof_repeats *repeats;
	const struct fieldprof_frames *kernel;
	const struct fieldprof_frames *user;
	const struct fieldprof_link *link;
	const struct fieldprof_stack *stack;
	const struct fieldprof_mappings *mappings;
	const struct fieldprof_wait *wait;
	const struct fieldprof_no_room *no_room;
	const struct fieldprof_changes *changes;
};

static inline size_t frames_count(const struct fieldprof_frames *frames)
{
	return (frames->section.bytes - sizeof(*frames)) / sizeof(*frames->at);
}

static inline size_t ancestors_count(const struct fieldprof_ancestors *ancestors)
{
	return (ancestors->section.bytes - sizeof(*ancestors)) / sizeof(*ancestors->names);
}

/* Takes NULL. */
static inline size_t programs_count(const struct fieldprof_programs *programs)
{
	return programs ? (programs->section.bytes - sizeof(*programs)) / sizeof(*programs->at) : 0;
}

/* Takes NULL. */
static inline size_t mappings_count(const struct fieldprof_mappings *mappings)
{
	return mappings ? (mappings->section.bytes - sizeof(*mappings)) / sizeof(*mappings->at) : 0;
}

/* All of @sample's size must be readable. Returns false if a section is malformed. */
bool sections_find(struct sections *sections, const struct fieldprof_sample *sample);

#endif
