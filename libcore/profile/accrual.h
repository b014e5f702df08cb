/*
 * Keeps a GPU's energy abreast of the host's clock. A sensor tells of an
 * interval only once it is over, up to a second late, so the end of every run
 * would count as time without energy. The open interval is therefore booked
 * ahead at the latest power, and settled when its sample comes.
 */
#ifndef MINOS_PROFILE_ACCRUAL_H
#define MINOS_PROFILE_ACCRUAL_H

#include "profile/profile.h"

/* Start from zeros. */
struct accrual {
	double owed_j; /* measured less booked; negative while booked ahead */
	double latest_w;
	uint64_t latest_ns;
};

/* SAMPLE arrived at NOW_NS. One without power adds nothing. */
void accrual_add(struct accrual *accrual, const struct sample *sample,
		 uint64_t now_ns);

/* The energy from the previous call to NOW_NS. Never negative. */
double accrual_book(struct accrual *accrual, uint64_t now_ns);

#endif
