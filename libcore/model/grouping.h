/* Groups of features that behave alike: section 3.3 of Dolz et al. */
#ifndef MINOS_MODEL_GROUPING_H
#define MINOS_MODEL_GROUPING_H

#include "model/moments.h"

/* Where one feature ended up. A representative represents itself too. */
struct membership {
	size_t representative;
	/* The correlation that its group met; NAN if it met none. */
	double threshold;
};

/*
 * Groups FEATURES, which are positions in the training MOMENTS, by the size of
 * their correlations. Sets the item of MEMBERSHIPS at each such position.
 */
int grouping_find(const struct moments *moments, struct variables features,
		  struct membership *memberships, struct error *err);

#endif
