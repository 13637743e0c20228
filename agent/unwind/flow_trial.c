// SPDX-License-Identifier: GPL-2.0
#include "unwind/flow_edge.h"
#include "unwind/flow_run.h"

#define MAX_TRIAL_WORK 60000
#define MAX_PROOF_WORK 15000
#define TRIAL_WORK 3
#define NOWHERE U32_MAX

/* A trial as it was before it followed the path at @at. */
struct checkpoint {
	u32 at;
	u32 nr_paths, nr_leads, nr_changes;
	u32 seen, end;
};

static bool is_too_long(const struct flow_trial *trial)
{
	return trial->work > trial->work_limit;
}

static bool follow(struct flow_trial *trial, struct flow_path path)
{
	const struct code_map *map = trial->map;

	trial->work++;
	if (!path.frame || path.at >= map->window.len || is_too_long(trial))
		return false;
	if (*code_map_cell(map, path.at) & CELL_FRAME &&
	    !flow_weaker_frame(trial, path.at, path.frame))
		return flow_join(trial, path.at, path.frame);
	if (*code_map_cell(map, path.at) & CELL_CALLED && trial->bytes)
		return flow_enter(trial, path.at, path.frame);
	trial->paths_before_run = trial->paths.len;
	return flow_run_follow(trial->run, path.at, path.frame);
}

static struct checkpoint checkpoint_at(const struct flow_trial *trial, u32 at)
{
	return (struct checkpoint){
		.at = at,
		.nr_paths = trial->paths.len,
		.nr_leads = trial->leads.len,
		.nr_changes = trial->map->changes.len,
		.seen = trial->seen,
		.end = trial->end,
	};
}

/* A case that cannot happen has no code, so its label lands on whatever follows the function. */
static bool drop_case(struct flow_trial *trial, const struct checkpoint *before)
{
	if (before->at == NOWHERE || trial->dead_case != NOWHERE)
		return false;
	trial->dead_case = before->at;
	trial->paths.len = before->nr_paths;
	trial->leads.len = before->nr_leads;
	trial->seen = before->seen;
	trial->end = before->end;
	trial->is_unbalanced = false;
	code_map_undo_after(trial->map, before->nr_changes);
	return true;
}

static bool follow_paths(struct flow_trial *trial)
{
	struct checkpoint last_case = { .at = NOWHERE };

	while (trial->paths.len && (trial->kind != TRIAL_PROOF || !(trial->seen & SEEN_PROOF))) {
		struct flow_path path = trial->paths.at[--trial->paths.len];

		if (path.at == trial->dead_case)
			continue;
		if (path.is_case)
			last_case = checkpoint_at(trial, path.at);
		else if (trial->paths.len < last_case.nr_paths)
			last_case.at = NOWHERE;
		if (!follow(trial, path) && !drop_case(trial, &last_case))
			return false;
	}
	return true;
}

static bool follow_past_calls(struct flow_trial *trial)
{
	for (size_t i = 0; i < trial->paths_after_calls.len && !(trial->seen & SEEN_PROOF); i++) {
		trial->paths.len = 0;
		vec_push(&trial->paths, trial->paths_after_calls.at[i]);
		/* Most failures only show that the call does not return. */
		if (!follow_paths(trial) && (trial->is_unbalanced || is_too_long(trial)))
			return false;
	}
	return true;
}

bool flow_trial_run(struct flow_trial *trial, enum trial_kind kind, u32 at, u32 frame)
{
	bool is_sound;

	trial->kind = kind;
	trial->run = trial->run ?: flow_run_new(trial);
	trial->work += TRIAL_WORK;
	trial->work_limit = trial->work + (kind == TRIAL_PROOF ? MAX_PROOF_WORK : MAX_TRIAL_WORK);
	trial->start = trial->end = at;
	trial->seen = trial->bytes = trial->goto_frame = 0;
	trial->is_unbalanced = trial->has_joined = false;
	trial->began_with_pc = frame_has_pc(code_map_frame(trial->map, frame));
	trial->trampoline.rule = NULL;
	trial->dead_case = NOWHERE;
	trial->leads.len = trial->paths.len = trial->paths_after_calls.len = 0;
	is_sound = follow(trial, (struct flow_path){ .at = at, .frame = frame }) &&
		   follow_paths(trial) && follow_past_calls(trial);
	if (kind == TRIAL_PROOF && is_too_long(trial) && !trial->is_unbalanced) {
		trial->seen |= SEEN_LENGTH;
		return true;
	}
	/* Only a return tells a function that does so from a landing pad. */
	if (kind == TRIAL_ENTRY && (trial->seen & (SEEN_LOST_PC | SEEN_RETURN)) == SEEN_LOST_PC)
		is_sound = false;
	if (!is_sound)
		code_map_undo(trial->map);
	return is_sound;
}

void flow_trial_free(struct flow_trial *trial)
{
	free(trial->run);
	vec_free(&trial->leads);
	vec_free(&trial->paths);
	vec_free(&trial->paths_after_calls);
}
