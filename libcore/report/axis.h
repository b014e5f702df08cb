/* The range and the ticks of a chart's axis. */
#ifndef MINOS_REPORT_AXIS_H
#define MINOS_REPORT_AXIS_H

#include "util/cell.h"

enum axis_kind {
	AXIS_NUMBER,
	AXIS_DATE, /* seconds since 1970 */
	AXIS_ROWS, /* no ticks, and the range is kept as it is given */
};

struct axis {
	const char *label; /* with the unit */
	enum axis_kind kind;
	double min; /* NAN until a value is included */
	double max;
	double step; /* set by axis_round */
};

/* Widens AXIS to hold VALUE, unless that is not finite. */
void axis_include(struct axis *axis, double value);

/* Widens AXIS to round numbers, with about TICKS steps between them. */
void axis_round(struct axis *axis, int ticks);

/* Where VALUE lies, from 0 to 1; the nearer end if it lies outside. */
double axis_share(const struct axis *axis, double value);

struct cell axis_tick(const struct axis *axis, double value);

/* Such as "2026-03-01 14:05:09". */
struct cell axis_date(double epoch_s);

#endif
