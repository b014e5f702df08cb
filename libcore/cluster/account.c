#include "cluster/account.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

int cluster_become_user(const struct config *config, struct error *err)
{
	const char *name = config->cluster.user;
	const struct passwd *account = name[0] ? getpwnam(name) : NULL;

	if (name[0] && !account)
		return fail(err, "[cluster] user: there is no account '%s'",
			    name);
	if (!account || account->pw_uid == geteuid())
		return 0;
	if (initgroups(name, account->pw_gid) < 0 ||
	    setgid(account->pw_gid) < 0 || setuid(account->pw_uid) < 0)
		return fail_errno(err, "cannot become %s", name);
	return 0;
}
