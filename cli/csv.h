/* CSV that is safe to open in a spreadsheet. */
#ifndef MINOS_CLI_CSV_H
#define MINOS_CLI_CSV_H

#include "util/json.h"

/* A line of the keys of the object KEYS. */
void csv_print_header(json_t *keys);

/* A line of ROW's values for those keys. */
void csv_print_row(json_t *keys, const json_t *row);

#endif
