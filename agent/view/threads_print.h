/* SPDX-License-Identifier: GPL-2.0 */
/* view/threads_print.h: the report of 'report --threads'. */
#ifndef VIEW_THREADS_PRINT_H
#define VIEW_THREADS_PRINT_H

#include "output/result_table.h"
#include "query/thread_list.h"

/* Text has a paragraph for each group of like threads. CSV and JSON have a row for each thread. */
void threads_print(struct thread_list *list, enum format format, FILE *out);

#endif
