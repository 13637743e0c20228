/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/device_tree.h: what the device tree that was booted says of PMUs and reserved RAM. */
#ifndef DOCTOR_DEVICE_TREE_H
#define DOCTOR_DEVICE_TREE_H

#include "base/vec.h"

#define BLACK_BOX_COMPATIBLE "fieldprof,black-box"

struct pmu_node {
	char *path; /* within the tree, as in "/soc/pmu" */
	char *compatible; /* the first of its list */
	bool disabled;
};

typedef VEC(struct pmu_node) pmu_node_vec;

/* Appends the nodes. Returns false if the machine whose sys/ is in @root has no device tree. */
bool device_tree_find_pmus(const char *root, pmu_node_vec *nodes);
void pmu_nodes_free(pmu_node_vec *nodes);

struct reserved_memory {
	bool exists; /* the node /reserved-memory */
	bool has_black_box;
	/* That node's or, without it, the root's. */
	u32 address_cells;
	u32 size_cells;
};

/* Returns false if there is no device tree. */
bool device_tree_find_reserved(const char *root, struct reserved_memory *reserved);

#endif
