/*
 * minos-epilog [CONFIG]: run by the plugin, or from Slurm's Epilog=.
 * minos-epilog --abandon CONFIG JOB CAUSE: run by the plugin when another
 * helper has failed.
 * It exits with 0 whatever happens, since anything else would drain the node.
 */
#include <stdlib.h>
#include <string.h>

#include "config/config.h"
#include "node/finish.h"
#include "node/state.h"
#include "util/log.h"
#include "util/text.h"

int main(int argc, char **argv)
{
	static struct config config;
	bool abandon = argc == 5 && strcmp(argv[1], "--abandon") == 0;
	struct closing closing = { .in_epilog = true };
	uint32_t worst_status = 0;
	struct error problem;

	if (!text_to_u32(abandon ? argv[3] : getenv("SLURM_JOB_ID"),
			 &closing.job_id)) {
		log_error(0, "SLURM_JOB_ID is not set: this program is for "
			     "Slurm's epilog");
		return 0;
	}
	if (!abandon && !getenv("SLURM_JOB_GPUS"))
		return 0;
	/* The prolog reports a wrong line; the clocks must come back
	 * regardless. */
	config_load(&config, argv[1 + abandon], &problem);
	log_open(config.node.log_file);
	text_to_u32(getenv("SLURM_JOB_DERIVED_EC"), &worst_status);
	closing.a_step_failed = worst_status != 0;
	if (state_prepare(&config, &problem) < 0)
		log_error(closing.job_id, "%s", problem.text);
	else if (abandon)
		node_abandon(&config, closing.job_id, argv[4]);
	else
		node_finish(&config, &closing);
	return 0;
}
