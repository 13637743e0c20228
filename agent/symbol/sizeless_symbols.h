/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/sizeless_symbols.h: where a function ends whose symbol does not say, as in much assembly. */
#ifndef SYMBOL_SIZELESS_SYMBOLS_H
#define SYMBOL_SIZELESS_SYMBOLS_H

#include "symbol/image.h"

/* How far the code is known to be that of @symbol, one of the image's. It may be its start. */
u64 sizeless_end(struct image *image, const struct elf_symbol *symbol);

#endif
