/* SPDX-License-Identifier: GPL-2.0 */
/* source/permission_advice.h: says what to do about a refusal by the kernel. */
#ifndef SOURCE_PERMISSION_ADVICE_H
#define SOURCE_PERMISSION_ADVICE_H

#include "event/event.h"

/* Adds the next step to a refusal by the kernel that is not about an event. Returns if it was. */
bool source_advise(struct error *err);
/* Puts the kernel's refusal of @event, in @err, into the user's terms. Returns its code. */
int source_explain(const struct event *event, struct error *err);

#endif
