// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "board/identity.h"
#include "event/topology.h"
#include "record/origin.h"

/* Frees @value. */
static u32 add(struct dict *dict, u32 list, const char *key, char *value)
{
	if (value && *value)
		list = dict_add_property(dict, list, key, value);
	free(value);
	return list;
}

static char *core_titles(const struct machine *machine)
{
	char *titles = NULL;

	vec_for_each(cluster, &machine->clusters)
		if (*cluster->title)
			text_append(&titles, "%s%s", titles ? " + " : "", cluster->title);
	return titles;
}

/* For metrics that are evaluated later, on another machine. */
static u32 add_literals(struct dict *dict, u32 list, const struct machine *machine)
{
	for (const char *const *name = topology_names; *name; name++) {
		double value = topology_value(machine, *name);
		char *key = mem_printf("literal:%s", *name);

		if (!isnan(value))
			list = add(dict, list, key, mem_printf("%.0f", value));
		free(key);
	}
	return list;
}

u32 origin_describe(struct dict *dict, const struct machine *machine, const char *source,
		    const char *board, const name_vec *labels)
{
	u32 list = dict_add_property(dict, ID_NONE, "source", source);

	list = add(dict, list, "board", board ? mem_strdup(board) : board_id());
	list = add(dict, list, "model", board_model());
	list = add(dict, list, "core", core_titles(machine));
	list = add(dict, list, "kernel", board_kernel());
	list = add(dict, list, "firmware", board_firmware());
	list = add(dict, list, "boot", board_boot_id());
	list = add_literals(dict, list, machine);
	vec_for_each(label, labels) {
		const char *equals = strchr(*label, '=');
		char *key = mem_printf("label:%.*s", (int)(equals - *label), *label);

		list = dict_add_property(dict, list, key, equals + 1);
		free(key);
	}
	return list;
}

struct anchor origin_anchor(const struct dict *dict, u32 origin)
{
	return (struct anchor){
		.boot = dict_find_property(dict, origin, "boot"),
		.boottime_ns = clock_ns(CLOCK_BOOTTIME),
		.realtime_ns = (s64)clock_ns(CLOCK_REALTIME),
	};
}

bool anchors_disagree(const struct anchor *a, const struct anchor *b)
{
	s64 step_ns = (b->realtime_ns - a->realtime_ns) - (s64)(b->boottime_ns - a->boottime_ns);

	return llabs(step_ns) > (s64)NS_PER_S / 2;
}
