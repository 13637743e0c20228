// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/driver/fieldprof has a line for each module, in hexadecimal, with "-" for no build ID:
 *
 *	name code code_bytes init_code init_code_bytes build_id
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "build_id.h"
#include "compat.h"
#include "module_layout.h"

#define PROC_NAME "driver/fieldprof"

static struct proc_dir_entry *proc_entry;

/* The loader keeps a module's notes among its constants, but not where. */
const u8 *module_layout_build_id(const struct module *module)
{
	struct module_part constants = compat_module_constants(module);
	u32 bytes = 0;
	const u8 *id = build_id_find(constants.start, constants.bytes, &bytes);

	return bytes == MODULE_BUILD_ID_BYTES ? id : NULL;
}

static void show_module(const struct module *module, void *file)
{
	struct module_part code = compat_module_code(module), init = compat_module_init(module);
	const u8 *build_id = module_layout_build_id(module);

	seq_printf(file, "%s %lx %x %lx %x ", module->name, (unsigned long)code.start, code.bytes,
		   (unsigned long)init.start, init.bytes);
	if (build_id)
		seq_printf(file, "%*phN\n", MODULE_BUILD_ID_BYTES, build_id);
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

void module_layout_for_each(void (*visit)(const struct module *, void *), void *context)
{
	struct kset *all = IS_ENABLED(CONFIG_SYSFS) ? compat_module_folders() : NULL;
	struct kobject *folder = NULL;

	while (all && (folder = next_folder(all, folder))) {
		const struct module_kobject *entry =
			container_of(folder, struct module_kobject, kobj);

		/* Drivers that are built in have folders too. */
		if (entry->mod)
			visit(entry->mod, context);
	}
}

static int show_modules(struct seq_file *file, void *unused)
{
	if (!file_ns_capable(file->file, &init_user_ns, CAP_SYSLOG))
		return -EPERM;
	module_layout_for_each(show_module, file);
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
