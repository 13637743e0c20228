// SPDX-License-Identifier: GPL-2.0
#include <linux/rculist.h>
#include <linux/slab.h>

#include "box_modules.h"
#include "box_run.h"
#include "compat.h"

static DEFINE_MUTEX(modules_lock); /* for writers of all these */
static LIST_HEAD(modules);
u32 box_modules_changes;
/* No module has lain between these, where the kernel's own code is. */
static unsigned long kernel_start, kernel_end = ULONG_MAX;

const struct box_module *box_modules_find(unsigned long address)
{
	const struct box_module *code;

	if (address >= READ_ONCE(kernel_start) && address < READ_ONCE(kernel_end))
		return NULL;
	list_for_each_entry_lockless(code, &modules,
				     link) if (address - code->start < code->bytes) return code;
	return NULL;
}

static void add(const struct module *module, struct module_part part, bool is_init)
{
	const unsigned long start = (unsigned long)part.start;
	struct box_module *code;
	const u8 *build_id;

	if (!part.bytes || box_modules_find(start))
		return;
	code = kzalloc(sizeof(*code), GFP_KERNEL);
	if (!code)
		return;
	code->start = start;
	code->bytes = part.bytes;
	code->id = box_modules_changes + 1;
	code->is_init = is_init;
	code->module = module;
	memcpy(code->name, module->name, sizeof(code->name));
	build_id = module_layout_build_id(module);
	code->has_build_id = build_id;
	if (build_id)
		memcpy(code->build_id, build_id, sizeof(code->build_id));

	if (start < box_run.anchor)
		WRITE_ONCE(kernel_start, max(kernel_start, start + part.bytes));
	else
		WRITE_ONCE(kernel_end, min(kernel_end, start));
	list_add_rcu(&code->link, &modules);
	WRITE_ONCE(box_modules_changes, code->id);
}

/* Of all modules if @module is NULL. */
static void forget(const struct module *module, bool only_init)
{
	struct box_module *code, *next;

	list_for_each_entry_safe(code, next, &modules, link)
	{
		if ((module && code->module != module) || (only_init && !code->is_init))
			continue;
		list_del_rcu(&code->link);
		kfree_rcu(code, rcu);
		WRITE_ONCE(box_modules_changes, box_modules_changes + 1);
	}
}

/* The state changes before the notifier is called, so the two callers may come in either order. */
static void follow_state(const struct module *module, void *unused)
{
	enum module_state state;

	mutex_lock(&modules_lock);
	state = READ_ONCE(module->state);
	if (state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE)
		add(module, compat_module_code(module), false);
	if (state == MODULE_STATE_COMING)
		add(module, compat_module_init(module), true);
	else
		forget(module, state == MODULE_STATE_LIVE);
	mutex_unlock(&modules_lock);
}

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	/* If another notifier refuses it, it goes without a change of its state. */
	if (state == MODULE_STATE_GOING) {
		mutex_lock(&modules_lock);
		forget(module, false);
		mutex_unlock(&modules_lock);
	} else {
		follow_state(module, NULL);
	}
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

void __init box_modules_init(void)
{
	register_module_notifier(&module_notifier);
	module_layout_for_each(follow_state, NULL);
}

void box_modules_exit(void)
{
	unregister_module_notifier(&module_notifier);
	forget(NULL, false);
}
