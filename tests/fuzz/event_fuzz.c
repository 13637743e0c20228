// SPDX-License-Identifier: GPL-2.0
/* Lists of events, on a board with two kinds of core and a DDR controller, and as imported. */
#include "event/event.h"
#include "fuzz.h"

#define DEVICES "sys/bus/event_source/devices/"

static const char *const board_files[][2] = {
	{ "proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd03\n\n"
			  "processor\t: 1\nCPU implementer\t: 0x41\nCPU part\t: 0xd08\n\n" },
	{ "sys/devices/system/cpu/possible", "0-1" },
	{ DEVICES "armv8_cortex_a53/type", "8" },
	{ DEVICES "armv8_cortex_a53/cpus", "0" },
	{ DEVICES "armv8_cortex_a53/format/event", "config:0-15" },
	{ DEVICES "armv8_cortex_a53/format/long", "config1:0" },
	{ DEVICES "armv8_cortex_a72/type", "9" },
	{ DEVICES "armv8_cortex_a72/cpus", "1" },
	{ DEVICES "imx8_ddr0/type", "10" },
	{ DEVICES "imx8_ddr0/cpumask", "0" },
	{ DEVICES "imx8_ddr0/identifier", "i.MX8MM" },
	{ DEVICES "imx8_ddr0/format/event", "config:0-7" },
	{ DEVICES "imx8_ddr0/format/axi_id", "config1:0-7,16-23" },
	{ DEVICES "imx8_ddr0/events/read", "event=0x35" },
	{ DEVICES "imx8_ddr0/events/read.scale", "4" },
	{ DEVICES "imx8_ddr0/events/axid-read", "event=0x41,axi_id=?" },
};

/* These search the whole catalogue, which is slow, so each is left to inputs of some lengths. */
enum errand {
	EXPLAIN,
	DESCRIBE_BARE,
	DESCRIBE_ON_CORE,
	ERRANDS = 16
};

static struct catalog catalog;
static struct machine machine;

static void set_up(void)
{
	if (machine.catalog)
		return;
	array_for_each(file, board_files)
		fuzz_put((*file)[0], (*file)[1]);
	catalog_init(&catalog);
	machine_init(&machine, fuzz_folder(), &catalog);
	fuzz_check(machine.clusters.len == 2 && machine.other_pmus.len == 1);
}

void fuzz_one(const u8 *data, size_t len)
{
	enum errand errand = len % ERRANDS;
	char *list = fuzz_text(data, len);
	struct warnings warnings = {};
	struct error err = {};
	event_vec events = {};

	set_up();
	if (!event_parse(&machine, list, &events, errand == EXPLAIN ? &warnings : NULL, &err))
		fuzz_check(events.len);
	else if (errand == EXPLAIN)
		fuzz_check(err.code < 0 && *err.cause);
	vec_for_each(event, &events)
		fuzz_check(*event->meaning && cpuset_count(&event->cpus) &&
			   event_leader(&events, event) <= event);

	if (errand == DESCRIBE_BARE)
		event_describe(&catalog, list, "", "", &events);
	else if (errand == DESCRIBE_ON_CORE)
		event_describe(&catalog, list, "cpu", "e500v2", &events);
	event_vec_free(&events);
	warnings_free(&warnings);
	free(list);
}

void fuzz_make_seeds(void)
{
	static const char *const lists[] = {
		"cycles,instructions:u,cpu-clock:k",
		"{cycles,branch-misses,page-faults}:Su,r0c,r0x11:45000",
		"CPU_CLK:45000:0:1:0",
		"L1-dcache-load-misses,LLC-stores,dTLB-prefetch-misses",
		"L1D_CACHE_REFILL,cortex-a72/br_mis_pred/",
		"cpu/event=0x11,long,name=mine,period=1000/k",
		"armv8_cortex_a5*/config=3,config1=1,config2=7/",
		"imx8_ddr/axid-read,axi_id=0x1234/,read,imx8_ddr0/event=1/",
		"imx8mm_ddr.read_cycles",
	};

	array_for_each(list, lists)
		fuzz_seed_text(*list);
}
