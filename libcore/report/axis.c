#include "report/axis.h"

#include <math.h>
#include <time.h>

#include "util/array.h"
#include "util/text.h"

#define DAY_S 86400
/* No real figure is larger, and sums of such values stay finite. */
#define MAX_VALUE 1e15

void axis_include(struct axis *axis, double value)
{
	if (!(fabs(value) < MAX_VALUE))
		return;
	axis->min = fmin(axis->min, value);
	axis->max = fmax(axis->max, value);
}

static double decimal_step(double least)
{
	double power = pow(10, floor(log10(least)));
	double digit = least / power;

	return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static double date_step(double least_s)
{
	static const double steps_s[] = { 1,	2,    5,     10,    15,	  30,
					  60,	120,  300,   600,   900,  1800,
					  3600, 7200, 10800, 21600, 43200 };

	for (size_t i = 0; i < ARRAY_LENGTH(steps_s); i++)
		if (steps_s[i] >= least_s)
			return steps_s[i];
	return DAY_S * decimal_step(fmax(1, least_s / DAY_S));
}

void axis_round(struct axis *axis, int ticks)
{
	if (axis->kind == AXIS_ROWS)
		return;
	if (isnan(axis->min))
		axis->min = axis->max = 0;
	if (axis->max - axis->min <= 1e-9 * fmax(1, fabs(axis->max)))
		axis->max = axis->min + fmax(1, 1e-9 * fabs(axis->min));
	axis->step = (axis->kind == AXIS_DATE ? date_step : decimal_step)(
		(axis->max - axis->min) / ticks);
	axis->min = axis->step * floor(axis->min / axis->step + 1e-9);
	axis->max = axis->step * ceil(axis->max / axis->step - 1e-9);
}

double axis_share(const struct axis *axis, double value)
{
	return fmax(0, fmin(1, (value - axis->min) / (axis->max - axis->min)));
}

static struct cell format_date(double epoch_s, const char *format)
{
	struct cell cell = { "-" };
	time_t whole = fabs(epoch_s) < MAX_VALUE ? (time_t)epoch_s : 0;
	struct tm parts;

	if (gmtime_r(&whole, &parts))
		strftime(cell.text, sizeof(cell.text), format, &parts);
	return cell;
}

struct cell axis_date(double epoch_s)
{
	return format_date(epoch_s, "%Y-%m-%d %H:%M:%S");
}

struct cell axis_tick(const struct axis *axis, double value)
{
	struct cell cell;

	if (axis->kind == AXIS_NUMBER) {
		TEXT_FORMAT(cell.text, "%.7g",
			    fabs(value) < axis->step / 2 ? 0 : value);
		return cell;
	}
	if (axis->max - axis->min > 300.0 * DAY_S)
		return format_date(value, "%Y-%m-%d");
	if (fmod(value, DAY_S) == 0)
		return format_date(value, "%b %e");
	return format_date(value, axis->step < 60 ? "%H:%M:%S" : "%H:%M");
}
