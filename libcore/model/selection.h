/* Choosing a model's features. Only the training rows take part. */
#ifndef MINOS_MODEL_SELECTION_H
#define MINOS_MODEL_SELECTION_H

#include "model/grouping.h"
#include "model/search.h"

#define SHORTLIST_LENGTH 15

enum selector {
	/* Any features, judged on benchmarks that they were not fitted to. */
	SELECTOR_SEARCH,
	/* The shortlisted representatives, judged by least squares. */
	SELECTOR_PAPER,
	SELECTORS,
};

extern const char *const selector_names[];

/* All else in it refers to features by their position in its moments. */
struct selection {
	size_t *variables; /* the dataset's variable at each position */
	size_t count;
	struct moments moments;
	struct membership *memberships;
	/* The representatives, those best correlated with power first. */
	size_t *ranking;
	size_t group_count;
	struct subset chosen[SELECTORS];
};

/* Marks collinear variables in DATASET. Clear SELECTION after a failure too. */
int selection_make(struct selection *selection, struct dataset *dataset,
		   struct budget budget, struct error *err);
void selection_clear(struct selection *selection);

double selection_power_correlation(const struct selection *selection,
				   size_t position);

#endif
