// SPDX-License-Identifier: GPL-2.0
/* Takes the place of a fieldprof.ko of another version, with none of today's commands. */
#include <linux/module.h>
#include <net/genetlink.h>

static struct genl_family family = { .name = "fieldprof", .module = THIS_MODULE };
module_param_named(version, family.version, uint, 0);

static int __init impostor_init(void)
{
	return genl_register_family(&family);
}

static void __exit impostor_exit(void)
{
	genl_unregister_family(&family);
}

module_init(impostor_init);
module_exit(impostor_exit);
MODULE_DESCRIPTION("Another version of fieldprof, for its tests");
MODULE_LICENSE("GPL");
