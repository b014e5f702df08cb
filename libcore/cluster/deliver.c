#include "cluster/keeper.h"
#include "cluster/spool.h"
#include "node/outbox.h"
#include "node/state.h"
#include "util/log.h"

/* Files that do not fit are renewed after the next job, or by "minos ingest".
 */
#define PUBLISH_SHARE_OF_TIMEOUT 0.1

int outbox_deliver(const struct config *config, struct error *err)
{
	struct backlog outbox;
	struct keeper keeper;
	struct error problem;
	int rc;

	if (cluster_is_configured(config))
		return 0;
	if (spool_measure(state_outbox(config).text, &outbox, err) < 0)
		return -1;
	if (!outbox.files)
		return 0;
	rc = keeper_open(&keeper, config, err);
	if (rc == 0)
		rc = keeper_take_records(&keeper, err);
	if (rc == 0 && keeper.intake.for_others &&
	    keeper_publish(&keeper,
			   state_deadline(config, PUBLISH_SHARE_OF_TIMEOUT),
			   &problem) < 0)
		log_error(0, "users' files are not up to date: %s",
			  problem.text);
	keeper_close(&keeper);
	return rc;
}
