#include "formats/power_columns.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

static struct source source_at(const struct table *table, int column,
			       enum role role)
{
	const char *name = table_column_name(table, column);
	struct source source = { .measure = { .column = column,
					      .quantity =
						      role_quantities[role] } };
	double *scale = &source.measure.scale;

	source.name = power_name_find(name, scale);
	if (source.name && source.name->role == role)
		return source;
	source.name = NULL;
	*scale = units_of_name(name, role_quantities[role]);
	if (isnan(*scale) && role != ROLE_ENERGY && role != ROLE_TIME)
		*scale = 1;
	return source;
}

static void insert_by_rank(struct sources *sources, struct source source)
{
	size_t place = sources->count;

	for (; place && sources->items[place - 1].name > source.name; place--)
		if (place < MAX_SOURCES)
			sources->items[place] = sources->items[place - 1];
	if (place < MAX_SOURCES)
		sources->items[place] = source;
	sources->count += sources->count < MAX_SOURCES;
}

static void find_known(const struct table *table, struct sources *roles)
{
	for (int column = 0; column < table_column_count(table); column++) {
		double scale;
		const struct power_name *name = power_name_find(
			table_column_name(table, column), &scale);

		if (name)
			insert_by_rank(&roles[name->role],
				       source_at(table, column, name->role));
	}
}

static bool leads_with(const struct sources *sources, const char *stem)
{
	return sources->count && sources->items[0].name &&
	       text_starts_with(sources->items[0].name->stem, stem);
}

/* What a name means can depend on the tool that wrote it. */
static void apply_dialects(const struct power_options *options,
			   struct sources *roles)
{
	struct measure *time = &roles[ROLE_TIME].items[0].measure;

	/* rocprofwrap counts nanoseconds, and not since 1970. */
	if (leads_with(&roles[ROLE_POWER], "power_from_e") &&
	    isnan(time->scale))
		time->scale = 1e-9;
	/* Outside nvidia-smi, "index" most often numbers the rows. */
	if (leads_with(&roles[ROLE_DEVICE], "index") && !options->device &&
	    !leads_with(&roles[ROLE_POWER], "power.draw"))
		roles[ROLE_DEVICE].count = 0;
}

int power_columns_find(const struct table *table, const char *choice,
		       const char **unit)
{
	const char *colon = strrchr(choice, ':');
	int column = -1;
	char name[256];

	*unit = NULL;
	if (colon && colon - choice < (ptrdiff_t)sizeof(name)) {
		text_copy(name, (size_t)(colon - choice) + 1, choice);
		column = table_column(table, name);
	}
	if (column < 0)
		return table_column(table, choice);
	*unit = colon + 1;
	return column;
}

static int refuse_among(const struct table *table, const char *problem,
			const char *remedy, struct error *err)
{
	char names[200];

	table_list_columns(table, names, sizeof(names));
	return table_fail(table, err, "%s among %s%s", problem, names, remedy);
}

static int apply_choice(const struct table *table, const char *choice,
			enum role role, struct sources *sources,
			struct error *err)
{
	const char *unit;
	int column = power_columns_find(table, choice, &unit);
	struct measure *measure = &sources->items[0].measure;
	char problem[96];

	sources->count = 0;
	if (strcmp(choice, "none") == 0)
		return 0;
	TEXT_FORMAT(problem, "there is no column '%.64s'", choice);
	if (column < 0)
		return refuse_among(table, problem, "", err);
	sources->items[sources->count++] = source_at(table, column, role);
	if (unit)
		measure->scale = units_scale(unit, measure->quantity);
	if (unit && isnan(measure->scale))
		return table_fail(table, err, "'%.16s' is not a unit for %.64s",
				  unit, table_column_name(table, column));
	return 0;
}

/* Takes a column that we do not know, if no other could be meant. */
static int guess(const struct table *table, enum role role,
		 struct sources *sources, struct error *err)
{
	for (int column = 0; column < table_column_count(table); column++) {
		const char *name = table_column_name(table, column);

		if (!power_name_suggests(name, role))
			continue;
		if (sources->count)
			return table_fail(
				table, err,
				"both '%.64s' and '%.64s' may be meant; choose "
				"with --%s-column",
				table_column_name(
					table,
					sources->items[0].measure.column),
				name, role == ROLE_POWER ? "power" : "energy");
		sources->items[sources->count++] =
			source_at(table, column, role);
	}
	if (sources->count)
		input_notice(table_input(table), "reading the column '%.64s'",
			     table_column_name(
				     table, sources->items[0].measure.column));
	return 0;
}

/* A sensor's own figure is better than energy over the host's clock. */
static int settle_power(const struct table *table,
			const struct power_options *options,
			struct sources *roles, struct error *err)
{
	struct sources *power = &roles[ROLE_POWER];
	struct sources *energy = &roles[ROLE_ENERGY];

	if (options->columns[ROLE_ENERGY] && energy->count)
		power->count = 0;
	else if (!power->count && !options->columns[ROLE_POWER] &&
		 guess(table, ROLE_POWER, power, err) < 0)
		return -1;
	if (power->count) {
		energy->count = 0;
		return table_check_unique(table, power->items[0].measure.column,
					  err);
	}
	if (!energy->count && guess(table, ROLE_ENERGY, energy, err) < 0)
		return -1;
	if (!energy->count)
		return refuse_among(
			table,
			"there is no column of power, energy or kernel names",
			"; name one with --power-column or --energy-column",
			err);
	if (!roles[ROLE_TIME].count)
		return refuse_among(table,
				    "energy needs a column of time, and there "
				    "is none",
				    "; name one with --time-column", err);
	return table_check_unique(table, energy->items[0].measure.column, err);
}

int power_columns_choose(const struct table *table,
			 const struct power_options *options,
			 struct sources roles[ROLE_COUNT], struct error *err)
{
	memset(roles, 0, ROLE_COUNT * sizeof(*roles));
	find_known(table, roles);
	apply_dialects(options, roles);
	for (int role = 0; role < ROLE_COUNT; role++)
		if (options->columns[role] &&
		    apply_choice(table, options->columns[role], role,
				 &roles[role], err) < 0)
			return -1;
	return settle_power(table, options, roles, err);
}
