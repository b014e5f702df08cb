#include "node/agreement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cluster/account.h"
#include "util/clock.h"
#include "util/json.h"
#include "util/text.h"

/* A job's prologs run together, so an older accord is another job's. */
#define ACCORD_LIFETIME_S 3600

static const struct field accord_fields[] = {
	FIELD_STRUCT(struct accord, decision, decision_fields),
	FIELD_STRUCT(struct accord, guard, guard_plan_fields),
	FIELD(struct accord, model),
	FIELD(struct accord, top_mhz),
	FIELD(struct accord, published_at),
	FIELD_END,
};

static const struct field order_fields[] = {
	FIELD(struct order, number),
	FIELD_RANGE(struct order, clock_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_RANGE(struct order, at, 0, 1e11),
	FIELD(struct order, reason),
	FIELD_END,
};

/* Names of clusters and nodes reach no path but as this. */
static uint64_t digest(const char *name)
{
	return text_hash(TEXT_HASH_START, name, strlen(name));
}

/* Without a shared directory, the nodes can only be on the store's own host. */
static struct path job_path(const struct config *config, const struct job *job,
			    const char *name)
{
	const char *shared = config->cluster.shared_dir;

	return path_of("%s/decisions/%u.%u.%016" PRIx64 "/%s",
		       shared[0] ? shared
				 : path_parent(config->store.path).text,
		       job->id, job->restart, digest(job->cluster), name);
}

static int enter(const struct config *config, const struct job *job,
		 struct error *err)
{
	if (cluster_become_user(config, err) < 0)
		return -1;
	return dir_make_trusted(job_path(config, job, "").text, 0700, err);
}

/* Returns 1 with the file's content, 0 if there is no such file, or -1. */
static int load(const struct path *path, const struct field *fields,
		void *owner, struct error *err)
{
	json_t *json = json_read_file(path->text, err);
	int rc;

	if (!json)
		return errno == ENOENT ? 0 : -1;
	rc = json_to_fields(json, fields, owner, err) < 0
		     ? fail_wrap(err, "%s", path->text)
		     : 1;
	json_decref(json);
	return rc;
}

static struct path ack_path(const struct config *config, const struct job *job,
			    uint32_t number)
{
	return job_path(
		config, job,
		path_of("ack.%u.%016" PRIx64, number, digest(job->node)).text);
}

static int acknowledge(const struct config *config, const struct job *job,
		       uint32_t number, struct error *err)
{
	struct path path = ack_path(config, job, number);
	int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
		      0600);

	if (fd < 0)
		return fail_errno(err, "cannot create %s", path.text);
	file_close(&fd);
	if (number)
		unlink(ack_path(config, job, number - 1).text);
	return 0;
}

int agreement_join(const struct config *config, const struct job *job,
		   struct accord *accord, struct error *err)
{
	struct path draft = job_path(
		config, job,
		path_of(".accord.%016" PRIx64, digest(job->node)).text);
	struct path path = job_path(config, job, "accord");
	int found = enter(config, job, err) < 0
			    ? -1
			    : load(&path, accord_fields, accord, err);

	/* Of all the ways to create a file only once, link works on every NFS.
	 */
	if (found == 0) {
		accord->published_at = clock_epoch_s();
		if (json_write_file(draft.text,
				    json_from_fields(accord_fields, accord),
				    FILE_SURVIVES_POWER_LOSS, err) < 0)
			return -1;
		if (link(draft.text, path.text) < 0 && errno != EEXIST)
			return fail_errno(err, "cannot create %s", path.text);
		unlink(draft.text);
		found = load(&path, accord_fields, accord, err);
	}
	if (found <= 0)
		return -1;
	if (!(fabs(clock_epoch_s() - accord->published_at) < ACCORD_LIFETIME_S))
		return fail(err, "%s is left from another job", path.text);
	return acknowledge(config, job, 0, err);
}

static int write_veto(const struct config *config, const struct job *job,
		      const char *cause, struct error *err)
{
	struct path path = job_path(config, job, "veto");
	char text[REASON_SIZE];

	TEXT_FORMAT(text, "%s: %s", job->node, cause);
	return file_exists(path.text)
		       ? 0
		       : file_replace(path.text, text, strlen(text),
				      FILE_SURVIVES_POWER_LOSS, err);
}

int agreement_veto(const struct config *config, const struct job *job,
		   const char *cause, struct error *err)
{
	return enter(config, job, err) < 0
		       ? -1
		       : write_veto(config, job, cause, err);
}

struct count {
	char prefix[24];
	uint32_t acks;
};

static int count_ack(const char *name, void *context, struct error *err)
{
	struct count *count = context;

	(void)err;
	count->acks += text_starts_with(name, count->prefix);
	return 0;
}

int agreement_exchange(const struct config *config, const struct job *job,
		       const struct errand *errand, struct bulletin *bulletin,
		       struct error *err)
{
	struct path dir = job_path(config, job, "");
	struct path order = job_path(config, job, "order");
	struct count count = { .acks = 0 };
	int fd;

	*bulletin = (struct bulletin){ 0 };
	if (cluster_become_user(config, err) < 0)
		return -1;
	/* Opening the directory makes NFS forget that a file was not there. */
	fd = open(dir.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(err, "cannot open %s", dir.text);
	file_close(&fd);
	if ((errand->veto[0] &&
	     write_veto(config, job, errand->veto, err) < 0) ||
	    (errand->order.number &&
	     json_write_file(order.text,
			     json_from_fields(order_fields, &errand->order),
			     FILE_SURVIVES_POWER_LOSS, err) < 0) ||
	    load(&order, order_fields, &bulletin->order, err) < 0 ||
	    (bulletin->order.number > errand->acknowledged &&
	     acknowledge(config, job, bulletin->order.number, err) < 0))
		return -1;
	file_read_text(job_path(config, job, "veto").text, bulletin->veto,
		       sizeof(bulletin->veto), err);
	TEXT_CLEAN(bulletin->veto, bulletin->veto);
	TEXT_FORMAT(count.prefix, "ack.%u.", bulletin->order.number);
	if (errand->counts_acks &&
	    dir_each(dir.text, count_ack, &count, err) < 0)
		return -1;
	bulletin->acks = count.acks;
	return 0;
}

int agreement_remove(const struct config *config, const struct job *job,
		     struct error *err)
{
	return cluster_become_user(config, err) < 0
		       ? -1
		       : dir_remove(job_path(config, job, "").text, err);
}
