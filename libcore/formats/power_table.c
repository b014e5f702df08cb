#include "formats/power_table.h"

#include <math.h>

#include "formats/power_columns.h"
#include "formats/timestamp.h"

enum time_form {
	TIME_UNSEEN,
	TIME_NUMBER,
	TIME_NUMBER_OF_UNKNOWN_UNIT,
	TIME_DATE,
	TIME_UNUSABLE,
};

struct reader {
	struct table *table;
	struct power_log *log;
	struct sources roles[ROLE_COUNT];
	enum time_form time_form;
	size_t rows;
	struct skipped garbled;
	struct error first_garbled;
};

bool power_table_recognize(const struct table *table,
			   const struct power_options *options)
{
	const char *unit;

	for (int role = ROLE_POWER; role <= ROLE_ENERGY; role++) {
		const char *choice = options->columns[role];

		if (choice && power_columns_find(table, choice, &unit) >= 0)
			return true;
		for (int column = 0; column < table_column_count(table);
		     column++)
			if (power_name_suggests(
				    table_column_name(table, column), role))
				return true;
	}
	return false;
}

/* The first source that ever has a value becomes the role's only one. */
static enum number_kind read_role(struct reader *reader, enum role role,
				  double *value)
{
	struct sources *sources = &reader->roles[role];

	for (size_t i = 0; i < sources->count; i++) {
		enum number_kind kind = measure_read(&sources->items[i].measure,
						     reader->table, value);

		if (kind == NUMBER_VALID && sources->count > 1) {
			sources->items[0] = sources->items[i];
			sources->count = 1;
		}
		if (kind == NUMBER_VALID || (kind != NUMBER_ABSENT && i == 0))
			return kind;
	}
	return NUMBER_ABSENT;
}

static const char *role_text(const struct reader *reader, enum role role)
{
	const struct sources *sources = &reader->roles[role];

	return sources->count ? table_text(reader->table,
					   sources->items[0].measure.column)
			      : "";
}

static bool role_has(const struct reader *reader, enum role role,
		     enum name_trait trait)
{
	const struct power_name *name = reader->roles[role].items[0].name;

	return name && name->traits & trait;
}

static enum time_form numeric_time_form(struct measure *measure,
					const struct cell_number *number)
{
	if (isnan(measure->scale))
		measure->scale = timestamp_epoch_scale(number->value);
	if (number->unit[0] || !isnan(measure->scale))
		return TIME_NUMBER;
	measure->scale = 1;
	return TIME_NUMBER_OF_UNKNOWN_UNIT;
}

/* Power can do without times, at the price of its sensor period. */
static int learn_time_form(struct reader *reader, struct error *err)
{
	struct measure *measure = &reader->roles[ROLE_TIME].items[0].measure;
	bool needed = reader->roles[ROLE_ENERGY].count;
	struct cell_number number;
	enum number_kind kind =
		table_cell(reader->table, measure->column, &number);
	double time_s;

	if (kind == NUMBER_ABSENT)
		return 0;
	if (kind != NUMBER_INVALID) {
		reader->time_form = numeric_time_form(measure, &number);
		if (reader->time_form == TIME_NUMBER_OF_UNKNOWN_UNIT)
			input_notice(
				table_input(reader->table),
				"the time has no unit, so %s; give one as "
				"in --time-column '%.64s:ms'",
				needed ? "taking the one at which the power "
					 "suits a GPU"
				       : "every row weighs the same",
				table_column_name(reader->table,
						  measure->column));
		return 0;
	}
	reader->time_form = TIME_DATE;
	if (timestamp_parse(role_text(reader, ROLE_TIME), &time_s, err) == 0)
		return 0;
	if (needed)
		return table_blame(reader->table, err);
	reader->time_form = TIME_UNUSABLE;
	input_notice(table_input(reader->table),
		     "every row weighs the same, because %s", err->text);
	return 0;
}

static int read_time(struct reader *reader, struct power_reading *reading,
		     struct error *err)
{
	struct sources *time = &reader->roles[ROLE_TIME];

	if (reader->time_form == TIME_UNSEEN && time->count &&
	    learn_time_form(reader, err) < 0)
		return -1;
	if (reader->time_form == TIME_UNSEEN ||
	    reader->time_form == TIME_UNUSABLE)
		return 0;
	reading->time_unit_unknown =
		reader->time_form == TIME_NUMBER_OF_UNKNOWN_UNIT;
	if (reader->time_form == TIME_DATE)
		timestamp_parse(role_text(reader, ROLE_TIME), &reading->time_s,
				err);
	else if (measure_read(&time->items[0].measure, reader->table,
			      &reading->time_s) == NUMBER_AMBIGUOUS)
		return measure_blame(&time->items[0].measure, reader->table,
				     err);
	return 0;
}

static void read_context(struct reader *reader, struct power_reading *reading)
{
	reading->host = role_text(reader, ROLE_HOST);
	reading->device = role_text(reader, ROLE_DEVICE);
	read_role(reader, ROLE_BUSY, &reading->busy_pct);
	read_role(reader, ROLE_MEMORY, &reading->memory_pct);
	read_role(reader, ROLE_LIMIT, &reading->limit_w);
	reading->only_activity =
		role_has(reader, ROLE_BUSY, NAME_ONLY_ACTIVITY);
	reading->from_energy = role_has(reader, ROLE_POWER, NAME_FROM_ENERGY) ||
			       role_text(reader, ROLE_FROM_ENERGY)[0] == '1';
}

static int read_row(struct reader *reader, struct error *err)
{
	struct power_reading reading = POWER_READING_NONE;
	bool has_power = reader->roles[ROLE_POWER].count;
	enum role role = has_power ? ROLE_POWER : ROLE_ENERGY;
	const struct measure *measure = &reader->roles[role].items[0].measure;
	enum number_kind kind = read_role(
		reader, role, has_power ? &reading.power_w : &reading.energy_j);
	size_t line = table_line(reader->table);

	reader->rows++;
	if (kind == NUMBER_AMBIGUOUS)
		return measure_blame(measure, reader->table, err);
	/* Programs that share a log with the monitor write into its rows. */
	if (kind == NUMBER_INVALID) {
		if (!reader->garbled.count)
			measure_blame(measure, reader->table,
				      &reader->first_garbled);
		skipped_add(&reader->garbled, line);
		return 0;
	}
	if (kind == NUMBER_VALID) {
		if (read_time(reader, &reading, err) < 0)
			return -1;
		read_context(reader, &reading);
	}
	return power_log_add(reader->log, &reading, line, err) < 0
		       ? table_blame(reader->table, err)
		       : 0;
}

static int read_rows(struct reader *reader, struct error *err)
{
	int more;

	while ((more = table_next(reader->table, err)) == 1)
		if (read_row(reader, err) < 0)
			return -1;
	if (more < 0)
		return -1;
	if (2 * reader->garbled.count > reader->rows)
		return fail(err, "%s", reader->first_garbled.text);
	input_report(table_input(reader->table), &reader->garbled, "row",
		     "with text in place of a reading");
	return 0;
}

int power_table_read(struct table *table, const struct power_options *options,
		     struct power_summary *summary, struct error *err)
{
	struct reader reader = { .table = table };
	int rc;

	if (power_columns_choose(table, options, reader.roles, err) < 0)
		return -1;
	reader.log = power_log_create(table_input(table), options);
	if (!reader.log)
		return fail_memory(err);
	rc = read_rows(&reader, err) < 0
		     ? -1
		     : power_log_finish(reader.log, summary, err);
	power_log_destroy(reader.log);
	return rc;
}
