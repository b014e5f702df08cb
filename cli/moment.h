/* Times as sacct takes them. */
#ifndef MINOS_CLI_MOMENT_H
#define MINOS_CLI_MOMENT_H

#include "util/error.h"

/*
 * To a double, in seconds since 1970: YYYY-MM-DD[THH:MM[:SS]], HH:MM[:SS],
 * MM/DD[/YY], today, yesterday, midnight, noon, or now[{+|-}COUNT[UNIT]]. Times
 * are local, unless a full one ends in Z.
 */
int moment_parse(const char *text, void *at, struct error *err);

#endif
