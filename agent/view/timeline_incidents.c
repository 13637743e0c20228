// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/incident_notes.h"
#include "view/timeline_incidents.h"

#define MAX_MARKS 3 /* that a step names */

/* The last of the boot's steps that begins before @ns, else its first, else NULL. */
static struct step_incidents *find_step(struct step_incidents *steps, u32 nr_steps, u32 boot,
					u64 ns)
{
	struct step_incidents *found = NULL;

	for (struct step_incidents *step = steps; step < steps + nr_steps; step++) {
		if (found && (step->boot != boot || step->uptimes.start_ns >= (s64)ns))
			break;
		if (step->boot == boot)
			found = step;
	}
	return found;
}

/* The selection takes a mark for its span, which may reach further than the steps. */
static bool is_outside(const struct step_incidents *step, const struct incident *mark,
		       const struct selection *selection)
{
	return (selection->since.kind && (s64)mark->time_ns < step->uptimes.start_ns) ||
	       (selection->until.kind && (s64)mark->time_ns > step->uptimes.end_ns);
}

static void add_label(struct step_incidents *step, const struct dict *dict,
		      const struct incident *incident, const char *before)
{
	char *label = incident_notes_label(dict, incident);

	text_append(&step->text, "%s%s%s", step->text ? ", " : "", before, label);
	free(label);
}

void timeline_incidents_place(struct step_incidents *steps, u32 nr_steps,
			      const struct summary *summary, const struct selection *selection)
{
	vec_for_each(incident, &summary->incidents) {
		struct step_incidents *step =
			find_step(steps, nr_steps, incident->boot, incident->time_ns);

		if (!step) {
			/* That boot stored no window. */
			step = find_step(steps, nr_steps, incident->run.next_boot, 0);
			if (step)
				add_label(step, summary->dict, incident, "after an ");
		} else if (incident->kind != INCIDENT_MARK ||
			   (!is_outside(step, incident, selection) &&
			    ++step->nr_marks <= MAX_MARKS)) {
			add_label(step, summary->dict, incident, "");
		}
	}
	for (struct step_incidents *step = steps; step < steps + nr_steps; step++)
		if (step->nr_marks > MAX_MARKS)
			text_append(&step->text, ", %u more mark%s", step->nr_marks - MAX_MARKS,
				    text_plural(step->nr_marks - MAX_MARKS));
}

void timeline_incidents_free(struct step_incidents *steps, u32 nr_steps)
{
	for (u32 i = 0; i < nr_steps; i++)
		free(steps[i].text);
	free(steps);
}
