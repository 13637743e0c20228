// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/driver/fieldprof has a line for each module, in hexadecimal, with "-" for no build ID:
 *
 *	name code code_bytes init_code init_code_bytes build_id
 */
#include <linux/elf.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "compat.h"
#include "module_layout.h"

#define PROC_NAME "driver/fieldprof"
#define NOTE_BUILD_ID 3
#define BUILD_ID_BYTES 20 /* kbuild asks for SHA-1 */

static struct proc_dir_entry *proc_entry;

/* The loader keeps a module's notes among its constants, but not where. */
static const u8 *find_build_id(struct module_part constants)
{
	static const struct {
		struct elf_note header;
		char name[4];
	} wanted = { { sizeof(wanted.name), BUILD_ID_BYTES, NOTE_BUILD_ID }, "GNU" };
	size_t at;

	for (at = 0; at + sizeof(wanted) + BUILD_ID_BYTES <= constants.bytes; at += sizeof(u32)) {
		const u8 *note = constants.start + at;

		if (*(const u32 *)note == sizeof(wanted.name) &&
		    !memcmp(note, &wanted, sizeof(wanted)))
			return note + sizeof(wanted);
	}
	return NULL;
}

static void show_module(struct seq_file *file, const struct module *module)
{
	struct module_part code = compat_module_code(module), init = compat_module_init(module);
	const u8 *build_id = find_build_id(compat_module_constants(module));

	seq_printf(file, "%s %lx %x %lx %x ", module->name, (unsigned long)code.start, code.bytes,
		   (unsigned long)init.start, init.bytes);
	if (build_id)
		seq_printf(file, "%*phN\n", BUILD_ID_BYTES, build_id);
	else
		seq_puts(file, "-\n");
}

/*
 * Moves a reference from @previous, which may be NULL, to the next folder of /sys/module. That
 * keeps it on the list and its module in memory, and unlike try_module_get() cannot fail an rmmod.
 */
static struct kobject *next_folder(struct kset *all, struct kobject *previous)
{
	struct kobject *next = NULL;
	struct list_head *link;

	spin_lock(&all->list_lock);
	link = previous ? previous->entry.next : all->list.next;
	for (; link != &all->list && !next; link = link->next)
		next = kobject_get_unless_zero(list_entry(link, struct kobject, entry));
	spin_unlock(&all->list_lock);
	kobject_put(previous);
	return next;
}

static int show_modules(struct seq_file *file, void *unused)
{
	struct kobject *folder = NULL;

	if (!file_ns_capable(file->file, &init_user_ns, CAP_SYSLOG))
		return -EPERM;
	while ((folder = next_folder(compat_module_folders(), folder))) {
		const struct module_kobject *entry =
			container_of(folder, struct module_kobject, kobj);

		/* Drivers that are built in have folders too. */
		if (entry->mod)
			show_module(file, entry->mod);
	}
	return 0;
}

void module_layout_init(void)
{
	if (IS_ENABLED(CONFIG_SYSFS))
		proc_entry = proc_create_single(PROC_NAME, 0400, NULL, show_modules);
}

void module_layout_exit(void)
{
	proc_remove(proc_entry);
}
