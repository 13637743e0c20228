/* SPDX-License-Identifier: GPL-2.0 */
/* collect/mark_threads.h: stores with a mark what each thread is doing. */
#ifndef COLLECT_MARK_THREADS_H
#define COLLECT_MARK_THREADS_H

#include "collect/window_writer.h"

/* @recorder may be NULL, and must be closed before @writer. Context: between its steps. */
void mark_threads(struct recorder *recorder, struct window_writer *writer,
		  const struct folder *folder, const struct mark *mark);

#endif
