/* Printing the totals of some jobs. */
#ifndef MINOS_CLI_TOTALS_H
#define MINOS_CLI_TOTALS_H

#include "util/json.h"

/* A row of store_select_totals, after a blank line unless it is the FIRST. */
void totals_print(const json_t *row, bool first);

#endif
