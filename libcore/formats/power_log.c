#include "formats/power_log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/number.h"
#include "formats/power_series.h"
#include "util/array.h"
#include "util/text.h"

/* Above any GPU; below 65535, and an idle GPU's power in milliwatts. */
#define MAX_POWER_W 10000
#define ID_SIZE 64

struct logged_gpu {
	char host[ID_SIZE];
	char device[ID_SIZE];
	bool wanted;
	bool started;
	struct power_series series;
};

struct power_log {
	const struct input *input;
	const struct power_options *options;
	double tdp_w;
	struct logged_gpu *gpus;
	size_t gpu_count;
	size_t latest; /* the GPU of the last reading */
	struct skipped blank;
	struct skipped impossible;
};

struct power_log *power_log_create(const struct input *input,
				   const struct power_options *options)
{
	struct power_log *log = calloc(1, sizeof(*log));

	if (log) {
		log->input = input;
		log->options = options;
		log->tdp_w = options->tdp_w;
	}
	return log;
}

void power_log_destroy(struct power_log *log)
{
	if (log)
		free(log->gpus);
	free(log);
}

/* "3" also names "card3" and "GPU 3". */
static bool names_device(const char *wanted, const char *device)
{
	return strcasecmp(wanted, device) == 0 ||
	       (is_digit(*wanted) &&
		strcmp(wanted, device + strcspn(device, "0123456789")) == 0);
}

static struct logged_gpu *add_gpu(struct power_log *log,
				  const struct power_reading *reading,
				  struct error *err)
{
	const char *wanted = log->options->device;
	struct logged_gpu *gpus;
	struct logged_gpu *gpu;

	if (log->gpu_count == POWER_LOG_MAX_GPUS) {
		error_set(err,
			  "there are more GPUs than the limit of %d; if the "
			  "column that tells them apart does no such thing, "
			  "give --device-column none",
			  POWER_LOG_MAX_GPUS);
		return NULL;
	}
	gpus = array_grow(log->gpus, log->gpu_count, sizeof(*gpus));
	if (!gpus) {
		error_set(err, "out of memory");
		return NULL;
	}
	log->gpus = gpus;
	log->latest = log->gpu_count++;
	gpu = &gpus[log->latest];
	TEXT_COPY(gpu->host, reading->host);
	TEXT_COPY(gpu->device, reading->device);
	gpu->wanted = !wanted || names_device(wanted, gpu->device);
	return gpu;
}

static bool same_id(const char *kept, const char *id)
{
	return *kept == *id && (!*id || strncmp(kept, id, ID_SIZE - 1) == 0);
}

static struct logged_gpu *find_gpu(struct power_log *log,
				   const struct power_reading *reading,
				   struct error *err)
{
	/* GPUs take turns, so the one after the latest is the likeliest. */
	for (size_t tried = 0; tried < log->gpu_count; tried++) {
		struct logged_gpu *gpu;

		if (++log->latest == log->gpu_count)
			log->latest = 0;
		gpu = &log->gpus[log->latest];
		if (same_id(gpu->device, reading->device) &&
		    same_id(gpu->host, reading->host))
			return gpu;
	}
	return add_gpu(log, reading, err);
}

static int start_gpu(struct power_log *log, struct logged_gpu *gpu,
		     double limit_w, struct error *err)
{
	if (log->tdp_w == 0) {
		if (!(limit_w >= 1 && limit_w <= MAX_POWER_W))
			return fail(err,
				    "the log does not state the GPU's power "
				    "limit; give its TDP with --tdp");
		log->tdp_w = limit_w;
		input_notice(log->input,
			     "taking its power limit, %g W, for the TDP",
			     limit_w);
	}
	power_series_start(&gpu->series, log->tdp_w, log->options->filter);
	gpu->started = true;
	return 0;
}

int power_log_add(struct power_log *log, const struct power_reading *reading,
		  size_t line, struct error *err)
{
	struct logged_gpu *gpu;

	if (isnan(reading->power_w) &&
	    (isnan(reading->energy_j) || isnan(reading->time_s))) {
		skipped_add(&log->blank, line);
		return 0;
	}
	if (reading->power_w < 0 || reading->power_w > MAX_POWER_W) {
		skipped_add(&log->impossible, line);
		return 0;
	}
	gpu = find_gpu(log, reading, err);
	if (!gpu)
		return -1;
	if (!gpu->wanted)
		return 0;
	if (!gpu->started && start_gpu(log, gpu, reading->limit_w, err) < 0)
		return -1;
	power_series_add(&gpu->series, reading);
	return 0;
}

static int refuse_device(const struct power_log *log, struct error *err)
{
	char known[256] = "";

	for (size_t i = 0; i < log->gpu_count; i++)
		TEXT_APPEND(known, "%s%s", i ? ", " : "", log->gpus[i].device);
	return fail(err, "%s has no readings of device '%.64s', %s%s",
		    input_name(log->input), log->options->device,
		    known[0] ? "only of " : "and names no devices", known);
}

static int check_usable(const struct power_log *log, struct error *err)
{
	const char *name = input_name(log->input);
	uint64_t readings = 0;
	uint64_t rejected = 0;
	bool sampled = false;

	for (size_t i = 0; i < log->gpu_count; i++) {
		const struct power_series *series = &log->gpus[i].series;

		readings += series->readings;
		rejected += series->meter.rejected;
		sampled |= series->profiler.primed || series->holds_first;
	}
	if (log->impossible.count > readings)
		return fail(
			err,
			"%s:%zu: the power is not from 0 to %d W; if it has "
			"another unit, say so, as in --power-column NAME:mW",
			name, log->impossible.first_line, MAX_POWER_W);
	if (!log->gpu_count)
		return fail(err, "%s has no power readings", name);
	if (!readings)
		return refuse_device(log, err);
	if (!sampled || 2 * rejected > readings)
		return fail(err,
			    "%s: the energy does not rise as a running total "
			    "would at a TDP of %g W",
			    name, log->tdp_w);
	if (rejected)
		input_notice(log->input,
			     "skipped %zu of the energy counter's steps, which "
			     "stood still, went back or leapt",
			     (size_t)rejected);
	return 0;
}

int power_log_finish(struct power_log *log, struct power_summary *summary,
		     struct error *err)
{
	input_report(log->input, &log->blank, "row", "without a reading");
	if (check_usable(log, err) < 0)
		return -1;
	input_report(log->input, &log->impossible, "row",
		     "with an impossible power");
	if (summary->gpus && summary->tdp_w != log->tdp_w)
		return fail(err,
			    "%s states a limit of %g W, and the log before it "
			    "%g W; give the TDP with --tdp",
			    input_name(log->input), log->tdp_w, summary->tdp_w);
	summary->tdp_w = log->tdp_w;
	for (size_t i = 0; i < log->gpu_count; i++)
		if (log->gpus[i].started)
			power_series_finish(&log->gpus[i].series, summary);
	return 0;
}

struct power_means power_means(const struct power_summary *summary)
{
	const struct profile *profile = &summary->profile;

	/* Seconds and bare readings cannot be weighed against each other. */
	if (summary->untimed_gpus &&
	    summary->untimed_gpus < summary->gpus - summary->idle_gpus)
		return (struct power_means){ NAN, NAN, NAN };
	return (struct power_means){
		profile_power_w(profile),
		summary->gpus_without_sm ? NAN : profile_sm_pct(profile),
		summary->gpus_without_dram ? NAN : profile_dram_pct(profile),
	};
}

void power_profile(const struct power_summary *summary, struct profile *profile)
{
	*profile = summary->profile;
	profile->active_s = profile->sm_pct_s = profile->dram_pct_s = 0;
	if (summary->untimed_gpus)
		profile->sampled_s = profile->energy_j = 0;
}
