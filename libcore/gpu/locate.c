#include "gpu/locate.h"

#include <string.h>

#include "util/text.h"

static const struct gpu_unit *
by_map(const char *map, const struct gpu_units *units, uint32_t index)
{
	char address[GPU_ADDRESS_SIZE];

	for (uint32_t position = 0; position <= index; position++)
		if (!text_list_next(&map, address, sizeof(address)))
			return NULL;
	/* The domain may be left out, as lspci does. */
	for (size_t i = 0; i < units->count; i++) {
		const char *full = units->items[i].id.address;

		if (strcasecmp(full, address) == 0 ||
		    (text_starts_with(full, "0000:") &&
		     strcasecmp(full + 5, address) == 0))
			return &units->items[i];
	}
	return NULL;
}

static const struct gpu_unit *by_device(const struct gres *gres,
					const struct gpu_units *units,
					uint32_t index)
{
	dev_t device = index < gres->count ? gres->devices[index] : 0;

	for (size_t i = 0; device && i < units->count; i++)
		if (units->items[i].devices[0] == device ||
		    units->items[i].devices[1] == device)
			return &units->items[i];
	return NULL;
}

static size_t count_units(const struct gpu_units *units,
			  const struct gpu_id *id)
{
	size_t count = 0;

	for (size_t i = 0; i < units->count; i++)
		count += gpu_id_equal(&units->items[i].id, id);
	return count;
}

static void fill_claim(const struct gpu_units *held,
		       const struct gpu_units *all, struct gpu_claim *claim)
{
	for (size_t i = 0; i < held->count; i++) {
		const struct gpu_id *id = &held->items[i].id;
		size_t at = 0;

		while (at < claim->count && !gpu_id_equal(&claim->ids[at], id))
			at++;
		if (at == claim->count)
			claim->ids[claim->count++] = *id;
		if (count_units(held, id) < count_units(all, id))
			claim->sharing = "the job holds only some partitions "
					 "of a GPU, which has one clock";
	}
}

/* The ways to number a node's GPUs. */
struct numbering {
	const char *map;
	const struct gres *gres; /* NULL unless Slurm's files decide */
	struct gpu_units all;
	struct gpu_units detected; /* in AutoDetect's order, if that is on */
};

static const struct gpu_unit *by_position(const struct gpu_units *units,
					  uint32_t index)
{
	return index < units->count ? &units->items[index] : NULL;
}

static int find_unit(const struct numbering *numbering, const char *text,
		     struct gpu_unit *found, struct error *err)
{
	const struct gres *gres = numbering->gres;
	const struct gpu_unit *unit;
	uint32_t index;

	if (!text_to_u32(text, &index) || index >= GPU_MAX)
		return fail(err, "'%s' is not a GPU index", text);
	if (numbering->map[0])
		unit = by_map(numbering->map, &numbering->all, index);
	else if (!gres)
		unit = by_position(&numbering->all, index);
	else if (gres->autodetect && !gres->count)
		unit = by_position(&numbering->detected, index);
	else
		unit = by_device(gres, &numbering->all, index);
	if (!unit)
		return fail(err,
			    "GPU index %u is not a GPU that Minos knows on "
			    "this node",
			    index);
	/* Which of the two wins has changed between Slurm's releases. */
	if (gres && gres->autodetect &&
	    !(index < numbering->detected.count &&
	      gpu_id_equal(&unit->id, &numbering->detected.items[index].id)))
		return fail(err,
			    "File and AutoDetect in gres.conf disagree on GPU "
			    "index %u; set map under [gpu]",
			    index);
	*found = *unit;
	return 0;
}

static int list_detected(const struct config *config, const struct gres *gres,
			 struct gpu_units *units, struct error *err)
{
	bool by_files = strcasecmp(gres->detector, "nvidia") == 0;
	enum gpu_backend backend = GPU_BACKEND_AUTO;

	if (by_files || strcasecmp(gres->detector, "nvml") == 0)
		backend = GPU_BACKEND_NVIDIA;
	else if (strcasecmp(gres->detector, "rsmi") == 0)
		backend = GPU_BACKEND_AMD;
	if (gpu_list(config, GPU_ORDER_AUTODETECT, units, err) < 0)
		return -1;
	if (units->items[0].id.backend != backend)
		return fail(err, "AutoDetect=%s does not list the %s GPUs",
			    gres->detector,
			    gpu_backend_names[units->items[0].id.backend]);
	/* Slurm does without NVML then, and may go by either order. */
	for (size_t i = 1; by_files && i < units->count; i++)
		if (units->items[i].devices[0] < units->items[i - 1].devices[0])
			return fail(err, "the device files are not in NVML's "
					 "order");
	return 0;
}

int gpu_locate(const struct config *config, const struct gres *gres,
	       const char *indexes, struct gpu_claim *claim, struct error *err)
{
	struct numbering numbering = { .map = config->gpu.map };
	struct gpu_units held = { .count = 0 };
	char item[16];

	if (!config->gpu.map[0] && config->gpu.backend != GPU_BACKEND_SIMULATED)
		numbering.gres = gres;
	if (gpu_list(config, GPU_ORDER_ADDRESS, &numbering.all, err) < 0)
		return -1;
	if (numbering.gres && gres->autodetect &&
	    list_detected(config, gres, &numbering.detected, err) < 0)
		return fail_wrap(
			err,
			"cannot tell AutoDetect's order (set map under [gpu])");
	while (held.count < GPU_MAX &&
	       text_list_next(&indexes, item, sizeof(item)))
		if (find_unit(&numbering, item, &held.items[held.count++],
			      err) < 0)
			return -1;
	*claim = (struct gpu_claim){
		.sharing =
			gres && gres->shared
				? "this node shares GPUs through shards or MPS"
				: NULL
	};
	fill_claim(gres || held.count ? &held : &numbering.all, &numbering.all,
		   claim);
	return claim->count ? 0 : fail(err, "the job has no GPU on this node");
}
