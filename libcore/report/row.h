/* Reading the rows that pictures are drawn from. */
#ifndef MINOS_REPORT_ROW_H
#define MINOS_REPORT_ROW_H

#include "util/cell.h"

/* NAN unless ROW has a number there. */
static inline double row_number(const json_t *row, const char *key)
{
	return json_number_or_nan(json_object_get(row, key));
}

/* 0 unless ROW has an integer there. */
static inline int64_t row_id(const json_t *row, const char *key)
{
	return json_integer_value(json_object_get(row, key));
}

/* "-" unless ROW has a value there. */
static inline struct cell row_cell(const json_t *row, const char *key,
				   enum style style)
{
	return cell_format(json_object_get(row, key), style);
}

/* "" unless ROW has text there. It lives as long as ROW. */
static inline const char *row_text(const json_t *row, const char *key)
{
	const char *text = json_string_value(json_object_get(row, key));

	return text ? text : "";
}

#endif
