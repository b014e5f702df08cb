/*
 * The SPANK entry points. On a node each returns 0 whatever happens: an error,
 * a crash or a hang there drains the node or costs the job.
 */
#include "spank/plugin.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define CONFIG_ARGUMENT "config="

SPANK_PLUGIN(minos, 1)

static struct config config;
static const char *config_path = "";

/* A wrong line is reported by the prolog, which then leaves jobs uncapped. */
static bool load_config(int argc, char **argv)
{
	struct error ignored;

	for (int i = 0; i < argc; i++)
		if (text_starts_with(argv[i], CONFIG_ARGUMENT))
			config_path = argv[i] + strlen(CONFIG_ARGUMENT);
	return config_load(&config, config_path, &ignored) == 0;
}

static bool has_gpus(void)
{
	const char *gpus = getenv("SLURM_JOB_GPUS");

	return gpus && *gpus;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	if (spank_context() != S_CTX_SLURMD)
		submit_register_options(spank);
	return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	bool sound;

	if (spank_context() == S_CTX_SLURMD)
		return 0;
	sound = load_config(argc, argv);
	if (spank_context() == S_CTX_REMOTE)
		step_begin(spank, &config);
	else
		submit_describe_job(spank, &config, sound);
	return 0;
}

int slurm_spank_user_init(spank_t spank, int argc, char **argv)
{
	(void)spank;
	(void)argc;
	(void)argv;
	step_greet();
	return 0;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	step_task_exit(spank, &config);
	return 0;
}

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv)
{
	(void)spank;
	if (has_gpus()) {
		load_config(argc, argv);
		hooks_prolog(&config, config_path);
	}
	return 0;
}

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
	(void)spank;
	if (has_gpus()) {
		load_config(argc, argv);
		hooks_epilog(&config, config_path);
	}
	return 0;
}
