/*
 * What to expect of a workload at any clock: its own measurements as far as
 * they reach, then its neighbours' curves, and failing those, physics.
 */
#ifndef MINOS_POLICY_FORECAST_H
#define MINOS_POLICY_FORECAST_H

#include "policy/evidence.h"
#include "policy/neighbors.h"

/* If curves were exchangeable, the worst of five would cover five in six. */
#define FORECAST_NEIGHBORS 5

struct outlook {
	enum quantity quantity;
	struct scaling own;
	size_t count;
	struct neighbor nearest[FORECAST_NEIGHBORS];
	struct scaling curves[FORECAST_NEIGHBORS];
};

/* Large; it lives for one decision, and points into the question. */
struct forecast {
	const struct question *question;
	struct evidence evidence;
	struct outlook time;
	struct outlook power;
	struct outlook spikes;
};

/* The question must have a target. */
void forecast_make(const struct question *question, struct forecast *forecast);

/* The likely value, relative to the top clock's. Monotone in STRETCH. */
double outlook_expected(const struct outlook *outlook, double stretch);

/* The slowdown, as a fraction, that the neighbours give no reason to exceed. */
double forecast_worst_slowdown(const struct forecast *forecast, double stretch);

/* The goal's percentile as a ratio to the TDP; NAN without spikes. */
double forecast_ratio(const struct forecast *forecast, double stretch);

/* Energy relative to the top clock's, with HOST_POWER_W beside each GPU. */
double forecast_energy(const struct forecast *forecast, double stretch,
		       double host_power_w);

/* Fills in the neighbours and the predictions for DECISION's clock. */
void forecast_describe(const struct forecast *forecast,
		       struct decision *decision);

#endif
