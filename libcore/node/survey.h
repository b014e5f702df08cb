/* The jobs that have files on this node, and clearing up after dead ones. */
#ifndef MINOS_NODE_SURVEY_H
#define MINOS_NODE_SURVEY_H

#include "gpu/locate.h"
#include "job/record.h"

/* RECORD is NULL if the job has none that can be read. */
typedef int survey_visitor(uint32_t job_id, const struct record *record,
			   void *context, struct error *err);
int survey_jobs(const struct config *config, survey_visitor *visit,
		void *context, struct error *err);

/*
 * Restores caps that were left behind, and closes jobs that are surely over:
 * those from before a reboot, and those whose GPUs Slurm has given to CLAIM.
 * If a live job has one of those GPUs, its cap is lifted and CLAIM is marked as
 * shared. CLAIM may be NULL.
 */
void survey_clear_up(const struct config *config, struct gpu_claim *claim);

#endif
