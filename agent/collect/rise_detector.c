// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "collect/rise_detector.h"

#define MIN_STEP_SECONDS 0.75F
/* Nothing is reported until the board has been calm for so long, or at the latest until then. */
#define CALM_STEPS 20
#define MAX_SETTLING_STEPS 180
#define BOOT_NS (180 * NS_PER_S)
#define EPISODE_GAP_STEPS 15
/* After 5 s of rest, another process's rise is another incident. */
#define WAKE_GAP_STEPS (5 + RISE_STEPS)
/* A lasting rise has become normal long before, so this is work that keeps coming back. */
#define MAX_EPISODE_STEPS 600
/* On a noisy board, rises never cease. */
#define MAX_WAKE_STEPS 300
#define HOUR_S 3600
#define DAY_S (24 * HOUR_S)
#define HABIT_LEEWAY 1.5F
#define NOTABLE_GROWTH 1.1F
#define FREQUENT_S (35 * 60)
/* Each hour. They come to a half in five days, and in a month. */
#define KNOWN_FADE 0.994F
#define REPORTED_FADE 0.999F

/* In CPUs: enough to be followed, to take the blame, and to look like a runaway thread. */
#define NOTABLE_CPUS 0.05F
#define BLAME_CPUS 0.1F
#define RUNAWAY_CPUS 0.6F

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
	[STRAIN_LOAD] = { 0.6F, 0.25F },	 [STRAIN_RUN_QUEUE] = { 0.75F, 2 },
	[STRAIN_CPU_STALL] = { 0.4F, 0.5F },	 [STRAIN_IO_STALL] = { 0.5F, 0.5F },
	[STRAIN_MEMORY_STALL] = { 0.25F, 0.5F },
};

static float far_rise(enum strain strain, float base, u32 nr_cpus)
{
	float far = MAX(far_rises[strain].least, far_rises[strain].of_normal * base);
	/* A busy board has no room for more, but running out of room is news. */
	float most_of_room = MAX(0.6F * ((float)nr_cpus - base), 0.25F);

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

/* The median of its steps, which neither a blip nor a pause moves. */
static float recent_excess_of(const struct track *track)
{
	const float *steps = track->steps;

	return MIN(MAX(steps[0], steps[1]), MAX(MIN(steps[0], steps[1]), steps[2])) - track->normal;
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

static bool is_on_schedule(u32 gap_s)
{
	u32 period_s = gap_s < DAY_S - HOUR_S / 2 ? HOUR_S : DAY_S, slack_s = period_s / 48;

	return gap_s > slack_s && (gap_s + slack_s) % period_s <= 2 * slack_s;
}

/* Whether a rise of that size is no news from this process at this time. */
static bool is_habit(const struct rise_detector *detector, u32 process, enum strain strain,
		     float excess)
{
	const struct habits *habits = &detector->habits.processes[process];
	const struct habit *usual = &habits->of[0][strain];
	float most =
		MAX(usual->known, habits->of[detector->episodes[process].of_boot][strain].known);

	/* No schedule makes thrashing harmless. */
	if (strain == STRAIN_MEMORY_STALL)
		return excess <= HABIT_LEEWAY * most;
	if (habits->keeps_schedule && is_on_schedule(seconds_since_report(detector, process)))
		most = MAX(most, usual->reported);
	return process == CRON || excess <= HABIT_LEEWAY * most;
}

static bool is_explained(const struct rise_detector *detector, u32 process, enum strain strain,
			 float excess)
{
	return detector->episodes[process].silenced & 1 << strain ||
	       is_habit(detector, process, strain, excess);
}

static bool looks_like_runaway(struct rise_detector *detector, u32 process)
{
	float excess = excess_of(track_of(detector, process));

	return excess > RUNAWAY_CPUS && !is_explained(detector, process, STRAIN_LOAD, excess);
}

/* A process that looks like a runaway, or else cron if that is at work, or else what rose most. */
static u32 find_busier(struct rise_detector *detector)
{
	const struct track *cron = track_of(detector, CRON);
	bool found_runaway = false;
	float most = BLAME_CPUS;
	u32 busier = NOBODY;

	for (u32 i = FIRST_NAMED; i < RISE_PROCESSES; i++) {
		bool is_runaway = looks_like_runaway(detector, i);
		float excess = recent_excess_of(track_of(detector, i));

		if (is_runaway == found_runaway ? excess > most : is_runaway) {
			busier = i;
			most = excess;
			found_runaway = is_runaway;
		}
	}
	return !found_runaway && (cron->level > 0 || recent_excess_of(cron) > BLAME_CPUS) ? CRON :
											    busier;
}

/* A job that waits for storage uses no CPU meanwhile, so one that is under way comes first. */
static u32 find_culprit(struct rise_detector *detector, u32 busier, enum strain strain,
			float excess)
{
	bool is_of_cpus = strain <= STRAIN_CPU_STALL;
	u32 culprit = busier;

	if ((busier != NOBODY && is_explained(detector, busier, strain, excess)) ||
	    (is_of_cpus && looks_like_runaway(detector, busier)))
		return busier;
	for (u32 i = RISE_PROCESSES; i--;) {
		bool is_under_way = detector->episodes[i].steps_left;

		if ((is_under_way || recent_excess_of(track_of(detector, i)) > BLAME_CPUS) &&
		    is_explained(detector, i, strain, excess))
			return i;
		if (is_under_way && !is_of_cpus && !detector->episodes[culprit].steps_left)
			culprit = i;
	}
	return culprit;
}

/* What was reported may have been an incident, so it is no habit until it has come again. */
static void learn(struct rise_detector *detector, u32 process)
{
	struct habits *habits = &detector->habits.processes[process];
	struct episode *episode = &detector->episodes[process];
	u32 gap_s = seconds_since_report(detector, process);
	bool of_boot = episode->of_boot && !episode->steps_left;
	bool on_schedule = !of_boot && habits->reported_s && is_on_schedule(gap_s);
	bool is_doubtful = episode->reported || (on_schedule && habits->keeps_schedule);
	bool is_frequent = of_boot || (habits->was_far && gap_s < FREQUENT_S);

	for (int strain = 0; strain < NR_STRAINS; strain++) {
		struct habit *habit = &habits->of[of_boot][strain];
		float peak = episode->peaks[strain], before = habit->reported;
		bool was_far = episode->silenced & 1 << strain;

		if (is_doubtful) {
			habit->reported = on_schedule ? MAX(peak, before) : peak;
			peak = is_frequent && was_far ? MIN(peak, before) : 0;
		} else if (strain > STRAIN_CPU_STALL && !was_far) {
			/* The blame for those is a guess, and must not creep up to excuse any stall. */
			peak = MIN(peak, NOTABLE_GROWTH * habit->known);
		}
		detector->has_learned |= peak > NOTABLE_GROWTH * habit->known;
		habit->known = MAX(habit->known, peak);
	}
	if (is_doubtful && !of_boot) {
		habits->reported_s = episode->began_s;
		habits->keeps_schedule = on_schedule;
		habits->was_far = episode->silenced;
	}
	detector->has_learned |= episode->reported;
	*episode = (struct episode){};
}

static void advance_episode(struct rise_detector *detector, u32 process,
			    const struct board_reading *reading)
{
	struct episode *episode = &detector->episodes[process];

	episode->reported |= episode->steps_left && detector->wake_left;
	if (episode->steps_left && (!--episode->steps_left || ++episode->steps > MAX_EPISODE_STEPS))
		learn(detector, process);
	if (episode->steps_left)
		return;
	episode->began_s = reading->date_s;
	episode->of_boot = reading->end_ns < BOOT_NS && !detector->had_episode[process];
}

/* Returns whether the strain has just risen far, and nothing explains it. */
static bool judge(struct rise_detector *detector, enum strain strain, u32 culprit, u32 busier,
		  u32 nr_cpus)
{
	const struct track *track = &detector->tracks[strain];
	struct episode *episode = &detector->episodes[culprit];
	float excess = excess_of(track), far = far_rise(strain, track->normal, nr_cpus);
	float base = MAX(track->normal, detector->wake_left ? detector->marked[strain] : 0);
	/* Where bursts last for two steps, some will last for three. */
	float burst = MIN(track->steps[0], track->steps[1]) - track->normal;

	if (is_settling(detector) && excess < -far)
		detector->calm_steps = 0;
	if (is_settling(detector) && (excess > far / 2 || burst > far) &&
	    !is_habit(detector, culprit, strain, burst)) {
		detector->calm_steps = 0;
		episode->silenced |= 1 << strain;
	} else if (excess <= far / 2) {
		return false;
	}

	/* Lesser rises teach too, so that a noisy process earns its leeway unreported. */
	episode->peaks[strain] = MAX(episode->peaks[strain], excess);
	if (culprit == busier || !episode->steps_left)
		episode->steps_left = EPISODE_GAP_STEPS;
	if (detector->wake_left && detector->steps - detector->reported_step < MAX_WAKE_STEPS)
		detector->wake_left = WAKE_GAP_STEPS;
	detector->had_episode[culprit] |= excess > far;
	return track->level - base > far_rise(strain, base, nr_cpus) &&
	       !is_explained(detector, culprit, strain, excess);
}

/* From now on, only a graver strain that has not risen yet is news from this process. */
static void silence(struct episode *episode, enum strain reported)
{
	for (u32 strain = 0; strain < NR_STRAINS; strain++)
		if (strain <= MAX(reported, STRAIN_CPU_STALL) ||
		    (strain != STRAIN_MEMORY_STALL && episode->peaks[strain]))
			episode->silenced |= 1 << strain;
}

static bool find_rise(struct rise_detector *detector, u32 nr_cpus, struct rise *rise)
{
	u32 busier = find_busier(detector);
	bool found = false;

	if (busier != NOBODY && detector->episodes[busier].steps_left)
		detector->episodes[busier].steps_left = EPISODE_GAP_STEPS;
	for (int strain = 0; strain < NR_STRAINS; strain++) {
		const struct track *track = &detector->tracks[strain];
		u32 culprit = find_culprit(detector, busier, strain, excess_of(track));

		if (!judge(detector, strain, culprit, busier, nr_cpus))
			continue;
		silence(&detector->episodes[culprit], strain);
		*rise = (struct rise){ strain, track->level, track->normal,
				       detector->habits.processes[culprit].name };
		found = !is_settling(detector);
	}
	if (!found)
		return false;
	for (int strain = 0; strain < NR_STRAINS; strain++)
		detector->marked[strain] = detector->tracks[strain].steps[0];
	detector->reported_step = detector->steps;
	detector->wake_left = WAKE_GAP_STEPS;
	return true;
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
	array_for_each(track, detector->tracks)
		close_step(detector, track);
	detector->open_seconds = 0;
	for (u32 i = 0; i < RISE_PROCESSES; i++)
		advance_episode(detector, i, reading);
	detector->wake_left -= !!detector->wake_left;
	return find_rise(detector, reading->nr_cpus, rise);
}

void rise_detector_age(struct rise_detector *detector)
{
	array_for_each(process, detector->habits.processes) {
		array_for_each(row, process->of) {
			array_for_each(habit, *row) {
				habit->known *= KNOWN_FADE;
				habit->reported *= REPORTED_FADE;
			}
		}
	}
}
