// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/device_tree.h"

#define MAX_DEPTH 3

/* Power management units and the counters of buses have names that end alike. */
static bool is_core_pmu(const char *compatible)
{
	static const char *const patterns[] = {
		"arm,armv8-pmuv3",   "arm,cortex-*-pmu",  "arm,neoverse-*-pmu",
		"arm,arm11*-pmu",    "qcom,krait-pmu",	  "qcom,scorpion*-pmu",
		"nvidia,denver-pmu", "nvidia,carmel-pmu", "cavium,thunder-pmu",
	};

	array_for_each(pattern, patterns)
		if (!fnmatch(*pattern, compatible, 0))
			return true;
	return false;
}

static void look_at_node(const char *base, const char *path, pmu_node_vec *nodes)
{
	char *compatible = file_text("%s%s/compatible", base, path), *status;

	if (!compatible || !is_core_pmu(compatible)) {
		free(compatible);
		return;
	}
	status = file_text("%s%s/status", base, path);
	vec_push(nodes, (struct pmu_node){ mem_strdup(path), compatible,
					   status && !text_starts_with(status, "ok") });
	free(status);
}

/* Returns false if @path is no node, but a property. */
static bool search(const char *base, const char *path, int depth, pmu_node_vec *nodes)
{
	char *folder = mem_printf("%s%s", base, path);
	string_vec names = {};
	bool is_node = file_list(folder, &names);

	if (is_node)
		look_at_node(base, path, nodes);
	for (size_t i = 0; depth < MAX_DEPTH && i < names.len; i++) {
		char *child = mem_printf("%s/%s", path, names.at[i]);

		search(base, child, depth + 1, nodes);
		free(child);
	}
	string_vec_free(&names);
	free(folder);
	return is_node;
}

bool device_tree_find_pmus(const char *root, pmu_node_vec *nodes)
{
	char *base = mem_printf("%s/sys/firmware/devicetree/base", root);
	bool exists = search(base, "", 0, nodes);

	free(base);
	return exists;
}

void pmu_nodes_free(pmu_node_vec *nodes)
{
	vec_for_each(node, nodes) {
		free(node->path);
		free(node->compatible);
	}
	vec_free(nodes);
}
