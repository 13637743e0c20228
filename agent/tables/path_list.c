// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "elf/dynamic.h"
#include "tables/path_list.h"

#define MAX_TAGS 256

struct listed_path {
	const char *path;
	u32 name; /* by which others ask for it */
	u32 users;
	u32 rank;
	u64 bytes;
};

void path_list_init(struct path_list *list)
{
	*list = (struct path_list){};
	strtab_init(&list->names);
}

void path_list_free(struct path_list *list)
{
	vec_free(&list->paths);
	strtab_free(&list->names);
	vec_free(&list->users);
}

static u32 add_name_at(struct path_list *list, struct code *code, u64 address)
{
	char name[PATH_MAX] = "";

	for (size_t i = 0;
	     i < sizeof(name) - 1 && code_read(code, address + i, name + i, 1) && name[i];)
		i++;
	return strtab_add(&list->names, text_basename(name));
}

static void count_user(struct path_list *list, u32 name)
{
	++*vec_reach(&list->users, name);
}

static void count_needs(struct path_list *list, struct code *code, u64 strings)
{
	const struct elf_segment *dynamic = code_segment(code, PT_DYNAMIC);
	const struct elf_segment *loader = code_segment(code, PT_INTERP);
	u64 size = code_elf(code)->is_64 ? 8 : 4, tag, value;

	if (loader)
		count_user(list, add_name_at(list, code, loader->address));
	for (u64 i = 0; dynamic && i < MAX_TAGS; i++) {
		u64 at = dynamic->address + 2 * size * i;

		if (!code_number(code, at, size, &tag) || tag == DT_NULL ||
		    !code_number(code, at + size, size, &value))
			break;
		if (tag == DT_NEEDED)
			count_user(list, add_name_at(list, code, strings + value));
	}
}

void path_list_add(struct path_list *list, const char *path, struct code *code, u32 rank)
{
	u64 strings = dynamic_value(code, DT_STRTAB), own = dynamic_value(code, DT_SONAME);

	if (strchr(path, '\n'))
		return;
	count_needs(list, code, strings);
	vec_push(&list->paths, (struct listed_path){
				       .path = path,
				       .name = own ? add_name_at(list, code, strings + own) :
						     strtab_add(&list->names, text_basename(path)),
				       .rank = rank,
				       .bytes = code_elf(code)->file_bytes,
			       });
}

static int compare_worth(const void *left, const void *right)
{
	const struct listed_path *a = left, *b = right;

	return COMPARE(b->users, a->users)	   ?:
		       COMPARE(a->rank, b->rank)   ?:
		       COMPARE(a->bytes, b->bytes) ?:
						     strcmp(a->path, b->path);
}

char *path_list_text(struct path_list *list)
{
	char *text = mem_strdup("");

	vec_for_each(listed, &list->paths)
		listed->users = *vec_reach(&list->users, listed->name);
	vec_sort(&list->paths, compare_worth);
	vec_for_each(listed, &list->paths)
		text_append(&text, "%s\n", listed->path);
	return text;
}
