/* SPDX-License-Identifier: GPL-2.0 */
/* view/incident_table.h: marks and unclean ends as a table for programs. Status has it too. */
#ifndef VIEW_INCIDENT_TABLE_H
#define VIEW_INCIDENT_TABLE_H

#include "format/incidents.h"
#include "output/result_table.h"

/* @results is empty. */
void incident_table_fill(struct result_table *results, const incident_vec *incidents,
			 const struct dict *dict);

#endif
