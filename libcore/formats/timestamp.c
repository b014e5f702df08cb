#include "formats/timestamp.h"

#include <math.h>
#include <string.h>

#include "formats/number.h"
#include "util/array.h"

#define SECONDS_PER_DAY 86400
#define YEAR_2000_S 946684800.0
#define YEAR_2100_S 4102444800.0

struct date {
	int year;
	int month;
	int day;
	bool ambiguous;
};

/* Each take_ function moves the cursor past what it recognizes. */
static bool take(const char **cursor, char c)
{
	bool found = **cursor == c;

	*cursor += found;
	return found;
}

static bool take_word(const char **cursor, const char *word)
{
	bool found = strncasecmp(*cursor, word, strlen(word)) == 0;

	*cursor += found ? strlen(word) : 0;
	return found;
}

/* Returns how many digits there were, of at most LIMIT. */
static int take_digits(const char **cursor, int limit, int *value)
{
	int count = 0;

	for (*value = 0; count < limit && is_digit(**cursor); count++)
		*value = 10 * *value + *(*cursor)++ - '0';
	return count;
}

static bool take_month_name(const char **cursor, int *month)
{
	static const char *const names[] = { "Jan", "Feb", "Mar", "Apr",
					     "May", "Jun", "Jul", "Aug",
					     "Sep", "Oct", "Nov", "Dec" };

	for (*month = 1; *month <= 12; ++*month)
		if (take_word(cursor, names[*month - 1]))
			return true;
	return false;
}

static bool take_date(const char **cursor, struct date *date)
{
	int first;
	int first_digits = take_digits(cursor, 4, &first);
	char mark = **cursor;
	bool named;

	if (!first_digits ||
	    (mark != '-' && mark != '/' && mark != '.' && mark != ' '))
		return false;
	named = !is_digit(*++*cursor);
	if (!(named ? take_month_name(cursor, &date->month)
		    : take_digits(cursor, 2, &date->month)) ||
	    !take(cursor, mark))
		return false;
	if (first_digits == 4) {
		date->year = first;
		return take_digits(cursor, 2, &date->day);
	}
	date->day = first;
	/* Nobody puts the month first with points between. */
	if (!named && mark != '.' && first <= 12) {
		date->ambiguous = date->month <= 12 && date->month != first;
		date->day = date->month;
		date->month = first;
	}
	return take_digits(cursor, 4, &date->year) == 4;
}

static bool take_time(const char **cursor, double *seconds)
{
	int hour;
	int minute;
	int second = 0;
	int fraction = 0;
	int divisor = 1;

	if (!take_digits(cursor, 2, &hour) || !take(cursor, ':') ||
	    take_digits(cursor, 2, &minute) != 2 ||
	    (take(cursor, ':') && take_digits(cursor, 2, &second) != 2))
		return false;
	if (take(cursor, '.') || take(cursor, ','))
		for (int n = take_digits(cursor, 9, &fraction); n > 0; n--)
			divisor *= 10;
	if (take(cursor, ' ') && hour >= 1 && hour <= 12) {
		if (take_word(cursor, "AM"))
			hour %= 12;
		else if (take_word(cursor, "PM"))
			hour = hour % 12 + 12;
	}
	*seconds =
		3600 * hour + 60 * minute + second + (double)fraction / divisor;
	return hour < 24 && minute < 60 && second <= 60;
}

static bool take_zone(const char **cursor, int *offset_s)
{
	int sign = **cursor == '-' ? -1 : 1;
	int hours;
	int minutes;

	if (!**cursor || take(cursor, 'Z') || take_word(cursor, "UTC"))
		return true;
	if ((!take(cursor, '+') && !take(cursor, '-')) ||
	    take_digits(cursor, 2, &hours) != 2)
		return false;
	take(cursor, ':');
	take_digits(cursor, 2, &minutes);
	*offset_s = sign * (3600 * hours + 60 * minutes);
	return hours < 24 && minutes < 60;
}

static int leap_days_before(int year)
{
	return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

/* Not timegm, which accepts 31 February and costs more than all the rest. */
static bool count_days(const struct date *date, int *days)
{
	static const int before[] = { 0,   31,	59,  90,  120, 151, 181,
				      212, 243, 273, 304, 334, 365 };
	int month = date->month;
	int leap =
		leap_days_before(date->year + 1) - leap_days_before(date->year);

	if (date->year < 1 || month < 1 || month > 12 || date->day < 1 ||
	    date->day >
		    before[month] - before[month - 1] + (month == 2 && leap))
		return false;
	*days = 365 * (date->year - 1970) + leap_days_before(date->year) -
		leap_days_before(1970) + before[month - 1] +
		(month > 2 && leap) + date->day - 1;
	return true;
}

int timestamp_parse(const char *text, double *epoch_s, struct error *err)
{
	bool dated = !text[0] || !text[1] || (text[1] != ':' && text[2] != ':');
	struct date date = { .year = 1970, .month = 1, .day = 1 };
	const char *cursor = text;
	double seconds = 0;
	int offset_s = 0;
	int days = 0;
	bool valid = !dated || take_date(&cursor, &date);

	if (valid && *cursor)
		valid = (!dated || take(&cursor, ' ') || take(&cursor, 'T')) &&
			take_time(&cursor, &seconds) &&
			take_zone(&cursor, &offset_s);
	if (!valid || *cursor || !count_days(&date, &days))
		return fail(err,
			    "'%.64s' is not a time such as 2024-01-31 10:00:00",
			    text);
	if (date.ambiguous)
		return fail(
			err,
			"'%.64s' may have the day or the month first; write "
			"dates as 2024-01-31",
			text);
	*epoch_s = (double)days * SECONDS_PER_DAY - offset_s + seconds;
	return 0;
}

double timestamp_epoch_scale(double number)
{
	static const double scales[] = { 1, 1e-3, 1e-6, 1e-9 };

	for (size_t i = 0; i < ARRAY_LENGTH(scales); i++)
		if (number * scales[i] >= YEAR_2000_S &&
		    number * scales[i] < YEAR_2100_S)
			return scales[i];
	return NAN;
}
