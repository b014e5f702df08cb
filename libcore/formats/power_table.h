/* Power logs that are tables. */
#ifndef MINOS_FORMATS_POWER_TABLE_H
#define MINOS_FORMATS_POWER_TABLE_H

#include "formats/power_log.h"
#include "formats/table.h"

/* Whether a column of TABLE is, or may be, one of power or of energy. */
bool power_table_recognize(const struct table *table,
			   const struct power_options *options);

/* Adds the rows of TABLE to SUMMARY. */
int power_table_read(struct table *table, const struct power_options *options,
		     struct power_summary *summary, struct error *err);

#endif
