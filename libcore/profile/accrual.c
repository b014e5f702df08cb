#include "profile/accrual.h"

#include <math.h>

#include "util/clock.h"

/* A sensor that is silent for longer may be gone, and its power with it. */
#define LONGEST_ADVANCE_S 1.0

void accrual_add(struct accrual *accrual, const struct sample *sample,
		 uint64_t now_ns)
{
	accrual->latest_w = isnan(sample->power_w) ? 0 : sample->power_w;
	accrual->latest_ns = now_ns;
	accrual->owed_j += accrual->latest_w * sample->duration_s;
}

double accrual_book(struct accrual *accrual, uint64_t now_ns)
{
	double open_s = fmin(clock_seconds(now_ns - accrual->latest_ns),
			     LONGEST_ADVANCE_S);
	double due_j = fmax(0, accrual->owed_j + accrual->latest_w * open_s);

	accrual->owed_j -= due_j;
	return due_j;
}
