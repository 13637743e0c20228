// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "collect/rise_detector.h"

#define MIN_STEP_SECONDS 0.75f
/* Nothing is reported until the board has been calm for so long, or at the latest until then. */
#define CALM_STEPS 20
#define MAX_SETTLING_STEPS 120
#define BOOT_NS (180 * NS_PER_S)
#define EPISODE_GAP_STEPS 15
/* A lasting rise has become normal long before, so this is work that keeps coming back. */
#define MAX_EPISODE_STEPS 600
/* For so long after a report, other rises may be parts of the same job or incident. */
#define JOB_STEPS 300
#define HOUR_S 3600
#define DAY_S (24 * HOUR_S)
#define HABIT_LEEWAY 1.5f
#define HOURLY_FADE 0.999f
#define CPU_STRAINS ((1 << STRAIN_LOAD) | (1 << STRAIN_RUN_QUEUE) | (1 << STRAIN_CPU_STALL))

/* In CPUs: enough to be followed, to take the blame, and to look like a runaway thread. */
#define NOTABLE_CPUS 0.05f
#define BLAME_CPUS 0.15f
#define RUNAWAY_CPUS 0.45f

enum {
	NOBODY,
	CRON,
	FIRST_NAMED
};

/* A rise is far if it is more than both of these. */
static const struct {
	float least;
	float of_normal;
} far_rises[NR_STRAINS] = {
	[STRAIN_LOAD] = { 0.6f, 0.25f },	 [STRAIN_RUN_QUEUE] = { 0.75f, 2 },
	[STRAIN_CPU_STALL] = { 0.4f, 0.5f },	 [STRAIN_IO_STALL] = { 0.5f, 0.5f },
	[STRAIN_MEMORY_STALL] = { 0.25f, 0.5f },
};

static float far_rise(enum strain strain, float base, u32 nr_cpus)
{
	float far = MAX(far_rises[strain].least, far_rises[strain].of_normal * base);
	/* A busy board has no room for more, but running out of room is news. */
	float most_of_room = MAX(0.6f * ((float)nr_cpus - base), 0.25f);

	return strain == STRAIN_LOAD ? MIN(far, most_of_room) : far;
}

static struct track *track_of(struct rise_detector *detector, u32 process)
{
	return &detector->tracks[NR_STRAINS + process];
}

static float excess_of(const struct track *track)
{
	return track->level - track->normal;
}

/* What would be lost with a process's entry. */
static float worth(struct rise_detector *detector, u32 process)
{
	const struct track *track = track_of(detector, process);
	float sum = track->sum + track->steps[0] + track->normal +
		    (float)detector->episodes[process].steps_left;

	array_for_each(row, detector->habits.processes[process].of)
		array_for_each(habit, *row)
			sum += habit->known + habit->reported;
	return sum;
}

static u32 make_room(struct rise_detector *detector, const char *name)
{
	struct habits *all = detector->habits.processes;
	u32 least = FIRST_NAMED;

	for (u32 i = FIRST_NAMED; i < RISE_PROCESSES; i++)
		if (worth(detector, i) < worth(detector, least))
			least = i;
	all[least] = (struct habits){};
	snprintf(all[least].name, sizeof(all->name), "%s", name);
	*track_of(detector, least) = (struct track){};
	detector->episodes[least] = (struct episode){};
	detector->had_episode[least] = false;
	return least;
}

static void add_process(struct rise_detector *detector, const struct process_load *load,
			float seconds)
{
	u32 i = load->by_cron ? CRON : FIRST_NAMED;

	while (!load->by_cron && i < RISE_PROCESSES &&
	       strncmp(detector->habits.processes[i].name, load->name, PROCESS_NAME_BYTES - 1) != 0)
		i++;
	if (i == RISE_PROCESSES && load->cpus >= NOTABLE_CPUS)
		i = make_room(detector, load->name);
	if (i < RISE_PROCESSES)
		track_of(detector, i)->sum += load->cpus * seconds;
}

static bool is_settling(const struct rise_detector *detector)
{
	return detector->calm_steps < CALM_STEPS && detector->steps < MAX_SETTLING_STEPS;
}

/* The normal level falls faster than it rises, so that an incident does not hide the next. */
static void close_step(const struct rise_detector *detector, struct track *track)
{
	static const u8 lag_steps[2][2] = { { 20, 120 }, { 3, 10 } };
	float excess = excess_of(track);

	track->normal += excess / (float)lag_steps[is_settling(detector)][excess > 0];
	track->level = track->sum / detector->open_seconds;
	memmove(track->steps + 1, track->steps, sizeof(track->steps) - sizeof(float));
	track->steps[0] = track->level;
	track->sum = 0;
	array_for_each(step, track->steps)
		track->level = MIN(track->level, *step);
	if (detector->steps <= RISE_STEPS)
		track->normal = track->level;
}

/* A clock that nobody sets goes back at each boot. */
static u32 seconds_since_report(const struct rise_detector *detector, u32 process)
{
	u32 gap_s = detector->episodes[process].began_s -
		    detector->habits.processes[process].reported_s;

	return MIN(gap_s, -gap_s);
}

static bool is_near_multiple(u32 gap_s, u32 period_s, u32 slack_s)
{
	return gap_s > slack_s && (gap_s + slack_s) % period_s <= 2 * slack_s;
}

/* The largest rise that is no news from this process at this time. */
static float allowance(const struct rise_detector *detector, u32 process, enum strain strain)
{
	const struct habits *habits = &detector->habits.processes[process];
	const struct habit *usual = &habits->of[0][strain];
	const struct habit *own = &habits->of[detector->episodes[process].of_boot][strain];
	u32 gap_s = seconds_since_report(detector, process);
	bool on_schedule = is_near_multiple(gap_s, HOUR_S, 60) ||
			   is_near_multiple(gap_s, DAY_S, HOUR_S / 2);

	return HABIT_LEEWAY * MAX(MAX(usual->known, own->known), on_schedule ? usual->reported : 0);
}

static bool looks_like_runaway(struct rise_detector *detector, u32 process)
{
	float excess = excess_of(track_of(detector, process));

	return process >= FIRST_NAMED && excess > RUNAWAY_CPUS &&
	       !detector->episodes[process].silenced &&
	       excess > allowance(detector, process, STRAIN_LOAD);
}

/* A process that looks like a runaway, or else cron if that is at work, or else what rose most. */
static u32 find_culprit(struct rise_detector *detector)
{
	bool found_runaway = false;
	float most = BLAME_CPUS;
	u32 culprit = NOBODY;

	for (u32 i = FIRST_NAMED; i < RISE_PROCESSES; i++) {
		bool is_runaway = looks_like_runaway(detector, i);
		float excess = excess_of(track_of(detector, i));

		if (is_runaway == found_runaway ? excess > most : is_runaway) {
			culprit = i;
			most = excess;
			found_runaway = is_runaway;
		}
	}
	return !found_runaway && track_of(detector, CRON)->level > 0 ? CRON : culprit;
}

/* What was reported may have been an incident. It is a habit if it came soon again, or at boot. */
static void learn(struct rise_detector *detector, u32 process)
{
	struct habits *habits = &detector->habits.processes[process];
	struct episode *episode = &detector->episodes[process];
	bool keeps_coming = episode->steps_left, of_boot = episode->of_boot && !keeps_coming;
	bool is_frequent = of_boot || seconds_since_report(detector, process) < HOUR_S;

	for (int strain = 0; strain < NR_STRAINS; strain++) {
		struct habit *habit = &habits->of[of_boot][strain];
		float peak = episode->peaks[strain];

		detector->has_learned |= peak > 1.1f * habit->known;
		if (episode->reported && !keeps_coming) {
			peak = is_frequent ? MIN(peak, habit->reported) : 0;
			habit->reported = episode->peaks[strain];
			habits->reported_s = episode->began_s;
		}
		habit->known = MAX(habit->known, peak);
	}
	*episode = (struct episode){};
}

static void advance_episode(struct rise_detector *detector, u32 process,
			    const struct board_reading *reading)
{
	struct episode *episode = &detector->episodes[process];

	if (episode->steps_left && (!--episode->steps_left || ++episode->steps > MAX_EPISODE_STEPS))
		learn(detector, process);
	if (episode->steps_left)
		return;
	episode->began_s = reading->date_s;
	episode->of_boot = reading->end_ns < BOOT_NS && !detector->had_episode[process];
}

/* Returns whether the strain has just risen far, beyond the culprit's habit. */
static bool judge(struct rise_detector *detector, enum strain strain, u32 culprit, bool is_runaway,
		  u32 nr_cpus)
{
	const struct track *track = &detector->tracks[strain];
	struct episode *episode = &detector->episodes[culprit];
	float excess = excess_of(track), far = far_rise(strain, track->normal, nr_cpus);
	float *judged = &detector->judged[strain], base;
	bool is_habit = culprit == CRON || excess <= allowance(detector, culprit, strain);

	/* Lesser rises teach too, so that a noisy process earns its allowance unreported. */
	if (excess > far / 2) {
		episode->peaks[strain] = MAX(episode->peaks[strain], excess);
		episode->steps_left = EPISODE_GAP_STEPS;
	}
	if (is_settling(detector) && (excess < -far || (excess > far && !is_habit)))
		detector->calm_steps = 0;

	*judged = MIN(*judged, track->level);
	base = is_runaway ? track->normal : MAX(track->normal, *judged);
	if (track->level - base <= far_rise(strain, base, nr_cpus))
		return false;
	*judged = track->level;
	detector->had_episode[culprit] = true;
	return !is_habit && !(episode->silenced & 1 << strain);
}

static bool find_rise(struct rise_detector *detector, u32 nr_cpus, struct rise *rise)
{
	u32 culprit = find_culprit(detector), risen = 0;
	struct episode *episode = &detector->episodes[culprit];
	bool is_runaway = looks_like_runaway(detector, culprit) && !detector->job_steps_left;

	for (int strain = 0; strain < NR_STRAINS; strain++) {
		const struct track *track = &detector->tracks[strain];

		if (!judge(detector, strain, culprit, is_runaway, nr_cpus) || risen & 1 << strain)
			continue;
		risen |= 1 << strain & CPU_STRAINS ? CPU_STRAINS : 1 << strain;
		*rise = (struct rise){ strain, track->level, track->normal,
				       detector->habits.processes[culprit].name };
	}
	episode->silenced |= risen;
	if (is_settling(detector))
		return false;
	if (risen)
		detector->job_steps_left = JOB_STEPS;
	episode->reported |= detector->job_steps_left && episode->steps_left == EPISODE_GAP_STEPS;
	return risen;
}

bool rise_detector_add(struct rise_detector *detector, const struct board_reading *reading,
		       struct rise *rise)
{
	for (int strain = 0; strain < NR_STRAINS; strain++)
		detector->tracks[strain].sum += reading->strains[strain] * reading->seconds;
	vec_for_each(load, &reading->processes)
		add_process(detector, load, reading->seconds);
	detector->open_seconds += reading->seconds;
	if (detector->open_seconds < MIN_STEP_SECONDS)
		return false;

	detector->steps++;
	detector->calm_steps++;
	detector->job_steps_left -= !!detector->job_steps_left;
	array_for_each(track, detector->tracks)
		close_step(detector, track);
	detector->open_seconds = 0;
	for (u32 i = 0; i < RISE_PROCESSES; i++)
		advance_episode(detector, i, reading);
	return find_rise(detector, reading->nr_cpus, rise);
}

void rise_detector_age(struct rise_detector *detector)
{
	array_for_each(process, detector->habits.processes) {
		array_for_each(row, process->of) {
			array_for_each(habit, *row) {
				habit->known *= HOURLY_FADE;
				habit->reported *= HOURLY_FADE;
			}
		}
	}
}
