#include "job/terms.h"

#include <math.h>

#include "util/hostlist.h"
#include "util/random.h"
#include "util/text.h"

const struct field terms_fields[] = {
	FIELD_STRUCT(struct terms, goal, goal_fields),
	FIELD(struct terms, advisory),
	FIELD(struct terms, opted_in),
	FIELD(struct terms, trace),
	FIELD_END,
};

struct goal terms_site_goal(const struct policy_settings *site)
{
	return (struct goal){
		.objective = site->default_policy,
		.method = site->method,
		.slowdown_pct = site->slowdown_pct,
		.power = site->power,
		.floor_mhz = site->floor_mhz,
		.max_util_distance = site->max_util_distance,
		.max_spike_distance = site->max_spike_distance,
	};
}

static bool allows(const char *list, const char *name)
{
	return !list[0] || text_list_contains(list, name);
}

static bool is_in_set(const char *node, void *set)
{
	return hostlist_contains(set, node);
}

static bool rule_matches(const struct rule *rule, const struct job *job,
			 const char *nodes)
{
	/* By job id, so that raising the percentage only adds jobs. */
	struct random lot = { job->id };

	return allows(rule->partition, job->partition) &&
	       allows(rule->account, job->account) &&
	       allows(rule->reservation, job->reservation) &&
	       100 * random_unit(&lot) < rule->canary_pct &&
	       (!rule->nodes[0] ||
		hostlist_each(nodes, is_in_set, (void *)rule->nodes));
}

struct terms terms_resolve(const struct config *config, const struct job *job,
			   const char *nodes, const struct request *request)
{
	struct terms terms = {
		.goal = terms_site_goal(&config->policy),
		.opted_in = request->sets_policy,
		.trace = request->trace,
	};
	struct objective *objective = &terms.goal.objective;
	enum advisory advisory = config->policy.advisory;

	for (size_t i = 0; i < config->rule_count; i++) {
		const struct rule *rule = &config->rules[i];

		if (!rule_matches(rule, job, nodes))
			continue;
		if (rule->sets_policy)
			*objective = rule->default_policy;
		if (rule->sets_advisory)
			advisory = rule->advisory;
		break;
	}
	if (request->sets_policy)
		*objective = request->policy;
	else if (job->launch == LAUNCH_INTERACTIVE &&
		 !config->policy.cap_interactive &&
		 objective->policy != POLICY_OFF)
		*objective = (struct objective){ POLICY_PROFILE, 0 };
	if (!isnan(request->slowdown))
		terms.goal.slowdown_pct = request->slowdown;
	if (request->power.ratio > 0)
		terms.goal.power = request->power;
	terms.advisory = advisory == ADVISORY_ALL ||
			 (advisory == ADVISORY_YES && !terms.opted_in);
	return terms;
}
