#include "formats/measure.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

struct measure measure_find(const struct table *table, const char *stem,
			    enum quantity quantity, double scale)
{
	struct measure measure = { .quantity = quantity, .scale = scale };

	for (; measure.column < table_column_count(table); measure.column++) {
		struct name_key key =
			name_key_of(table_column_name(table, measure.column));

		if (units_match(&key, stem, quantity, &measure.scale))
			return measure;
	}
	measure.column = -1;
	return measure;
}

enum number_kind measure_read(struct measure *measure,
			      const struct table *table, double *value)
{
	struct cell_number number;
	enum number_kind kind = table_cell(table, measure->column, &number);
	double scale = measure->scale;

	if (kind == NUMBER_VALID && number.unit[0] &&
	    measure->quantity != QUANTITY_PLAIN) {
		if (strcmp(number.unit, measure->unit) != 0) {
			TEXT_COPY(measure->unit, number.unit);
			measure->unit_scale =
				units_scale(number.unit, measure->quantity);
		}
		scale = measure->unit_scale;
	}
	*value = number.value * scale;
	if (kind != NUMBER_VALID || isfinite(*value))
		return kind;
	*value = NAN;
	return NUMBER_INVALID;
}

int measure_blame(const struct measure *measure, const struct table *table,
		  struct error *err)
{
	struct cell_number number;

	if (table_cell(table, measure->column, &number) != NUMBER_VALID ||
	    number.unit[0])
		return table_blame_cell(table, measure->column, err);
	return table_fail(table, err, "%.64s is '%.64s', %s",
			  table_column_name(table, measure->column),
			  table_text(table, measure->column),
			  isnan(measure->scale) ? "and has no unit"
						: "which is too large");
}

int measure_number(struct measure *measure, const struct table *table,
		   double *value, struct error *err)
{
	enum number_kind kind = measure_read(measure, table, value);

	return kind == NUMBER_VALID || kind == NUMBER_ABSENT
		       ? 0
		       : measure_blame(measure, table, err);
}
