#include "cluster/shared.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster/spool.h"
#include "util/array.h"
#include "util/log.h"
#include "util/text.h"

static const char *const private_dirs[] = { "inbox", "rejected", "snapshots",
					    "decisions" };

int shared_init(struct shared *shared, const struct config *config,
		struct error *err)
{
	*shared = (struct shared){ config, { getuid(), getgid() } };
	return cluster_is_configured(config)
		       ? account_of_cluster(config, &shared->owner, err)
		       : 0;
}

struct path shared_path(const struct config *config, const char *name)
{
	return path_of("%s/%s",
		       cluster_is_configured(config)
			       ? config->cluster.shared_dir
			       : path_parent(config->store.path).text,
		       name);
}

int shared_check(const struct shared *shared, const char *name,
		 struct error *err)
{
	struct path path = shared_path(shared->config, name);
	struct stat status;

	if (stat(path.text, &status) < 0)
		return fail_errno(err, "cannot reach %s", path.text);
	return dir_make_trusted(path.text, 0700, err);
}

static struct path shard_path(const struct shared *shared, int shard)
{
	return path_of("%s/%x", shared_path(shared->config, "inbox").text,
		       shard);
}

static int make_layout(const struct shared *shared, struct error *err)
{
	if (shared_check(shared, "", err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LENGTH(private_dirs); i++)
		if (dir_make_trusted(
			    shared_path(shared->config, private_dirs[i]).text,
			    0700, err) < 0)
			return -1;
	for (int shard = 0; shard < INBOX_SHARDS; shard++)
		if (dir_make_trusted(shard_path(shared, shard).text, 0700,
				     err) < 0)
			return -1;
	return 0;
}

int shared_prepare(const struct shared *shared, struct error *err)
{
	if (account_assume(&shared->owner, err) < 0)
		return -1;
	return account_resume(make_layout(shared, err), err);
}

static int keep_rejected(const struct shared *shared,
			 const struct rejection *rejection, struct error *err)
{
	struct path dir = shared_path(shared->config, "rejected");
	struct path path = path_of("%s/%.200s", dir.text, rejection->name);
	char why[sizeof(struct error) + 1];

	text_clean(why, sizeof(why) - 1, rejection->reason);
	TEXT_APPEND(why, "\n");
	if (dir_make(dir.text, 0700, err) < 0 ||
	    file_replace(path_of("%s" SPOOL_REASON_SUFFIX, path.text).text, why,
			 strlen(why), FILE_SURVIVES_KILL, err) < 0)
		return -1;
	if (rejection->text)
		return file_replace(path.text, rejection->text, rejection->size,
				    FILE_SURVIVES_POWER_LOSS, err);
	if (rename(rejection->source, path.text) < 0)
		return fail_errno(err, "cannot move %s", rejection->source);
	return 0;
}

int shared_set_aside(const struct shared *shared,
		     const struct rejection *rejection, struct error *err)
{
	if (account_assume(&shared->owner, err) < 0 ||
	    account_resume(keep_rejected(shared, rejection, err), err) < 0)
		return -1;
	log_error(0, "set %s aside in %s: %s", rejection->name,
		  shared_path(shared->config, "rejected").text,
		  rejection->reason);
	return 0;
}

int shared_expire(const struct shared *shared, uint64_t *removed,
		  struct error *err)
{
	const struct config *config = shared->config;
	double age_s = config->cluster.keep_files_days * SECONDS_PER_DAY;

	if (account_assume(&shared->owner, err) < 0)
		return -1;
	*removed = spool_expire(shared_path(config, "rejected").text, age_s);
	if (cluster_is_configured(config)) {
		*removed += spool_expire(shared_path(config, "decisions").text,
					 age_s);
		for (int shard = 0; shard < INBOX_SHARDS; shard++)
			*removed += spool_tidy(shard_path(shared, shard).text);
	}
	return account_resume(0, err);
}
