// SPDX-License-Identifier: GPL-2.0
#include <asm/reg.h>
#include <asm/reg_fsl_emb.h>

#include "e500_events.h"

/* A raw config has the event's code in its lower half, and PMLCb in the upper. */
#define THRESHOLD_BITS (PMLCB_THRESHMUL_MASK | PMLCB_THRESHOLD_MASK)
#define FIRST_THRESHOLD_CODE 76
#define LAST_THRESHOLD_CODE 81
#define THRESHOLD_COUNTERS 2

enum family {
	E500,
	E6500,
	NR_FAMILIES
};

static const struct core {
	u16 version;
	u16 nr_codes;
	u8 nr_counters;
	u8 family;
} cores[] = {
	{ PVR_VER_E500V1, 128, 4, E500 }, { PVR_VER_E500V2, 128, 4, E500 },
	{ PVR_VER_E500MC, 256, 4, E500 }, { PVR_VER_E5500, 256, 4, E500 },
	{ PVR_VER_E6500, 512, 6, E6500 },
};

#define GENERIC(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE(cache, op, result)                                                             \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct alias {
	u32 type;
	u32 config;
	u8 codes[NR_FAMILIES]; /* 0 where there is none */
} aliases[] = {
	{ GENERIC(CPU_CYCLES), { 1, 1 } },
	{ GENERIC(INSTRUCTIONS), { 2, 2 } },
	{ GENERIC(CACHE_MISSES), { 41, 221 } },
	{ GENERIC(BRANCH_INSTRUCTIONS), { 12, 12 } },
	{ GENERIC(BRANCH_MISSES), { 15, 15 } },
	{ GENERIC(STALLED_CYCLES_FRONTEND), { 18, 0 } },
	{ GENERIC(STALLED_CYCLES_BACKEND), { 19, 0 } },
	{ CACHE(L1D, READ, ACCESS), { 27, 27 } },
	{ CACHE(L1D, READ, MISS), { 0, 222 } },
	{ CACHE(L1D, WRITE, ACCESS), { 28, 28 } },
	{ CACHE(L1D, WRITE, MISS), { 0, 223 } },
	{ CACHE(L1D, PREFETCH, ACCESS), { 29, 29 } },
	{ CACHE(L1I, READ, ACCESS), { 2, 2 } },
	{ CACHE(L1I, READ, MISS), { 60, 254 } },
	{ CACHE(L1I, PREFETCH, ACCESS), { 0, 37 } },
	{ CACHE(DTLB, READ, ACCESS), { 26, 26 } },
	{ CACHE(DTLB, READ, MISS), { 66, 66 } },
	{ CACHE(BPU, READ, ACCESS), { 12, 12 } },
	{ CACHE(BPU, READ, MISS), { 15, 15 } },
};

static const struct core *this_core(void)
{
	static const struct core unknown;
	unsigned int i, version = PVR_VER(mfspr(SPRN_PVR));

	for (i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].version == version)
			return &cores[i];
	return &unknown;
}

unsigned int e500_nr_counters(void)
{
	return this_core()->nr_counters;
}

static bool takes_threshold(const struct core *core, u32 code)
{
	return core->family == E500 && code >= FIRST_THRESHOLD_CODE && code <= LAST_THRESHOLD_CODE;
}

static bool raw_is_valid(const struct core *core, u64 config)
{
	u32 code = lower_32_bits(config);
	u32 allowed = takes_threshold(core, code) ? THRESHOLD_BITS : 0;

	return code < core->nr_codes && !(upper_32_bits(config) & ~allowed);
}

int e500_raw_config(u32 type, u64 config, u64 *raw)
{
	const struct core *core = this_core();
	unsigned int i;

	if (type == PERF_TYPE_RAW) {
		*raw = config;
		return raw_is_valid(core, config) ? 0 : -EINVAL;
	}
	for (i = 0; i < ARRAY_SIZE(aliases); i++) {
		*raw = aliases[i].codes[core->family];
		if (*raw && aliases[i].type == type && aliases[i].config == config)
			return 0;
	}
	return -EOPNOTSUPP;
}

struct e500_event e500_encode(const struct perf_event_attr *attr)
{
	const struct core *core = this_core();
	u32 code = lower_32_bits(attr->config);

	return (struct e500_event){
		.pmlca = PMLCA_CE | code << PMLCA_EVENT_SHIFT |
			 (attr->exclude_user ? PMLCA_FCU : 0) |
			 (attr->exclude_kernel ? PMLCA_FCS : 0),
		.pmlcb = upper_32_bits(attr->config),
		.nr_counters = takes_threshold(core, code) ? THRESHOLD_COUNTERS : core->nr_counters,
	};
}
