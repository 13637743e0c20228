/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/device_tree.h: what the device tree that was booted says of the cores' PMUs. */
#ifndef DOCTOR_DEVICE_TREE_H
#define DOCTOR_DEVICE_TREE_H

#include "base/vec.h"

struct pmu_node {
	char *path; /* within the tree, as in "/soc/pmu" */
	char *compatible; /* the first of its list */
	bool disabled;
};

typedef VEC(struct pmu_node) pmu_node_vec;

/* Appends the nodes. Returns false if the machine whose sys/ is in @root has no device tree. */
bool device_tree_find_pmus(const char *root, pmu_node_vec *nodes);
void pmu_nodes_free(pmu_node_vec *nodes);

#endif
