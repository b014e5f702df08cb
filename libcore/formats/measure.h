/* A column of a table read as a physical quantity, in whatever unit it has. */
#ifndef MINOS_FORMATS_MEASURE_H
#define MINOS_FORMATS_MEASURE_H

#include "formats/table.h"

/* Set the first three members and zero the rest. */
struct measure {
	int column; /* -1 reads as absent */
	enum quantity quantity;
	double scale; /* of cells that name no unit; NAN if unknown */

	/* The last unit seen in a cell: looking one up costs more than a row.
	 */
	char unit[16];
	double unit_scale;
};

/*
 * The first column that is named STEM, with or without a unit of QUANTITY.
 * SCALE applies where neither the name nor the cell has one.
 */
struct measure measure_find(const struct table *table, const char *stem,
			    enum quantity quantity, double scale);

/* A cell in a wrong or unknown unit is invalid. *VALUE is NAN unless valid. */
enum number_kind measure_read(struct measure *measure,
			      const struct table *table, double *value);

/* The same, but a cell that is neither valid nor absent is an error. */
int measure_number(struct measure *measure, const struct table *table,
		   double *value, struct error *err);

/* Says why measure_read found the cell invalid or ambiguous; returns -1. */
int measure_blame(const struct measure *measure, const struct table *table,
		  struct error *err);

#endif
