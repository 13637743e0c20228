// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"
#include "cmd/doctor_rootfs.h"
#include "doctor/check_rootfs.h"

static void print_flaws(const struct rootfs *rootfs)
{
	struct result_table results = {};

	result_table_add_column(&results, NULL, "binary", false);
	result_table_add_column(&results, NULL, "lacks", false);
	result_table_add_column(&results, NULL, "in code", true);
	result_table_add_column(&results, NULL, "cause", false);
	result_table_add_column(&results, NULL, "fix", false);
	vec_for_each(file, &rootfs->flawed) {
		vec_for_each(flaw, &file->flaws) {
			result_table_add(&results, "%s", file->path);
			result_table_add(&results, "%s", flaw->kind);
			result_table_add(&results, "%d%%", flaw->percent);
			result_table_add(&results, "%s", flaw->cause);
			result_table_add(&results, "%s", flaw->fix);
		}
	}
	result_table_print_text(&results, "", stdout);
	putchar('\n');
	result_table_free(&results);
}

int doctor_rootfs(const name_vec *folders, struct warnings *warnings)
{
	struct rootfs rootfs;
	struct error err;
	bool sound;

	if (rootfs_examine(&rootfs, folders, warnings, &err))
		return fail(&err);
	say_warnings(warnings);
	if (!rootfs.nr_binaries) {
		error_describe(&err, -ENOENT, "%s holds no program or library", folders->at[0]);
		error_advise(&err, "Name the folder that becomes the board's /.");
		return fail(&err);
	}
	if (rootfs.flawed.len)
		print_flaws(&rootfs);
	printf("%zu of %zu binaries will give poor stacks or no names\n", rootfs.flawed.len,
	       rootfs.nr_binaries);
	sound = !rootfs.flawed.len && !warnings->texts.len;
	rootfs_free(&rootfs);
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
