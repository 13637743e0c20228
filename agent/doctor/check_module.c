// SPDX-License-Identifier: GPL-2.0
/* Whether fieldprof.ko answers and, if it is not loaded, whether there is one that would load. */
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/proc_value.h"
#include "elf/elf.h"

#define CHECK "module"
#define MAX_MODINFO_BYTES (64 << 10)
#define REBUILD "with 'make KERNEL_SRC=...' against this kernel's build tree"

/* The words that a module's vermagic has to share with its kernel. */
struct build {
	char release[72];
	bool smp;
	bool preempt;
};

/* @flags are a vermagic's, or the kernel's version as in "#1 SMP PREEMPT Tue Mar 3". */
static struct build build_from(const char *release, const char *flags)
{
	struct build build = {
		.smp = strstr(flags, " SMP"),
		.preempt = strcasestr(flags, " preempt"),
	};

	memcpy(build.release, release, MIN(strcspn(release, " "), sizeof(build.release) - 1));
	return build;
}

static struct build build_of_kernel(const char *root)
{
	char *release = file_text("%s/" SYSCTL("osrelease"), root);
	char *version = file_text("%s/" SYSCTL("version"), root);
	struct build build = build_from(release ?: "", version ?: "");

	free(release);
	free(version);
	return build;
}

static bool find_vermagic(const struct elf *elf, struct build *build)
{
	const struct elf_section *section = elf_section_named(elf, ".modinfo");
	char *info = section && section->bytes <= MAX_MODINFO_BYTES ?
			     elf_read_section(elf, section) :
			     NULL;
	bool found = false;

	for (u64 at = 0; info && !found && at < section->bytes; at += strlen(info + at) + 1) {
		found = text_starts_with(info + at, "vermagic=");
		if (found)
			*build = build_from(info + at + strlen("vermagic="), info + at);
	}
	free(info);
	return found;
}

static bool build_of_module(const char *path, struct build *build)
{
	int fd = file_open_regular(path);
	bool found = false;
	struct elf elf;

	if (fd < 0)
		return false;
	if (elf_open(&elf, fd)) {
		found = find_vermagic(&elf, build);
		elf_close(&elf);
	}
	close(fd);
	return found;
}

/* Of a compressed module, only the folder that it was installed in tells. */
static bool guess_build(const char *path, const struct build *kernel, struct build *build)
{
	const char *folder = strstr(path, "/lib/modules/");

	if (!fnmatch("*.ko", path, 0))
		return build_of_module(path, build);
	*build = *kernel;
	folder = folder ? folder + strlen("/lib/modules/") : "";
	if (strchr(folder, '/')) {
		memset(build->release, 0, sizeof(build->release));
		memcpy(build->release, folder,
		       MIN(strcspn(folder, "/"), sizeof(build->release) - 1));
	}
	return true;
}

static bool builds_agree(const struct build *a, const struct build *b)
{
	return !strcmp(a->release, b->release) && a->smp == b->smp && a->preempt == b->preempt;
}

static void find_files(const char *root, string_vec *paths)
{
	static const char *const folders[] = { "", "*/", "*/*/", "*/*/*/", "*/*/*/*/" };
	static const char *const names[] = { "fieldprof.ko", "fieldprof.ko.[gxz]*" };

	if (!access("fieldprof.ko", F_OK))
		vec_push(paths, mem_strdup("./fieldprof.ko"));
	array_for_each(folder, folders) {
		array_for_each(name, names) {
			char *pattern = mem_printf("%s/lib/modules/%s%s", root, *folder, *name);
			glob_t found = {};

			glob(pattern, 0, NULL, &found);
			for (size_t i = 0; i < found.gl_pathc; i++)
				vec_push(paths, mem_strdup(found.gl_pathv[i]));
			globfree(&found);
			free(pattern);
		}
	}
}

static void explain_misfit(const char *path, const struct build *kernel, finding_vec *findings)
{
	struct build build;

	if (guess_build(path, kernel, &build))
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "%s was built for another kernel: %s%s%s, and this is %s%s%s", path,
			    build.release, build.smp ? " SMP" : "", build.preempt ? " preempt" : "",
			    kernel->release, kernel->smp ? " SMP" : "",
			    kernel->preempt ? " preempt" : "");
	else
		finding_add(findings, SEVERITY_FAULT, CHECK, "%s cannot be read as a kernel module",
			    path);
	finding_fix(findings, "Build it again " REBUILD ".");
}

static void explain_unloaded(const char *root, const char *path, finding_vec *findings)
{
	finding_add(findings, SEVERITY_WARNING, CHECK,
		    "it is not loaded, so samples come through perf_event_open, at a higher cost");
	if (path)
		finding_fix(findings, "Run 'insmod %s'; if that fails, dmesg says why.", path);
	else
		finding_fix(findings,
			    "There is no fieldprof.ko here or in /lib/modules: build it " REBUILD
			    ".");
	if (proc_value_number(root, SYSCTL("modules_disabled"), 0))
		finding_fix(findings, "It must be loaded before kernel.modules_disabled is set.");
	if (proc_value_has(root, "sys/module/module/parameters/sig_enforce", "Y"))
		finding_fix(findings, "This kernel takes it only if it is signed with its key.");
}

static void look_for_module(const char *root, finding_vec *findings)
{
	struct build kernel = build_of_kernel(root), build;
	const char *fitting = NULL;
	string_vec paths = {};

	find_files(root, &paths);
	vec_for_each(path, &paths)
		if (!fitting && guess_build(*path, &kernel, &build) &&
		    (!*kernel.release || builds_agree(&build, &kernel)))
			fitting = *path;
	if (paths.len && !fitting)
		explain_misfit(paths.at[0], &kernel, findings);
	else
		explain_unloaded(root, fitting, findings);
	string_vec_free(&paths);
}

void check_module(const struct evidence *evidence, finding_vec *findings)
{
	const struct error *err = &evidence->module;
	const char *root = evidence->machine->root;

	if (!err->code && proc_value_has(root, "sys/module/fieldprof/taint", "F")) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "it was loaded by force, and may have been built for another kernel");
		finding_fix(findings, "Unload it, and build it again " REBUILD ".");
	} else if (!err->code) {
		finding_add(findings, SEVERITY_OK, CHECK, "it is loaded, and answers");
	} else if (err->code != -ENOENT) {
		finding_add(findings, err->code == -EPERM ? SEVERITY_WARNING : SEVERITY_FAULT,
			    CHECK, "%s", err->cause);
		finding_fix(findings, "%s",
			    *err->next_step ? err->next_step : "Use --source perf.");
	} else if (evidence->lacks[KERNEL_NET] || evidence->lacks[KERNEL_PERF_EVENTS]) {
		finding_add(findings, SEVERITY_SKIPPED, CHECK, "this kernel cannot run the module");
	} else if (proc_value_exists(root, "sys/module/fieldprof")) {
		finding_add(findings, SEVERITY_WARNING, CHECK,
			    "it is loaded, but cannot be reached");
		finding_fix(findings, "Run fieldprof in the initial network namespace.");
	} else if (proc_value_exists(root, "proc/version") &&
		   !proc_value_exists(root, "proc/modules")) {
		finding_add(findings, SEVERITY_WARNING, CHECK,
			    "the kernel lacks CONFIG_MODULES, so samples come through "
			    "perf_event_open, at a higher cost");
		finding_fix(findings,
			    "Build it with CONFIG_MODULES=y, or with CONFIG_FIELDPROF=y.");
	} else {
		look_for_module(root, findings);
	}
	if (!err->code)
		check_internals(evidence, findings);
}
