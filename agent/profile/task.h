/* SPDX-License-Identifier: GPL-2.0 */
/* profile/task.h: tasks that are told apart by fewer of their fields. */
#ifndef PROFILE_TASK_H
#define PROFILE_TASK_H

#include "profile/copy.h"

/* As dict_copy(), with only the fields in @keys, an enum window_key. */
u32 task_copy(struct dict_copier *copier, u32 id, u32 keys);

#endif
