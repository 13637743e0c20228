// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/measure_options.h"
#include "measure/command.h"

static int parse_ids(const char *option, const char *list, u32_vec *ids, struct error *err)
{
	string_vec words = {};
	u64 id;
	int ret;

	/* Spaces are what pidof puts between them. */
	text_split(list, ", \n", &words);
	ret = words.len ? 0 : error_set(err, -EINVAL, "%s needs an ID", option);
	for (size_t i = 0; !ret && i < words.len; i++) {
		ret = parse_positive(option, words.at[i], INT_MAX, &id, err);
		if (!ret)
			vec_push(ids, id);
	}
	string_vec_free(&words);
	return ret;
}

static int parse_source(const char *name, const struct source_ops **source, struct error *err)
{
	*source = plan_source_named(name);
	if (*source)
		return 0;
	return error_set(err, -EINVAL, "--source takes kmod or perf, not '%s'", name);
}

int measure_option(struct measure *measure, int option, const char *argument, struct error *err)
{
	struct target *target = &measure->target;
	struct plan *plan = &measure->plan;
	u64 hz = PLAN_MAX_HZ;

	switch (option) {
	case 'F':
		if (strcasecmp(argument, "max") != 0 &&
		    parse_positive("-F", argument, PLAN_MAX_HZ, &hz, err))
			return err->code;
		plan->hz = hz;
		return 0;
	case 'c':
		return parse_positive("-c", argument, FIELDPROF_MAX_PERIOD, &plan->period, err);
	case 'g':
		plan->stacks = true;
		return 0;
	case OPTION_OFF_CPU:
		plan->off_cpu = plan->stacks = true;
		return 0;
	case 'e':
		vec_push(&measure->event_lists, argument);
		return 0;
	case 'M':
		vec_push(&measure->metric_lists, argument);
		return 0;
	case OPTION_CATALOG:
		vec_push(&measure->catalog_paths, argument);
		return 0;
	case OPTION_SOURCE:
		return parse_source(argument, &measure->plan.source, err);
	case 'a':
		target->whole_cpus = true;
		return 0;
	case 'C':
		target->whole_cpus = target->some_cpus = true;
		if (cpuset_parse(&target->cpus, argument) && cpuset_count(&target->cpus))
			return 0;
		return error_set(err, -EINVAL, "-C takes CPUs as in 0,2-3, not '%s'", argument);
	case 'p':
		return parse_ids("-p", argument, &target->pids, err);
	case 't':
		return parse_ids("-t", argument, &target->tids, err);
	default:
		if (parse_duration(argument, &target->duration_ns) && target->duration_ns)
			return 0;
		error_describe(err, -EINVAL,
			       "--duration takes a time such as 10s or 500ms, not '%s'", argument);
		return error_advise(err, "%s", duration_advice(argument));
	}
}

bool measure_is_of_cpus(const struct measure *measure)
{
	const struct target *target = &measure->target;

	return target->whole_cpus || (!target->command && !target->pids.len && !target->tids.len);
}

void measure_prepare_metrics(struct measure *measure)
{
	bool user_only = !plan_may_count_kernel(&measure->plan);

	if (user_only)
		warn(&measure->notes,
		     "no permission to count in the kernel; counting user code only");
	metric_plan_init(&measure->metrics, &measure->machine, user_only ? ":u" : "",
			 measure_is_of_cpus(measure));
}

int measure_take_command(struct measure *measure, char **operands, struct error *err)
{
	struct target *target = &measure->target;

	if (target->whole_cpus + !!target->pids.len + !!target->tids.len > 1)
		return error_set(err, -EINVAL,
				 "choose one target: CPUs (-a or -C), processes (-p) or "
				 "threads (-t)");
	target->command = *operands ? operands : NULL;
	return 0;
}

int measure_resolve(struct measure *measure, char **operands, struct error *err)
{
	const struct target *target = &measure->target;
	int ret = 0;

	if (measure_take_command(measure, operands, err) ||
	    load_catalog(&measure->catalog, &measure->catalog_paths, &measure->notes, err))
		return err->code;
	machine_init(&measure->machine, "", &measure->catalog);
	if (measure_is_of_cpus(measure) && !measure->keeps_cpus_apart)
		machine_find_part(&measure->machine, target->some_cpus ? &target->cpus : NULL);
	vec_for_each(list, &measure->event_lists)
		ret = ret   ?:
			      event_parse(&measure->machine, *list, &measure->plan.events,
					  &measure->notes, err);
	if (!ret && measure->metric_lists.len)
		measure_prepare_metrics(measure);
	vec_for_each(list, &measure->metric_lists)
		ret = ret ?: metric_plan_add(&measure->metrics, *list, &measure->notes, err);
	return ret;
}

int measure_resolve_sampling(struct measure *measure, char **operands, struct error *err)
{
	struct plan *plan = &measure->plan;

	if (plan->hz && plan->period)
		return error_set(err, -EINVAL,
				 "give either a rate (-F) or a period (-c), not both");
	plan->hz = plan->hz ?: PLAN_DEFAULT_HZ;
	if (measure_resolve(measure, operands, err))
		return err->code;
	metric_plan_add_events(&measure->metrics, &plan->events, false);
	return 0;
}

int measure_refuse(const struct cmd *cmd, const struct error *err)
{
	return err->code == -ENODEV ? fail(err) : fail_usage(cmd, err);
}

int measure_fail(const struct error *err, int command_status)
{
	int status = fail(err);

	return command_status == EXIT_NOT_FOUND || command_status == EXIT_CANNOT_RUN ?
		       command_status :
		       status;
}

void measure_free(struct measure *measure)
{
	event_vec_free(&measure->plan.events);
	metric_plan_free(&measure->metrics);
	machine_free(&measure->machine);
	catalog_free(&measure->catalog);
	warnings_free(&measure->notes);
	vec_free(&measure->event_lists);
	vec_free(&measure->metric_lists);
	vec_free(&measure->catalog_paths);
	vec_free(&measure->target.pids);
	vec_free(&measure->target.tids);
}
