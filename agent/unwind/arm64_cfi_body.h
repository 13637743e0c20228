/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/arm64_cfi_body.h: recognises arm64 CFI that holds only at calls.
 *
 * That is all that exceptions need, and all that LLVM wrote before version 15: the frame of the
 * function's body, from somewhere near its prologue on. Such an FDE is wrong around the prologue, in each
 * epilogue, and on any later path that has no frame.
 */
#ifndef UNWIND_ARM64_CFI_BODY_H
#define UNWIND_ARM64_CFI_BODY_H

#include "unwind/fde.h"
#include "unwind/frame_state.h"

/* Whether @fde tells how a frame is set up and never how it is taken down. If so, fills in @body. */
bool cfi_tells_only_body(struct code *code, const struct fde *fde, struct frame_layout *body);

#endif
