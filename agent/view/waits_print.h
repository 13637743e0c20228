/* SPDX-License-Identifier: GPL-2.0 */
/* view/waits_print.h: the report of 'report --waits'. */
#ifndef VIEW_WAITS_PRINT_H
#define VIEW_WAITS_PRINT_H

#include "query/wait_groups.h"

/* Tells of the few waits that matter most, in sentences. */
void waits_print_text(struct wait_groups *groups, FILE *out);
/* These list every wait. */
void waits_print_csv(struct wait_groups *groups, FILE *out);
void waits_print_json(struct wait_groups *groups, FILE *out);

/* What they have in common. */

typedef VEC(const struct listed_thread *) thread_vec;

/* Those that have any time, the busiest first. */
thread_vec waits_sort_threads(const struct wait_list *list);
/* As --since takes it, to the microsecond. */
const char *wait_start_text(const struct listed_wait *wait, char buffer[DATE_TEXT_BYTES]);
const char *thread_name(const struct dict *dict, const struct thread_key *key);
/* "name (tid)", "name (process)" or "name", to free(). */
char *thread_title(const struct dict *dict, struct thread_key key);

#endif
