/* SPDX-License-Identifier: GPL-2.0 */
/* record/thread_search.h: asks the source for threads whose waits no context switch has told of. */
#ifndef RECORD_THREAD_SEARCH_H
#define RECORD_THREAD_SEARCH_H

#include "record/sequencer.h"

/* Asks for those that the sequencer wants. Context: outside the source's callbacks. */
int thread_search(struct sequencer *sequencer, struct resolver *resolver, struct source *source,
		  const struct scope *scope, struct error *err);

#endif
