// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "base/search.h"
#include "symbol/function_bounds.h"
#include "unwind/fde.h"
#include "unwind/table_maker.h"

/* How many parts a function without an FDE is followed through, each way. */
#define MAX_PARTS_SPANNED 4

struct part_bounds {
	bool has_stated;
	bool has_traced;
	traced_function_vec stated; /* by .eh_frame, here and in the next part */
	traced_function_vec traced;
};

struct bounds_search {
	struct bounds *bounds;
	struct object *object;
	const struct elf_segment *segment;
};

void bounds_free(struct bounds *bounds)
{
	for (size_t i = 0; i < bounds->parts.len; i++) {
		struct part_bounds *part = bounds->parts.at[i];

		if (!part)
			continue;
		vec_free(&part->stated);
		vec_free(&part->traced);
		free(part);
	}
	vec_free(&bounds->parts);
}

static u64 part_address(const struct bounds_search *search, u32 number)
{
	return search->segment->address - search->segment->offset +
	       ((u64)number << FIELDPROF_PART_BITS);
}

static struct part_bounds *part_at(const struct bounds_search *search, u32 number)
{
	struct part_bounds **part = vec_reach(&search->bounds->parts, number);

	if (!*part)
		*part = mem_new(struct part_bounds);
	return *part;
}

static void read_fdes(traced_function_vec *functions, struct code *code,
		      struct address_range wanted)
{
	struct fde_list list;
	struct fde fde;
	u64 end = 0;

	fde_list_init(&list, code, wanted);
	while (fde_list_scan(&list, code))
		;
	while (fde_list_next(&list, code, &fde) && fde.function.start < wanted.end) {
		if (fde.function.start < end || fde.function.start >= fde.function.end)
			continue;
		vec_push(functions,
			 (struct traced_function){ fde.function.start, .end = fde.function.end });
		end = fde.function.end;
	}
	fde_list_free(&list);
}

static const traced_function_vec *stated_in(const struct bounds_search *search, u32 number)
{
	struct part_bounds *part = part_at(search, number);
	struct code *code = part->has_stated ? NULL : object_open_code(search->object);
	u64 start = number ? part_address(search, number) : search->segment->address;

	part->has_stated = true;
	/* On 32-bit ARM it is rare, and does not tell the instruction set. */
	if (code && code_elf(code)->machine != EM_ARM)
		read_fdes(&part->stated, code,
			  (struct address_range){ start, part_address(search, number + 2) });
	code_close(code);
	return &part->stated;
}

static const traced_function_vec *traced_in(const struct bounds_search *search, u32 number)
{
	struct part_bounds *part = part_at(search, number);
	struct code *code = part->has_traced ? NULL : object_open_code(search->object);

	part->has_traced = true;
	if (code)
		free(table_make(code, number, &part->traced));
	code_close(code);
	return &part->traced;
}

/* Whether the first function of a part is the last of the part before. */
static bool is_straddled(const struct bounds_search *search, u32 number)
{
	const traced_function_vec *functions = traced_in(search, number);

	if (!number || !functions->len || !functions->at[0].is_continued ||
	    functions->at[0].start != part_address(search, number))
		return false;
	/* A part that could not be made out may hold any number of functions. */
	functions = traced_in(search, number - 1);
	return functions->len && vec_last(functions)->end > vec_last(functions)->start;
}

static void extend_back(const struct bounds_search *search, u32 number,
			struct traced_function *function)
{
	for (u32 i = 0;
	     i < MAX_PARTS_SPANNED && function->is_continued &&
	     function->start == part_address(search, number) && is_straddled(search, number);
	     i++) {
		u64 end = function->end;

		*function = *vec_last(traced_in(search, number - 1));
		function->end = end;
		number--;
	}
}

static void extend_forward(const struct bounds_search *search, u32 number,
			   struct traced_function *function)
{
	for (u32 next = number + 1;
	     next <= number + MAX_PARTS_SPANNED && is_straddled(search, next); next++) {
		const traced_function_vec *functions = traced_in(search, next);

		if (functions->at[0].end > functions->at[0].start)
			function->end = functions->at[0].end;
		if (functions->len > 1)
			break;
	}
}

static bool find_traced(const struct bounds_search *search, u32 number, u64 address,
			struct traced_function *function)
{
	const traced_function_vec *functions = traced_in(search, number);
	size_t count = vec_count_up_to(functions, start, address);

	if (!count)
		return false;
	*function = functions->at[count - 1];
	if (count == functions->len)
		extend_forward(search, number, function);
	extend_back(search, number, function);
	return !function->is_continued && address < function->end;
}

static bool find_in_part(const struct bounds_search *search, u32 number, u64 address,
			 struct traced_function *function)
{
	const traced_function_vec *stated = stated_in(search, number);
	size_t count = vec_count_up_to(stated, start, address);
	u64 gap_start = count ? stated->at[count - 1].end : 0;
	u64 gap_end = count < stated->len ? stated->at[count].start : U64_MAX;

	if (address < gap_start) {
		*function = stated->at[count - 1];
		return true;
	}
	if (find_traced(search, number, address, function) && function->start >= gap_start) {
		function->end = MIN(function->end, gap_end);
		return true;
	}
	function->end = MIN(gap_end, part_address(search, number + 2));
	return false;
}

bool bounds_find(struct bounds *bounds, struct object *object, u64 address,
		 struct traced_function *function)
{
	struct bounds_search search = { bounds, object,
					object ? object_code_segment(object, address) : NULL };
	u64 number;

	*function = (struct traced_function){ .start = address, .end = U64_MAX };
	if (!search.segment)
		return false;
	number = (address - part_address(&search, 0)) >> FIELDPROF_PART_BITS;
	return number < FIELDPROF_MAX_PARTS && find_in_part(&search, number, address, function) &&
	       function->start >= search.segment->address;
}
