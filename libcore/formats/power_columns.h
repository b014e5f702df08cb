/* Choosing which columns of a power log to read. Private to formats/. */
#ifndef MINOS_FORMATS_POWER_COLUMNS_H
#define MINOS_FORMATS_POWER_COLUMNS_H

#include "formats/measure.h"
#include "formats/power_log.h"

#define MAX_SOURCES 4

struct source {
	struct measure measure;
	const struct power_name *name; /* NULL for a column we do not know */
};

/*
 * The columns that may fill a role, best first. A tool prints N/A for the
 * sensors that a GPU lacks, so only the rows can tell which one to use.
 */
struct sources {
	struct source items[MAX_SOURCES];
	size_t count;
};

/* Fills ROLES so that either power has sources, or energy and time do. */
int power_columns_choose(const struct table *table,
			 const struct power_options *options,
			 struct sources roles[ROLE_COUNT], struct error *err);

/* The column that a value of power_options.columns names, or -1. */
int power_columns_find(const struct table *table, const char *choice,
		       const char **unit);

#endif
