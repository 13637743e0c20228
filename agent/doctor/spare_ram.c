// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/spare_ram.h"

struct region {
	u64 first;
	u64 last;
};

typedef VEC(struct region) region_vec;

/* "first-last : name", indented if it is a part of the line above. Returns the largest bank. */
static struct region read_iomem(const char *root, region_vec *used)
{
	char *text = file_text("%s/proc/iomem", root);
	struct region bank = {};

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *end;
		struct region region = { .first = strtoull(line, &end, 16) };

		if (*end != '-')
			continue;
		region.last = strtoull(end + 1, NULL, 16);
		if (*line == ' ' || !text_ends_with(line, ": System RAM"))
			vec_push(used, region);
		else if (region.last - region.first > bank.last - bank.first)
			bank = region;
	}
	free(text);
	return bank;
}

static bool is_used(const region_vec *used, u64 address, u64 bytes)
{
	vec_for_each(region, used)
		if (region->first < address + bytes && region->last >= address)
			return true;
	return false;
}

u64 spare_ram_find(const char *root, u64 bytes)
{
	region_vec used = {};
	struct region bank = read_iomem(root, &used);
	u64 address = (bank.last + 1 - (bank.last + 1 - bank.first) / 4) & -bytes;

	while (address > bank.first && is_used(&used, address, bytes))
		address -= bytes;
	vec_free(&used);
	return address > bank.first && address + bytes - 1 <= bank.last ? address : 0;
}
