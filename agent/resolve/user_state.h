/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/user_state.h: tells by a sample's kernel frames whether its user registers can be
 * trusted.
 */
#ifndef RESOLVE_USER_STATE_H
#define RESOLVE_USER_STATE_H

#include "resolve/frame_interner.h"
#include "resolve/sample_sections.h"

enum user_state {
	USER_SOUND,
	USER_GONE, /* they are of a program whose memory has been given up */
	USER_SWITCHING, /* some are of one context, and some of the next */
};

/*
 * For a sample in the kernel, after frame_interner_begin_kernel(). Without KALLSYMS all seem sound.
 */
enum user_state user_state_of(struct frame_interner *interner,
			      const struct fieldprof_sample *sample,
			      const struct sections *sections);

#endif
