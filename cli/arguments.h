/* Parsing a subcommand's arguments, and its --help. */
#ifndef MINOS_CLI_ARGUMENTS_H
#define MINOS_CLI_ARGUMENTS_H

#include "cli/command.h"

/* The options that main handles for every command. */
struct common_options {
	bool help;
	bool json;
	bool csv;
	const char *store;
	const char *config;
};

/*
 * Sets the command's own options from WORDS, and leaves only its operands
 * there. Any failure is wrong usage.
 */
int arguments_parse(const struct command *command, char **words,
		    struct common_options *common, size_t *operand_count,
		    struct error *err);

void arguments_print_help(const struct command *command);

/* Tracks which of some names is most like a mistyped one. Set .typed. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL if none is close */
	size_t distance;
};

void suggestion_weigh(struct suggestion *suggestion, const char *name);

#endif
