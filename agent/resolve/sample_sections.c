// SPDX-License-Identifier: GPL-2.0
#include "resolve/sample_sections.h"

static bool frames_are_sound(const struct fieldprof_frames *frames, bool are_user)
{
	size_t count = frames_count(frames);

	if (frames->end >= FIELDPROF_WALK_ENDS || frames->shared)
		return false;
	if (!are_user)
		return count <= FIELDPROF_MAX_KERNEL_FRAMES;
	return count && count - (frames->end != FIELDPROF_WALK_WHOLE) <= FIELDPROF_MAX_USER_FRAMES;
}

static bool stack_is_sound(const struct fieldprof_stack *stack)
{
	return stack->section.bytes >= sizeof(*stack) &&
	       stack->data_bytes <= stack->section.bytes - sizeof(*stack) &&
	       stack->outer_at <= stack->data_bytes &&
	       (stack->word_bytes == sizeof(u32) || stack->word_bytes == sizeof(u64));
}

static bool take_section(struct sections *sections, const struct fieldprof_section *section)
{
	const void *whole = section;

	switch (section->kind) {
	case FIELDPROF_SECTION_SWITCH:
		sections->scheduling = whole;
		return section->bytes >= sizeof(*sections->scheduling) &&
		       sections->scheduling->kind < FIELDPROF_SWITCH_KINDS &&
		       sections->scheduling->state < FIELDPROF_THREAD_STATES;
	case FIELDPROF_SECTION_TASK:
		sections->task = whole;
		return section->bytes >= sizeof(*sections->task) &&
		       sections->task->slot < FIELDPROF_TASK_SLOTS;
	case FIELDPROF_SECTION_ANCESTORS:
		sections->ancestors = whole;
		return ancestors_count(whole) <= FIELDPROF_MAX_ANCESTORS;
	case FIELDPROF_SECTION_PROGRAMS:
		sections->programs = whole;
		return true;
	case FIELDPROF_SECTION_COMMAND:
		sections->command = whole;
		return sections->command->bytes <= FIELDPROF_MAX_COMMAND_BYTES &&
		       sections->command->bytes <= section->bytes - sizeof(*sections->command);
	case FIELDPROF_SECTION_COUNTS:
		sections->counts = whole;
		return section->bytes ==
		       sizeof(*sections->counts) +
			       __builtin_popcount(sections->counts->events) * sizeof(u64);
	case FIELDPROF_SECTION_REPEATS:
		sections->repeats = whole;
		return sections->repeats->count <= FIELDPROF_MAX_REPEATS;
	case FIELDPROF_SECTION_KERNEL_FRAMES:
		sections->kernel = whole;
		return frames_are_sound(whole, false);
	case FIELDPROF_SECTION_USER_FRAMES:
		sections->user = whole;
		return frames_are_sound(whole, true);
	case FIELDPROF_SECTION_LINK:
		sections->link = whole;
		return section->bytes >= sizeof(*sections->link);
	case FIELDPROF_SECTION_STACK:
		sections->stack = whole;
		return stack_is_sound(whole);
	case FIELDPROF_SECTION_MAPPINGS:
		sections->mappings = whole;
		return true;
	case FIELDPROF_SECTION_NO_ROOM:
		sections->no_room = whole;
		return true;
	case FIELDPROF_SECTION_CHANGES:
		sections->changes = whole;
		return section->bytes == fieldprof_changes_bytes(sections->changes->count) &&
		       sections->changes->stack_bytes <= FIELDPROF_KEPT_STACK_BYTES;
	case FIELDPROF_SECTION_WAIT:
		sections->wait = whole;
		return sections->wait->slot < FIELDPROF_WAIT_SLOTS;
	default:
		return true;
	}
}

bool sections_find(struct sections *sections, const struct fieldprof_sample *sample)
{
	const struct fieldprof_section *section;

	*sections = (struct sections){};
	for (size_t at = sizeof(*sample); at < sample->size; at += section->bytes) {
		section = (const void *)((const u8 *)sample + at);
		if (!section->bytes || section->bytes % sizeof(u64) ||
		    section->bytes > sample->size - at || !take_section(sections, section))
			return false;
	}
	return true;
}
