#include "profile/profile_json.h"

#include <math.h>

/* Far above a year of 100,000 GPUs at 1 kHz, and safe to sum and scale. */
#define MAX_COUNT 1e16
#define MAX_SUM 1e20

static const struct field profile_fields[] = {
	FIELD_RANGE(struct profile, samples, 0, MAX_COUNT),
	FIELD_RANGE(struct profile, sampled_s, 0, MAX_SUM),
	FIELD_RANGE(struct profile, energy_j, 0, MAX_SUM),
	FIELD_RANGE(struct profile, active_s, 0, MAX_SUM),
	FIELD_RANGE(struct profile, sm_pct_s, 0, MAX_SUM),
	FIELD_RANGE(struct profile, dram_pct_s, 0, MAX_SUM),
	FIELD_END,
};

/* The counts from the first occupied bin to the last. */
static json_t *occupied_counts(const struct histogram *histogram, size_t *first)
{
	json_t *counts = json_array();
	size_t end = HISTOGRAM_BINS;

	while (end > 0 && !histogram->counts[end - 1])
		end--;
	for (*first = 0; *first < end && !histogram->counts[*first];)
		++*first;
	for (size_t bin = *first; bin < end; bin++)
		counts = json_with_item(
			counts,
			json_integer((json_int_t)histogram->counts[bin]));
	return counts;
}

json_t *profile_to_json(const struct profile *profile)
{
	json_t *json = json_from_fields(profile_fields, profile);
	size_t first_bin;
	json_t *counts = occupied_counts(&profile->histogram, &first_bin);
	json_t *spikes = json_pack("{s:f, s:i, s:o}", "peak_ratio",
				   profile->histogram.peak_ratio, "first_bin",
				   (int)first_bin, "counts", counts);

	return json_with_member(json, "spikes", spikes);
}

int profile_from_json(const json_t *json, struct profile *profile,
		      struct error *err)
{
	struct histogram *histogram = &profile->histogram;
	json_int_t first_bin;
	json_t *counts;
	json_t *count;
	size_t i;

	*profile = (struct profile){ 0 };
	if (json_to_fields(json, profile_fields, profile, err) < 0)
		return fail_wrap(err, "profile");
	if (json_unpack(json_object_get(json, "spikes"), "{s:F, s:I, s:o}",
			"peak_ratio", &histogram->peak_ratio, "first_bin",
			&first_bin, "counts", &counts) < 0 ||
	    !json_is_array(counts) || first_bin < 0 ||
	    (size_t)first_bin + json_array_size(counts) > HISTOGRAM_BINS)
		return fail(err, "profile: malformed spike histogram");
	json_array_foreach (counts, i, count) {
		json_int_t value =
			json_is_integer(count) ? json_integer_value(count) : -1;

		if (value < 0 ||
		    (double)histogram->spikes + (double)value > MAX_COUNT)
			return fail(err,
				    "profile: a spike count is out of range");
		histogram->counts[(size_t)first_bin + i] = (uint64_t)value;
		histogram->spikes += (uint64_t)value;
	}
	return 0;
}
