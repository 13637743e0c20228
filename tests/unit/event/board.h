/* SPDX-License-Identifier: GPL-2.0 */
/* event/board.h: the files of /proc and /sys of made-up boards, in the test's folder. */
#ifndef EVENT_BOARD_H
#define EVENT_BOARD_H

#include "event/event.h"
#include "support/files.h"
#include "support/test.h"

#define ARM_CPU(part) "CPU implementer\t: 0x41\nCPU part\t: 0x" part "\n\n"
#define POWERPC_CPU(pvr) "cpu\t\t: e500\nrevision\t: 2.2 (pvr " pvr " 0022)\n\n"
#define A15 ARM_CPU("c0f")
#define A53 ARM_CPU("d03")
#define A72 ARM_CPU("d08")
#define E500V2 POWERPC_CPU("8021")

struct board {
	struct catalog catalog;
	struct machine machine;
	struct warnings warnings;
};

static inline void put_cpus(const char *first, const char *second)
{
	put_text("sys/devices/system/cpu/possible", "0-1\n");
	put_text("proc/cpuinfo",
		 test_printf("processor\t: 0\n%sprocessor\t: 1\n%s", first, second));
}

static inline char *pmu_path(const char *pmu, const char *file)
{
	return test_printf("sys/bus/event_source/devices/%s/%s", pmu, file);
}

static inline void put_pmu(const char *name, const char *type, const char *cpus)
{
	put_text(pmu_path(name, "type"), type);
	if (cpus)
		put_text(pmu_path(name, "cpus"), cpus);
}

static inline void put_big_little(void)
{
	put_cpus(A53, A72);
	put_pmu("armv8_cortex_a53", "8\n", "0\n");
	put_pmu("armv8_cortex_a72", "9\n", "1\n");
}

static inline void put_ddr(const char *name, const char *type, const char *soc)
{
	put_pmu(name, type, NULL);
	put_text(pmu_path(name, "cpumask"), "1\n");
	put_text(pmu_path(name, "identifier"), soc);
	put_text(pmu_path(name, "format/event"), "config:0-7\n");
	put_text(pmu_path(name, "format/axi_id"), "config1:0-15\n");
	put_text(pmu_path(name, "format/axi_mask"), "config1:16-31\n");
	put_text(pmu_path(name, "events/read"), "event=0x35\n");
	put_text(pmu_path(name, "events/axid-read"), "event=0x41\n");
	put_text(pmu_path(name, "events/axid-write"), "event=0x42\n");
}

/* The folder "user", if there is one, is added to the catalogue. */
static inline void board_init(struct board *board)
{
	struct error err;

	*board = (struct board){};
	catalog_init(&board->catalog);
	if (catalog_add(&board->catalog, "user", &board->warnings, &err))
		assert_string_equal(err.cause, "user: cannot read: No such file or directory");
	machine_init(&board->machine, ".", &board->catalog);
}

static inline void board_free(struct board *board)
{
	machine_free(&board->machine);
	catalog_free(&board->catalog);
	warnings_free(&board->warnings);
}

static inline const char *join_lines(const string_vec *lines)
{
	const char *text = "";

	vec_for_each(line, lines)
		text = test_printf("%s%s\n", text, *line);
	return text;
}

/* What @show makes of each event of a list, then any warnings; or else the error. */
static inline const char *parse_as(const char *list, const char *(*show)(const struct event *))
{
	const char *text = "";
	event_vec events = {};
	struct board board;
	struct error err;

	board_init(&board);
	if (event_parse(&board.machine, list, &events, &board.warnings, &err)) {
		text = test_printf("%s. %s", err.cause, err.next_step);
	} else {
		vec_for_each(event, &events)
			text = test_printf("%s%s\n", text, show(event));
		text = test_printf("%s%s", text, join_lines(&board.warnings.texts));
	}
	event_vec_free(&events);
	board_free(&board);
	return text;
}

static inline const char *show_code(const struct event *event)
{
	return test_printf("%u:%llx", event->type, event->config[0]);
}

/* A line of "TYPE:CONFIG" for each event. */
static inline const char *codes(const char *list)
{
	return parse_as(list, show_code);
}

#endif
