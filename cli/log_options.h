/* The options that say how to read power logs and profilers' output. */
#ifndef MINOS_CLI_LOG_OPTIONS_H
#define MINOS_CLI_LOG_OPTIONS_H

#include "cli/command.h"
#include "formats/analysis.h"

extern const struct cli_option log_options[];

/* What they have set. */
extern struct analysis_options log_settings;

/* Reads and pools the files that the operands name. */
int log_read_operands(const struct invocation *call, struct analysis *analysis,
		      struct error *err);

#endif
