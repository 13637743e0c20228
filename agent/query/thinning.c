// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "query/thinning.h"

#define NORMAL_95_PERCENT 1.96

void estimation_add(struct estimation *estimation, const struct row *row)
{
	if (!row->key.estimated)
		return;
	estimation->estimated_count += u128_to_double(row_count(row));
	estimation->variance += row->variance;
	estimation->grain = MAX(estimation->grain, row_grain(row));
}

void estimation_pass_over(struct estimation *estimation, const struct row *row)
{
	if (!row->key.estimated)
		return;
	estimation->is_partial = true;
	estimation->grain = MAX(estimation->grain, row_grain(row));
}

/*
 * The whole is fixed, so what a share gains the rest loses. A grain more allows for rows that were
 * all dropped, and so left no variance behind.
 */
double estimation_margin(const struct estimation *estimation, double count, double variance,
			 double whole)
{
	double share = MIN(count / MAX(whole, 1), 1),
	       rest = MAX(estimation->variance - variance, 0);

	variance = (1 - share) * (1 - share) * variance + share * share * rest +
		   estimation->grain * estimation->grain;
	return 100 * MIN(NORMAL_95_PERCENT * sqrt(variance) / MAX(whole, 1), 1);
}

/* That of a half whose rows lie anywhere. */
static double usual_margin(const struct estimation *estimation, double whole)
{
	return estimation_margin(estimation, whole / 2, estimation->variance / 2, whole);
}

void thinning_warn(const struct thinning *thinning, double whole, const char *wait, bool callers,
		   bool threads, struct warnings *warnings)
{
	char *all = wait ? mem_printf("the %s time", wait) : mem_strdup("the profile");

	if (callers && thinning->stacks.estimated_count > 0)
		warn(warnings,
		     "to save space, stacks were thinned in %.2f%% of %s; shares that "
		     "include callees have a margin of about %.2f points",
		     100 * MIN(thinning->stacks.estimated_count / whole, 1), all,
		     usual_margin(&thinning->stacks, whole));
	if (thinning->own.estimated_count > 0)
		warn(warnings,
		     "to save space, %s were thinned in %.2f%% of %s; "
		     "functions' own shares have a margin of about %.2f points",
		     wait ? "addresses" : "sampled addresses",
		     100 * thinning->own.estimated_count / whole, all,
		     usual_margin(&thinning->own, whole));
	if (threads && thinning->unnamed_count > 0)
		warn(warnings, "to save space, rare threads with %.2f%% of %s were combined as %s",
		     100 * thinning->unnamed_count / whole, all, OTHER_NAME);
	if (thinning->unsampled_count > 0)
		warn(warnings,
		     "%s is %.2f%%: work that was counted but could not be sampled, in short-lived "
		     "tasks or the kernel; record as root to see it",
		     UNSAMPLED_NAME, 100 * thinning->unsampled_count / whole);
	if (thinning->hidden_count > 0)
		warn(warnings,
		     "--where cannot tell whether %s under %s or %s match, and leaves them "
		     "out; they are %.2f%% of all that could match",
		     wait ? "waits" : "samples", OTHER_NAME, UNSAMPLED_NAME,
		     100 * thinning->hidden_count / (whole + thinning->hidden_count));
	if (callers && thinning->cut_count > 0)
		warn(warnings,
		     "fieldprof 0.1.0 stored %.2f%% of the profile with %s for its callers, so "
		     "shares that include callees are lower bounds",
		     100 * thinning->cut_count / whole, OTHER_NAME);
	free(all);
}
