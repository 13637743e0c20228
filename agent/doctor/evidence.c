// SPDX-License-Identifier: GPL-2.0
#include <linux/netlink.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/units.h"
#include "doctor/evidence.h"
#include "doctor/proc_value.h"
#include "source/cpus.h"
#include "source/event_probe.h"
#include "source/kmod_box.h"
#include "source/perf_set.h"

/* Without high-resolution timers it is a tick: 1 ms at least. */
#define MAX_FINE_RESOLUTION_NS 1000

/* Takes what a call for a new descriptor has just returned. Returns 0 or an errno. */
static int outcome(int fd)
{
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* A call that is refused for another reason is there. */
static bool is_missing(int fd)
{
	int number = outcome(fd);

	return number == ENOSYS || number == EAFNOSUPPORT || number == EPROTONOSUPPORT;
}

static int open_dummy(int tid, int cpu, bool with_kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = !with_kernel,
		.exclude_hv = !with_kernel,
	};

	return perf_open(&attr, tid, cpu, -1);
}

static void ask_for_options(struct evidence *evidence)
{
	struct timespec resolution = {};
	bool *lacks = evidence->lacks;
	sigset_t none;

	sigemptyset(&none);
	clock_getres(CLOCK_MONOTONIC, &resolution);
	lacks[KERNEL_PERF_EVENTS] = is_missing(open_dummy(0, -1, false));
	lacks[KERNEL_EPOLL] = is_missing(epoll_create1(EPOLL_CLOEXEC));
	lacks[KERNEL_SIGNALFD] = is_missing(signalfd(-1, &none, SFD_CLOEXEC));
	lacks[KERNEL_UNIX] = is_missing(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	lacks[KERNEL_NET] =
		is_missing(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
	lacks[KERNEL_HIGH_RES_TIMERS] = resolution.tv_nsec > MAX_FINE_RESOLUTION_NS;
	lacks[KERNEL_FILE_LOCKING] = flock(-1, LOCK_SH) && errno == ENOSYS;
}

static enum reach ask_for_reach(const struct machine *machine)
{
	struct cpuset online = cpus_online(machine);

	if (outcome(open_dummy(0, -1, false)))
		return REACH_NOTHING;
	if (outcome(open_dummy(0, -1, true)))
		return REACH_USER;
	return outcome(open_dummy(-1, cpuset_next(&online, 0), true)) ? REACH_KERNEL : REACH_CPUS;
}

/* A file for a whole architecture gives only the usual number. */
static int counters_of(const struct machine *machine, const struct event *cycles)
{
	const struct catalog *catalog = machine->catalog;
	const struct core *core = catalog_core(catalog, cycles->core);

	if (!catalog_fact(catalog, core, "Cpuid"))
		return 0;
	return (int)MIN(json_integer_value(catalog_fact(catalog, core, "Counters")) +
				json_is_true(catalog_fact(catalog, core, "CycleCounter")),
			FIELDPROF_MAX_EVENTS);
}

/* Cycles fill a counter of their own, and on ARMv7 no other; so instructions fill the rest. */
static void measure_crowd(struct evidence *evidence, const struct source_ops *source,
			  const struct event *cycles, const event_vec *instructions, int cpu)
{
	struct crowd crowd = { cpu, counters_of(evidence->machine, cycles), 0 };
	const struct event *filler = trial_event_on(instructions, cpu) ?: cycles;
	struct crowd *worst = &evidence->crowd;
	event_vec events = {};
	struct error err;

	if (crowd.counters <= 0)
		return;
	for (int i = 0; i < crowd.counters; i++)
		vec_push(&events, i < crowd.counters - 1 ? *filler : *cycles);
	crowd.free = trial_free_counters(evidence->machine, source, &events, cpu, &err);
	/* While cycles wait in vain for theirs, the kernel holds back the events behind them. */
	if (crowd.free >= 0 && crowd.free < crowd.counters && --events.len)
		crowd.free = MAX(crowd.free, trial_free_counters(evidence->machine, source, &events,
								 cpu, &err));
	if (crowd.free >= 0 &&
	    (!worst->counters || crowd.counters - crowd.free > worst->counters - worst->free))
		*worst = crowd;
	vec_free(&events);
}

static void try_events(struct evidence *evidence, event_vec *cycles, const event_vec *instructions)
{
	struct trial_request request = {
		.machine = evidence->machine,
		.source = evidence->module.code ? &perf_source : &kmod_source,
		.events = cycles,
		.cpus = evidence->machine->cpus,
		.whole_cpus = evidence->reach == REACH_CPUS,
		.kind = TRIAL_THOROUGH,
	};
	struct cpuset allowed = cpus_allowed();
	struct trial counting;
	struct error err;

	vec_for_each(event, cycles)
		for_each_cpu(cpu, &event->cpus)
			if (cpuset_has(&allowed, cpu))
				measure_crowd(evidence, request.source, event, instructions, cpu);

	probe_spare_cycle_counter(request.source, evidence->machine, cycles);
	if (trial_run(&request, &evidence->cycles, &err))
		evidence->refusal = err;

	request.kind = TRIAL_COUNTING;
	if (evidence->refusal.code) {
		evidence->counts_anyway = !trial_run(&request, &counting, &err);
		return;
	}
	request.events = instructions;
	request.cpus = evidence->cycles.cpus[SYMPTOM_NONE];
	cpus_join(&request.cpus, &evidence->cycles.cpus[SYMPTOM_SHORT]);
	trial_run(&request, &evidence->instructions, &err);
}

/* One CPU will do, since all run the same perf core. */
static void try_internals(struct evidence *evidence, const event_vec *cycles)
{
	struct home home = cpus_leave();
	struct internals_request request = {
		.source = &kmod_source,
		.cpu = home.cpu,
		.has_fine_timers = !evidence->lacks[KERNEL_HIGH_RES_TIMERS],
		.max_rate = proc_value_number(evidence->machine->root,
					      SYSCTL("perf_event_max_sample_rate"), 0),
	};

	if (!cpus_visit(home.cpu))
		return;
	if (cpuset_has(&evidence->cycles.cpus[SYMPTOM_NONE], home.cpu))
		request.cycles = trial_event_on(cycles, home.cpu);
	internals_try(&request, evidence->internals);
	cpus_return(evidence->machine, &home);
}

static void try_pmu(struct evidence *evidence)
{
	bool user_only = evidence->reach == REACH_USER;
	event_vec cycles = {}, instructions = {};
	struct warnings ignored = {};
	struct error err;

	event_parse(evidence->machine, user_only ? "instructions:u" : "instructions", &instructions,
		    NULL, &err);
	if (event_parse(evidence->machine, user_only ? "cycles:u" : "cycles", &cycles, &ignored,
			&err))
		evidence->refusal = err;
	else
		try_events(evidence, &cycles, &instructions);
	if (!evidence->module.code)
		try_internals(evidence, &cycles);
	event_vec_free(&cycles);
	event_vec_free(&instructions);
	warnings_free(&ignored);
}

static void ignore_samples(void *context, int cpu, const void *records, size_t len)
{
}

/* The module takes no capture without an event. */
static void try_switches(struct evidence *evidence)
{
	struct event dummy = { .name = (char *)"dummy",
			       .pmu = "software",
			       .type = PERF_TYPE_SOFTWARE,
			       .config[0] = PERF_COUNT_SW_DUMMY,
			       .exclude_kernel = true,
			       .cpus = evidence->machine->cpus };
	const struct source_ops *ops = evidence->module.code ? &perf_source : &kmod_source;
	struct waits_evidence *waits = &evidence->waits;
	u32 tid = getpid();
	struct source_config config = {
		.events = &(event_vec){ &dummy, 1, 1 },
		.scope = &(struct scope){ .cpus = dummy.cpus, .tids = { &tid, 1, 1 } },
		.epoll_fd = -1,
		.take_samples = ignore_samples,
		.switches = SWITCHES_TIMED,
		.all_cpus = &dummy.cpus,
	};
	total_vec totals = {};
	struct error err;
	struct source *source = ops->open(&config, &err);
	u64 time_ns;

	if (!source || ops->flush(source, &totals, &time_ns, &err))
		waits->refusal = err;
	if (!source)
		return;
	waits->tells_delays = source->tells_delays;
	waits->tells_wakers = source->tells_wakers;
	ops->close(source);
	vec_free(&totals);
}

static void ask_for_box(struct evidence *evidence)
{
	struct error err;
	struct kmod_box *box = kmod_box_open(&err);

	if (!box) {
		evidence->box_refusal = err;
		return;
	}
	evidence->box = box->info;
	kmod_box_close(box);
}

void evidence_gather(struct evidence *evidence, const struct machine *machine)
{
	struct error err;

	*evidence = (struct evidence){ .machine = machine, .reach = ask_for_reach(machine) };
	ask_for_options(evidence);
	if (kmod_check(&err))
		evidence->module = err;
	else
		ask_for_box(evidence);
	evidence->captures = proc_value_number(machine->root, "sys/module/fieldprof/refcnt", 0);
	if (!evidence->reach)
		return;
	try_pmu(evidence);
	try_switches(evidence);
}
