// SPDX-License-Identifier: GPL-2.0
#include "symbol/build_pairing.h"

struct paired_function {
	u32 library;
	u32 name;
	bool is_shared; /* in any build */
	bool with_files;
	bool without_files;
};

/* Of the functions with one name and file. */
struct paired_count {
	u32 library;
	u32 name;
	u32 file;
	u32 count; /* U32_MAX if the numbers pair nothing, as the order of linking may differ */
	u32 identity; /* of the first build that has them */
};

void pairing_init(struct pairing *pairing, struct dict *dict)
{
	pairing->dict = dict;
	id_table_init(&pairing->functions, 2 * sizeof(u32), sizeof(struct paired_function));
	id_table_init(&pairing->counts, 3 * sizeof(u32), sizeof(struct paired_count));
}

void pairing_free(struct pairing *pairing)
{
	id_table_free(&pairing->functions);
	id_table_free(&pairing->counts);
}

static struct paired_count count_key(const struct pairing *pairing,
				     const struct build_function *function)
{
	return (struct paired_count){ function->library, function->name,
				      dict_add_string(pairing->dict, function->namesake.file ?: ""),
				      0, 0 };
}

static bool note_count(struct pairing *pairing, const struct build_function *function)
{
	struct paired_count key = count_key(pairing, function);
	struct paired_count *known = id_table_entry(&pairing->counts, &key);

	if (function->is_part && function->namesake.count == 1)
		return false;
	if (!known->count) {
		known->count = function->namesake.count;
		known->identity = function->identity;
	}
	if (known->count == U32_MAX ||
	    (known->count == function->namesake.count &&
	     (known->count == 1 || known->identity == function->identity)))
		return false;
	known->count = U32_MAX;
	return true;
}

bool pairing_note(struct pairing *pairing, const struct build_function *function)
{
	struct paired_function *known =
		id_table_entry(&pairing->functions, (u32[]){ function->library, function->name });
	struct paired_function old = *known;

	known->is_shared |= function->namesake.is_shared;
	known->with_files |= function->knows_files;
	known->without_files |= !function->knows_files;
	return note_count(pairing, function) ||
	       (known->is_shared && (old.with_files || old.without_files) &&
		(!old.is_shared || old.with_files != known->with_files ||
		 old.without_files != known->without_files));
}

struct namesake pairing_function(const struct pairing *pairing,
				 const struct build_function *function)
{
	struct paired_count key = count_key(pairing, function);
	const struct paired_function *known =
		id_table_at(&pairing->functions, id_table_find(&pairing->functions, &key));
	const struct paired_count *counted =
		id_table_at(&pairing->counts, id_table_find(&pairing->counts, &key));
	struct namesake namesake = function->namesake;

	if (known->with_files && known->without_files)
		return NAMESAKE_NONE;
	namesake.is_shared = known->is_shared;
	if (counted->count == U32_MAX)
		namesake.number = namesake.count = 1;
	return namesake;
}
