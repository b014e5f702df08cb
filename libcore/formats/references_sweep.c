/* From a sweep table, and the files that it names, to references. */
#include <math.h>

#include "formats/references.h"
#include "util/text.h"

struct sweep {
	const char *name;
	enum util_source source;
	const struct analysis_options *options;
};

static int read_files(const struct sweep_row *row,
		      const struct analysis_options *options,
		      struct analysis *files, struct error *err)
{
	if (row->trace &&
	    analysis_add_file(files, row->trace, options, err) < 0)
		return -1;
	if (files->kernels.launches)
		return fail(err, "%s is a profiler's output, not a power log",
			    row->trace);
	if (!row->kernels)
		return 0;
	if (analysis_add_file(files, row->kernels, options, err) < 0)
		return -1;
	return files->kernels.launches
		       ? 0
		       : fail(err, "%s is a power log, not a profiler's output",
			      row->kernels);
}

/* What the table says goes before what its trace shows. */
static struct power_means row_means(const struct sweep_row *row,
				    const struct analysis *files,
				    enum util_source source)
{
	struct power_means means = power_means(&files->power);

	if (!isnan(row->power_w))
		means.power_w = row->power_w;
	if (source != UTIL_SOURCE_ACTIVITY ||
	    !isnan(row->sm_pct + row->dram_pct)) {
		means.sm_pct = row->sm_pct;
		means.dram_pct = row->dram_pct;
	}
	return means;
}

static void add_run(struct reference_point *point, const struct sweep_row *row,
		    const struct analysis *files, enum util_source source)
{
	struct power_means means = row_means(row, files, source);
	struct profile profile;

	power_profile(&files->power, &profile);
	if (!isnan(means.sm_pct + means.dram_pct)) {
		profile.active_s = row->runtime_s;
		profile.sm_pct_s = means.sm_pct * row->runtime_s;
		profile.dram_pct_s = means.dram_pct * row->runtime_s;
	}
	profile_merge(&point->profile, &profile);
	/* Repeats without a power are taken to draw what the others do. */
	if (isnan(means.power_w))
		means.power_w = point->energy_j / point->gpu_s;
	else if (isnan(point->energy_j))
		point->energy_j = means.power_w * point->gpu_s;
	point->energy_j += means.power_w * row->runtime_s;
	point->gpu_s += row->runtime_s;
}

static struct reference_point *point_at(struct reference *reference,
					uint32_t clock_mhz)
{
	size_t count = reference->point_count;
	struct reference_point *point;

	if (count && reference->points[count - 1].clock_mhz == clock_mhz)
		return &reference->points[count - 1];
	point = reference_add_point(reference);
	if (point) {
		point->clock_mhz = clock_mhz;
		point->energy_j = NAN;
	}
	return point;
}

static int add_row(const struct sweep *sweep, const struct sweep_row *row,
		   struct reference *reference, struct error *err)
{
	struct reference_point *point = point_at(reference, row->clock_mhz);
	struct analysis files = { 0 };

	if (!point || reference_add_runtime(point, row->runtime_s) < 0)
		return fail_memory(err);
	if (read_files(row, sweep->options, &files, err) < 0)
		return fail_wrap(err, "%s:%zu", sweep->name, row->line);
	add_run(point, row, &files, sweep->source);
	if (row->app[0])
		TEXT_COPY(reference->app, row->app);
	/* Clocks rise from row to row, so the highest one's profile stays. */
	if (files.kernels.launches) {
		reference->util_source = UTIL_SOURCE_KERNEL;
		reference->sm_pct = kernels_sm_pct(&files.kernels);
		reference->dram_pct = kernels_dram_pct(&files.kernels);
	}
	return 0;
}

int references_from_sweep(const struct sweep_table *table,
			  const char *table_name, enum util_source source,
			  const struct analysis_options *options,
			  struct reference_set *set, struct error *err)
{
	struct sweep sweep = { table_name, source, options };

	for (size_t first = 0, count; first < table->count; first += count) {
		const struct sweep_row *rows = &table->rows[first];
		struct reference *reference = reference_add(set);

		if (!reference)
			return fail_memory(err);
		TEXT_COPY(reference->name, rows->workload);
		reference->tdp_w = options->power.tdp_w;
		reference->min_mhz = rows->clock_mhz;
		reference->top_mhz = table->top_mhz;
		reference->util_source = source;
		count = sweep_table_span(table, first);
		for (size_t i = 0; i < count; i++)
			if (add_row(&sweep, &rows[i], reference, err) < 0)
				return -1;
	}
	return 0;
}
