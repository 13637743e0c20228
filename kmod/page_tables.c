// SPDX-License-Identifier: GPL-2.0
#include "page_tables.h"

unsigned long pages_in_first_bank __ro_after_init;

void __init page_tables_init(void)
{
	while (IS_ENABLED(CONFIG_ARM) && pfn_valid(ARCH_FIRST_PFN + pages_in_first_bank))
		pages_in_first_bank++;
}
