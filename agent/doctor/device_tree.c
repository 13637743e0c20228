// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/device_tree.h"

#define MAX_DEPTH 3
#define TREE "/sys/firmware/devicetree/base"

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

static bool is_disabled(const char *folder, const char *node)
{
	char *status = file_text("%s/%s/status", folder, node);
	bool disabled = status && !text_starts_with(status, "ok");

	free(status);
	return disabled;
}

static void look_at_node(const char *base, const char *path, pmu_node_vec *nodes)
{
	char *compatible = file_text("%s%s/compatible", base, path);

	if (!compatible || !is_core_pmu(compatible)) {
		free(compatible);
		return;
	}
	vec_push(nodes, (struct pmu_node){ mem_strdup(path), compatible, is_disabled(base, path) });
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
	char *base = mem_printf("%s" TREE, root);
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

static u32 read_cell(const char *folder, const char *property, u32 otherwise)
{
	char *path = mem_printf("%s/%s", folder, property);
	int fd = file_open_regular(path);
	u32 cell;

	free(path);
	if (fd < 0)
		return otherwise;
	cell = file_read_at(fd, &cell, sizeof(cell), 0) ? be32toh(cell) : otherwise;
	close(fd);
	return cell;
}

static bool is_black_box(const char *folder, const char *node)
{
	char *compatible = file_text("%s/%s/compatible", folder, node);
	bool matches = compatible && !strcmp(compatible, BLACK_BOX_COMPATIBLE);

	free(compatible);
	return matches && !is_disabled(folder, node);
}

bool device_tree_find_reserved(const char *root, struct reserved_memory *reserved)
{
	char *base = mem_printf("%s" TREE, root), *folder = mem_printf("%s/reserved-memory", base);
	bool has_tree = !access(base, F_OK);
	string_vec names = {};

	*reserved = (struct reserved_memory){
		.exists = file_list(folder, &names),
		.address_cells =
			read_cell(folder, "#address-cells", read_cell(base, "#address-cells", 1)),
		.size_cells = read_cell(folder, "#size-cells", read_cell(base, "#size-cells", 1)),
	};
	vec_for_each(name, &names)
		reserved->has_black_box |= is_black_box(folder, *name);
	string_vec_free(&names);
	free(folder);
	free(base);
	return has_tree;
}
