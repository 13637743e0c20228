// SPDX-License-Identifier: GPL-2.0
#include "cmd/cmd.h"

const struct cmd *const analysis_commands[NR_ANALYSIS_COMMANDS] = {
	&cmd_top,    &cmd_report,   &cmd_diff, &cmd_annotate, &cmd_export,
	&cmd_import, &feature_push, &cmd_list, &cmd_prepare,
};
