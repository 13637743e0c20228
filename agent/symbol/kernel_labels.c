// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/kernel_labels.h"
#include "symbol/namesakes.h"

#define MAX_LINE_BYTES 1024

/* What is no code gets an empty name for now, so that it ends the label before it. */
static bool add_line(struct symtab *labels, char *line)
{
	char *rest, *name;
	u64 address = strtoull(line, &rest, 16);

	if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return text_starts_with(line, "        "); /* undefined */
	name = text_trim(rest + 3);
	if (!address || strchr("aA", rest[1]) || *name == '$' || strchr(name, '\t'))
		return true;
	symtab_add(labels, (struct elf_symbol){
				   .start = address,
				   .end = U64_MAX,
				   .name = strchr("tTwW", rest[1]) ? name : "",
				   .local = rest[1] == 't',
			   });
	return true;
}

bool labels_read_map(struct symtab *labels, const char *path)
{
	int fd = file_open_regular(path);
	FILE *file = fd < 0 ? NULL : mem_check(fdopen(fd, "r"));
	char line[MAX_LINE_BYTES];
	bool sound = file;
	size_t kept = 0;

	*labels = (struct symtab){};
	while (sound && fgets(line, sizeof(line), file))
		sound = add_line(labels, line) || !*text_trim(line);
	if (file)
		fclose(file);

	symtab_sort_labels(labels);
	vec_for_each(label, &labels->symbols)
		if (*label->name && label->end != U64_MAX)
			labels->symbols.at[kept++] = *label;
	labels->symbols.len = kept;
	symtab_sort(labels);
	if (!sound || !kept)
		symtab_free(labels);
	return sound && kept;
}

const struct elf_symbol *labels_named(const struct symtab *labels, const char *name)
{
	const struct elf_symbol *found = NULL;

	vec_for_each(label, &labels->symbols)
		if (!strcmp(label->name, name) && (!found || found->local))
			found = label;
	return found;
}

/* kallsyms leaves these out, and calls their code by the name before. */
static bool is_hidden(const char *name)
{
	static const char *const parts[] = { "_veneer",	      "_from_arm", "_from_thumb", "__pi_",
					     ".long_branch.", "Thunk_",	   "__efistub_" };

	array_for_each(part, parts)
		if (strstr(name, *part))
			return true;
	return false;
}

/* The labels that start where the one around @address does: returns the first, and sets *@end. */
static const struct elf_symbol *aliases_at(const struct symtab *labels, u64 address,
					   const struct elf_symbol **end)
{
	const struct elf_symbol *first = symtab_symbol(labels, address);

	*end = first;
	if (!first)
		return NULL;
	while (*end <= vec_last(&labels->symbols) && (*end)->start == first->start)
		++*end;
	while (first > labels->symbols.at && first[-1].start == first->start)
		first--;
	return first;
}

bool labels_agree(const struct symtab *labels, u64 address, const char *name)
{
	size_t len = namesake_parse(name, &(struct namesake){});
	const struct elf_symbol *label, *end;

	for (label = aliases_at(labels, address, &end); label != end; label++)
		if ((!strncmp(label->name, name, len) && !label->name[len]) ||
		    is_hidden(label->name))
			return true;
	return symbol_ends_code(name); /* which a recording may have as a name */
}

bool labels_start_at(const struct symtab *labels, u64 address, const char *name)
{
	const struct elf_symbol *label, *end;

	for (label = aliases_at(labels, address, &end); label != end; label++)
		if (label->start == address && !strcmp(label->name, name))
			return true;
	return false;
}

bool labels_show_kaslr(const struct symtab *labels)
{
	static const char *const names[] = { "kaslr_init", "kaslr_early_init",
					     "__pi_kaslr_early_init", "kaslr_get_random_long" };

	array_for_each(name, names)
		if (labels_named(labels, *name))
			return true;
	return false;
}
