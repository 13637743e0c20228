// SPDX-License-Identifier: GPL-2.0
/* Whether somebody else holds the PMU's counters, and who that may be. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "doctor/checks.h"
#include "source/cpus.h"
#include "doctor/proc_value.h"

#define CHECK "counters"
#define PERF_LINK "anon_inode:[perf_event]"
#define MAX_USERS_SHOWN 5

static bool has_perf_event(const char *root, const char *pid)
{
	char *folder = mem_printf("%s/proc/%s/fd", root, pid);
	string_vec fds = {};
	bool found = false;

	file_list(folder, &fds);
	for (size_t i = 0; !found && i < fds.len; i++) {
		char *path = mem_printf("%s/%s", folder, fds.at[i]);
		char target[sizeof(PERF_LINK) + 1] = "";

		found = readlink(path, target, sizeof(target) - 1) > 0 &&
			!strcmp(target, PERF_LINK);
		free(path);
	}
	string_vec_free(&fds);
	free(folder);
	return found;
}

/* "perf (PID 7), top (PID 9)", or NULL. Nothing tells which of their events are the PMU's. */
static char *list_perf_users(const char *root)
{
	char *folder = mem_printf("%s/proc", root), *users = NULL;
	string_vec names = {};
	int count = 0;
	u64 pid;

	file_list(folder, &names);
	vec_for_each(name, &names) {
		char *comm;

		if (!parse_u64(*name, &pid) || !has_perf_event(root, *name) ||
		    ++count > MAX_USERS_SHOWN)
			continue;
		comm = file_text("%s/%s/comm", folder, *name);
		text_append(&users, "%s%s (PID %llu)", users ? ", " : "", comm ?: "?", pid);
		free(comm);
	}
	if (count > MAX_USERS_SHOWN)
		text_append(&users, " and %d more", count - MAX_USERS_SHOWN);
	string_vec_free(&names);
	free(folder);
	return users;
}

static void name_holders(const struct evidence *evidence, finding_vec *findings)
{
	const char *root = evidence->machine->root;
	char *users = list_perf_users(root);

	if (users)
		finding_fix(findings, "Stop what uses them; perf events are open in %s.", users);
	if (evidence->captures)
		finding_fix(
			findings,
			"Stop the other fieldprof that uses the module; a collector takes fewer "
			"counters with 'metrics = none'.");
	if (proc_value_number(root, SYSCTL("nmi_watchdog"), 0))
		finding_fix(findings,
			    "'sysctl kernel.nmi_watchdog=0' frees the watchdog's counter.");
	if (!vec_last(findings)->fix)
		finding_fix(findings,
			    "Look for another user's profiler, a driver such as oprofile, "
			    "or a hypervisor that keeps some.");
	free(users);
}

void check_counters(const struct evidence *evidence, finding_vec *findings)
{
	const struct cpuset *held = &evidence->cycles.cpus[SYMPTOM_HELD];
	const struct crowd *crowd = &evidence->crowd;

	if (evidence->refusal.code == -EBUSY) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "another profiler or driver has reserved the whole PMU");
	} else if (cpuset_count(held)) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "all counters on %s are in use, so cycles gets none", cpus_text(held));
	} else if (crowd->free < crowd->counters) {
		finding_add(findings, SEVERITY_WARNING, CHECK,
			    "%d of the %d counters on CPU %d are in use",
			    crowd->counters - crowd->free, crowd->counters, crowd->cpu);
	} else if (crowd->counters) {
		finding_add(findings, SEVERITY_OK, CHECK, "all %d are free", crowd->counters);
		return;
	} else {
		finding_add(findings, SEVERITY_SKIPPED, CHECK,
			    "the number of counters is not known");
		return;
	}
	name_holders(evidence, findings);
}
