// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "box/little_endian.h"
#include "box/notes.h"
#include "fieldprof_netlink.h"

#define KERNEL_KEY "@kernel"
#define EVENT_KEY_BYTES 56
#define EVENT_FIELDS 4

static void put_pair(bytes *out, const char *key, const char *value)
{
	size_t key_bytes = strlen(key) + 1, value_bytes = strlen(value) + 1;

	if (out->len + key_bytes + value_bytes > FIELDPROF_BOX_NOTES_BYTES)
		return;
	put_raw(out, key, key_bytes);
	put_raw(out, value, value_bytes);
}

static const char *event_key(char key[EVENT_KEY_BYTES], u32 type, u64 config, u32 flags, u32 field)
{
	snprintf(key, EVENT_KEY_BYTES, "@event %x %llx %x %x", type, config, flags, field);
	return key;
}

static void put_event(bytes *out, const struct event *event)
{
	const char *fields[EVENT_FIELDS] = { event->name, event->meaning, event->pmu, event->core };
	u32 flags = (event->exclude_user ? FIELDPROF_EVENT_EXCLUDE_USER : 0) |
		    (event->exclude_kernel ? FIELDPROF_EVENT_EXCLUDE_KERNEL : 0);
	char key[EVENT_KEY_BYTES];

	for (u32 i = 0; i < EVENT_FIELDS; i++)
		put_pair(out, event_key(key, event->type, event->config[0], flags, i), fields[i]);
}

static const char *value_of(const struct dict *dict, u32 list, const char *key)
{
	return dict_string(dict, dict_find_property(dict, list, key));
}

void box_notes_write(bytes *out, const struct dict *dict, u32 origin, const event_vec *events,
		     const char *kernel_identity)
{
	put_pair(out, "boot", value_of(dict, origin, "boot"));
	put_pair(out, KERNEL_KEY, kernel_identity);
	put_pair(out, "board", value_of(dict, origin, "board"));
	/* The first that samples is the one that feeds the box, on each kind of core. */
	for (size_t i = 0; i < events->len && !strcmp(events->at[i].name, events->at->name); i++)
		put_event(out, &events->at[i]);
	for (struct property property; origin; origin = property.next) {
		property = dict_property(dict, origin);
		put_pair(out, dict_string(dict, property.key), dict_string(dict, property.value));
	}
}

struct box_notes box_notes_read(struct dict *dict, const struct fieldprof_box_run *header)
{
	const char *at = (const char *)header->notes, *end = at + from_le16(header->notes_bytes);
	struct box_notes notes = {};

	for (const char *key = NULL, *zero; (zero = memchr(at, '\0', end - at)); at = zero + 1) {
		if (key) {
			u32 *list = *key == '@' ? &notes.others : &notes.origin;

			if (!dict_find_property(dict, *list, key))
				*list = dict_add_property(dict, *list, key, at);
		}
		key = key ? NULL : at;
	}
	return notes;
}

const char *box_notes_kernel(const struct box_notes *notes, const struct dict *dict)
{
	return value_of(dict, notes->others, KERNEL_KEY);
}

/* The module and the collector choose only the first two by themselves. */
static u32 name_by_numbers(struct dict *dict, u32 type, u64 config, u32 flags)
{
	static const char modes[][3] = { "", ":k", ":u", "" };
	const char *mode = modes[flags % ARRAY_SIZE(modes)];
	char name[EVENT_KEY_BYTES];

	if (type == PERF_TYPE_HARDWARE && (u32)config == PERF_COUNT_HW_CPU_CYCLES)
		snprintf(name, sizeof(name), "cycles%s", mode);
	else if (type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_CPU_CLOCK)
		snprintf(name, sizeof(name), "cpu-clock%s", mode);
	else
		snprintf(name, sizeof(name), "%u/r%llx/%s", type, config, mode);
	return dict_add_string(dict, name);
}

struct window_event box_notes_event(const struct box_notes *notes, struct dict *dict,
				    const struct fieldprof_box_block *block)
{
	u32 type = from_le32(block->event_type), flags = from_le32(block->event_flags);
	u64 config = from_le64(block->event_config);
	char key[EVENT_KEY_BYTES];
	u32 fields[EVENT_FIELDS];

	for (u32 i = 0; i < EVENT_FIELDS; i++)
		fields[i] = dict_find_property(dict, notes->others,
					       event_key(key, type, config, flags, i));
	if (!fields[0] || !fields[1]) {
		fields[0] = fields[1] = name_by_numbers(dict, type, config, flags);
		fields[2] = dict_add_string(dict, type == PERF_TYPE_SOFTWARE ? "software" : "");
	}
	return (struct window_event){ fields[0], fields[1], fields[2], fields[3] };
}
