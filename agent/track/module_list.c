// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "track/module_list.h"

/* Both listings have this many on a line. */
#define FIELDS 6

void identity_from_sysfs(char *path, char identity[IDENTITY_BYTES])
{
	FILE *file = fopen(path, "re");
	u8 notes[4096];

	free(path);
	if (!file)
		return;
	identity_from_notes(notes, fread(notes, 1, sizeof(notes), file),
			    __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 4, identity);
	fclose(file);
}

/* Takes the next whole line of *@rest apart. */
static bool next_fields(char **rest, const char *fields[FIELDS])
{
	while (*rest) {
		char *line = strsep(rest, "\n");

		for (int i = 0; i < FIELDS; i++)
			fields[i] = strsep(&line, " ");
		if (fields[FIELDS - 1])
			return true;
	}
	return false;
}

static void add_section(struct module *module, const char *name, u64 start, u64 bytes)
{
	vec_push(&module->sections,
		 (struct module_section){ mem_strdup(name), start, start + bytes });
}

static void drop_sections(struct module *module)
{
	vec_for_each(section, &module->sections)
		free(section->name);
	vec_free(&module->sections);
}

/*
 * The loader lays out code first, in the file's order, so .text and .init.text each begin their
 * part. The lines are as kmod/module_layout.c describes.
 */
static void take_layout(struct module *module, const char *layout)
{
	char *copy = mem_strdup(layout), *rest = copy;
	const char *fields[FIELDS];

	while (next_fields(&rest, fields)) {
		if (strcmp(fields[0], module->name) != 0)
			continue;
		module->start = strtoull(fields[1], NULL, 16);
		add_section(module, ".text", module->start, strtoull(fields[2], NULL, 16));
		if (module->starting)
			add_section(module, ".init.text", strtoull(fields[3], NULL, 16),
				    strtoull(fields[4], NULL, 16));
		if (strcmp(fields[5], "-") != 0)
			snprintf(module->identity, IDENTITY_BYTES, "%s", fields[5]);
		break;
	}
	free(copy);
}

/* "name size users dependents state address" */
void module_list_read(const char *root, const char *listing, module_vec *modules)
{
	char *copy = mem_strdup(listing), *rest = copy, *layout = NULL;
	const char *fields[FIELDS];

	while (next_fields(&rest, fields)) {
		struct module module = { .start = strtoull(fields[5], NULL, 16),
					 .bytes = strtoull(fields[1], NULL, 10),
					 .starting = !strcmp(fields[4], "Loading") };

		snprintf(module.name, sizeof(module.name), "%s", fields[0]);
		identity_from_sysfs(mem_printf("%s/sys/module/%s/notes/.note.gnu.build-id", root,
					       module.name),
				    module.identity);
		/* Without KALLSYMS there are no notes, and Linux 6.1 lists the address as 0. */
		if (!module.start || !*module.identity) {
			layout = layout						     ?:
					 file_text("%s/proc/driver/fieldprof", root) ?:
										       mem_strdup("");
			take_layout(&module, layout);
		}
		if (module.start && !module.sections.len)
			add_section(&module, ".text", module.start, module.bytes);
		if (module.start)
			vec_push(modules, module);
		else
			module_free(&module);
	}
	free(layout);
	free(copy);
}

static void list_sections(const char *root, const struct module *module, struct module *listed)
{
	char *path = mem_printf("%s/sys/module/%s/sections", root, module->name);
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char *text = file_text("%s/%s", path, entry->d_name);
		u64 start = text ? strtoull(text, NULL, 16) : 0;

		if (start && (module->starting || !text_starts_with(entry->d_name, ".init")))
			add_section(listed, entry->d_name, start, module->bytes);
		free(text);
	}
	if (folder)
		closedir(folder);
	free(path);
}

/* sysfs tells no flags. */
static bool holds_code(const char *section)
{
	static const char *const parts[] = { ".text", ".plt", ".stubs", ".fixup" };

	array_for_each(part, parts)
		if (strstr(section, *part))
			return !text_starts_with(section, ".ARM.");
	return false;
}

void module_read_sections(const char *root, struct module *module)
{
	struct module listed = {};

	list_sections(root, module, &listed);
	if (listed.sections.len)
		drop_sections(module);
	vec_for_each(section, &listed.sections) {
		if (!holds_code(section->name))
			continue;
		vec_for_each(other, &listed.sections)
			if (other->start > section->start)
				section->end = MIN(section->end, other->start);
		add_section(module, section->name, section->start, section->end - section->start);
	}
	drop_sections(&listed);
}

void module_free(struct module *module)
{
	drop_sections(module);
	kallsyms_free(&module->symbols);
}
