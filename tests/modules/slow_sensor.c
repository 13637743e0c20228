// SPDX-License-Identifier: GPL-2.0
/* The driver of a slow device: it takes 0.3 s to load, and 1.5 s to read /proc/slow_sensor. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

static struct proc_dir_entry *entry;

static int sensor_measure(struct seq_file *file, void *unused)
{
	msleep(1500);
	seq_puts(file, "42\n");
	return 0;
}

static int __init sensor_init(void)
{
	msleep(300);
	entry = proc_create_single("slow_sensor", 0400, NULL, sensor_measure);
	return entry ? 0 : -ENOMEM;
}

static void __exit sensor_exit(void)
{
	proc_remove(entry);
}

module_init(sensor_init);
module_exit(sensor_exit);

MODULE_DESCRIPTION("A slow device, for fieldprof's tests");
MODULE_LICENSE("GPL");
