/* SPDX-License-Identifier: GPL-2.0 */
/* format/window_ids.h: finds the tasks, stacks and frames that must be encoded before a window. */
#ifndef FORMAT_WINDOW_IDS_H
#define FORMAT_WINDOW_IDS_H

#include "profile/window.h"

/* @place is an ID in the table @places. Either may be ID_NONE, or have come before. */
typedef void id_visitor(void *context, u32 task, enum dict_table places, u32 place);

void window_visit_ids(const struct window *window, id_visitor *visitor, void *context);

#endif
