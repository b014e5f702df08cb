#include "classes/classes_json.h"

static json_t *describe_power(const struct classes *classes)
{
	const struct dendrogram *tree = &classes->tree;
	json_t *leaves = json_array();
	json_t *heights = json_array();
	json_t *merges = json_array();
	json_t *rows = json_array();

	for (size_t i = 0; i < tree->leaf_count; i++)
		leaves = json_with_item(
			leaves, json_string(classes->spiking.items[i]->name));
	for (size_t i = 0; i + 1 < tree->leaf_count; i++) {
		heights = json_with_item(heights,
					 json_real(tree->merges[i].height));
		merges = json_with_item(
			merges,
			json_pack("[I, I]", (json_int_t)tree->merges[i].left,
				  (json_int_t)tree->merges[i].right));
	}
	for (size_t i = 0; i < classes->power_count; i++) {
		const struct power_class *class = &classes->power[i];

		rows = json_with_item(
			rows,
			json_pack("{s:s, s:I, s:f, s:f}", "class",
				  power_kind_names[class->kind], "workloads",
				  (json_int_t) class->branch.size, "p90",
				  class->p90, "over_tdp_pct",
				  100 * class->share_over_tdp));
	}
	return json_pack("{s:f, s:o, s:o, s:o, s:o}", "bin_width",
			 classes->bin_width, "workloads", leaves, "merges",
			 merges, "merge_heights", heights, "classes", rows);
}

static json_t *describe_utilization(const struct classes *classes)
{
	const struct partition *partition = &classes->partition;
	json_t *rows = json_array();

	for (size_t c = 0; c < partition->k; c++)
		rows = json_with_item(
			rows,
			json_pack("{s:I, s:s, s:I, s:f, s:f}", "cluster",
				  (json_int_t)c + 1, "class",
				  util_kind_names[classes_cluster_kind(classes,
								       c)],
				  "workloads", (json_int_t)partition->sizes[c],
				  "sm_util", partition->centers[c].y,
				  "dram_util", partition->centers[c].x));
	return json_pack("{s:o, s:o, s:o}", "k",
			 partition->k ? json_integer((json_int_t)partition->k)
				      : json_null(),
			 "silhouette", json_real_or_null(partition->silhouette),
			 "classes", rows);
}

static json_t *describe_workload(const struct workload *workload)
{
	return json_pack("{s:s, s:n, s:o, s:n, s:n, s:o, s:o}", "name",
			 workload->name, "power_class", "p90",
			 json_real_or_null(histogram_percentile(
				 &workload->histogram, PERCENTILE_P90)),
			 "utilization_class", "cluster", "sm_util",
			 json_real_or_null(workload->sm_pct), "dram_util",
			 json_real_or_null(workload->dram_pct));
}

static json_t *describe_workloads(const struct classes *classes,
				  const struct workload_set *set)
{
	json_t *rows = json_array();
	int rc = 0;

	for (size_t i = 0; i < set->count; i++)
		rows = json_with_item(rows, describe_workload(&set->items[i]));
	for (size_t place = 0; place < classes->spiking.count; place++) {
		const struct workload *workload =
			classes->spiking.items[classes->tree.order[place]];
		enum power_kind kind = classes_power_kind(classes, place);

		rc |= json_object_set_new(
			json_array_get(rows, (size_t)(workload - set->items)),
			"power_class", json_string(power_kind_names[kind]));
	}
	for (size_t i = 0; i < classes->active.count; i++) {
		json_t *row = json_array_get(
			rows, (size_t)(classes->active.items[i] - set->items));
		enum util_kind kind = classes_util_kind(classes, i);

		rc |= json_object_set_new(row, "utilization_class",
					  json_string(util_kind_names[kind]));
		if (classes->partition.k)
			rc |= json_object_set_new(
				row, "cluster",
				json_integer(classes->partition.clusters[i] +
					     1));
	}
	if (rc == 0)
		return rows;
	json_decref(rows);
	return NULL;
}

json_t *classes_to_json(const struct classes *classes,
			const struct workload_set *set)
{
	return json_pack("{s:s, s:s, s:o, s:o, s:o}", "basis", classes->basis,
			 "source", util_source_names[classes->source], "power",
			 describe_power(classes), "utilization",
			 describe_utilization(classes), "workloads",
			 describe_workloads(classes, set));
}
