/* The report of "minos model fit", as text. */
#ifndef MINOS_CLI_MODEL_REPORT_H
#define MINOS_CLI_MODEL_REPORT_H

#include "model/model.h"

/* REPORT is from fit_report. */
void model_report_print(const json_t *report, const struct model *model);

#endif
