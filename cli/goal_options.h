/* The options of commands that ask a policy for a clock. */
#ifndef MINOS_CLI_GOAL_OPTIONS_H
#define MINOS_CLI_GOAL_OPTIONS_H

#include "cli/command.h"
#include "policy/policy.h"

extern const struct cli_option goal_options[];

/* Sets the question's goal and bin width: the site's, but for the options. */
void goal_options_apply(const struct invocation *call,
			struct question *question);

#endif
