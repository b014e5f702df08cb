/* What slurm.conf and gres.conf mean for Minos. */
#include <string.h>

#include "doctor/checks.h"
#include "gpu/slurm_conf.h"
#include "util/text.h"

struct slurm_settings {
	struct path plugstack;
	char prolog_flags[256];
	bool has_prolog;
};

static int read_line(const struct slurm_line *line, void *context,
		     struct error *err)
{
	struct slurm_settings *settings = context;
	const char *plugstack = slurm_line_value(line, "PlugStackConfig");
	const char *flags = slurm_line_value(line, "PrologFlags");

	(void)err;
	if (plugstack)
		settings->plugstack = path_of("%s", plugstack);
	if (flags)
		TEXT_COPY(settings->prolog_flags, flags);
	settings->has_prolog |= slurm_line_value(line, "Prolog") != NULL;
	return 0;
}

static void check_prolog_flags(struct doctor *doctor, const char *flags)
{
	doctor->check = "prolog_flags";
	if (strcasestr(flags, "RunInJob")) {
		doctor_find(doctor, VERDICT_FAILURE,
			    "PrologFlags has RunInJob, which runs the prolog "
			    "inside the job");
		doctor_advise(doctor, "replace RunInJob by Contain in "
				      "slurm.conf");
	} else if (strcasestr(flags, "Contain") || strcasestr(flags, "X11")) {
		doctor_find(doctor, VERDICT_OK, "PrologFlags=%s", flags);
	} else {
		doctor_find(doctor, VERDICT_FAILURE,
			    "PrologFlags lacks Contain, so a node may miss the "
			    "start or the end of a job");
		doctor_advise(doctor,
			      "add Contain to PrologFlags in "
			      "slurm.conf, and restart Slurm's daemons");
	}
}

static void check_gpu_settings(struct doctor *doctor)
{
	doctor->check = "gpu_freq_def";
	if (doctor->gres.sets_gpu_freq) {
		doctor_find(doctor, VERDICT_FAILURE,
			    "GpuFreqDef is set, so every srun step overwrites "
			    "the cap");
		doctor_advise(doctor, "remove GpuFreqDef from slurm.conf");
	} else {
		doctor_find(doctor, VERDICT_OK, "GpuFreqDef is not set");
	}
	doctor->check = "sharing";
	if (doctor->gres.shared) {
		doctor_find(doctor, VERDICT_WARNING,
			    "this node offers shards or MPS, so none of its "
			    "jobs is capped");
		doctor_advise(doctor, "offer shard and mps only on nodes that "
				      "need no caps");
	} else {
		doctor_find(doctor, VERDICT_OK,
			    "this node offers neither shards nor MPS");
	}
}

void check_slurm(struct doctor *doctor)
{
	const char *slurm_conf = gres_slurm_conf();
	struct slurm_settings settings = { .plugstack = { "plugstack.conf" } };
	struct error problem;

	doctor->check = "slurm";
	if (!file_exists(slurm_conf)) {
		doctor_find(doctor, VERDICT_WARNING,
			    "there is no %s, so only minos run can work here",
			    slurm_conf);
		doctor_advise(doctor, "if this host has Slurm, name its "
				      "slurm.conf in SLURM_CONF");
		return;
	}
	if (slurm_conf_each(slurm_conf, read_line, &settings, &problem) < 0 ||
	    gres_read(slurm_conf, doctor->config->node.name, &doctor->gres,
		      &problem) < 0) {
		doctor_find(doctor, VERDICT_FAILURE, "%s", problem.text);
		doctor_advise(doctor, "correct Slurm's files; until then no "
				      "job is capped");
		return;
	}
	doctor->has_gres = true;
	if (settings.plugstack.text[0] != '/')
		settings.plugstack =
			path_of("%s/%s", path_parent(slurm_conf).text,
				settings.plugstack.text);
	check_plugin(doctor, settings.plugstack.text, settings.has_prolog);
	check_prolog_flags(doctor, settings.prolog_flags);
	check_gpu_settings(doctor);
}
