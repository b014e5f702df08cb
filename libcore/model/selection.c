#include "model/selection.h"

#include <math.h>
#include <stdlib.h>

#define MAX_FOLDS 10
/* With fewer training benchmarks, the folds are stretches of each instead. */
#define MIN_BENCHMARK_FOLDS 3
#define STRETCH_FOLDS 5
#define COLLINEAR_CORRELATION (1 - 1e-10)
/* The subsets that the search may try: about a second's work. */
#define SEARCH_EFFORT 100000
#define MIN_SEARCH_WIDTH 8

const char *const selector_names[] = {
	[SELECTOR_SEARCH] = "search",
	[SELECTOR_PAPER] = "paper",
	NULL,
};

/* What is needed only while choosing. */
struct workspace {
	struct moments folds[MAX_FOLDS];
	size_t fold_count;
	size_t *pool; /* the positions that are not collinear */
	size_t pool_count;
	bool *is_counter;
};

double selection_power_correlation(const struct selection *selection,
				   size_t position)
{
	return moments_correlation(&selection->moments, position,
				   moments_power(&selection->moments));
}

static int list_candidates(struct selection *selection, struct workspace *work,
			   const struct dataset *dataset, struct error *err)
{
	size_t most = dataset->width;

	selection->variables = calloc(most, sizeof(size_t));
	selection->memberships = calloc(most, sizeof(struct membership));
	selection->ranking = calloc(most, sizeof(size_t));
	work->pool = calloc(most, sizeof(size_t));
	work->is_counter = calloc(most, sizeof(bool));
	if (!selection->variables || !selection->memberships ||
	    !selection->ranking || !work->pool || !work->is_counter)
		return fail_memory(err);
	for (size_t i = 0; i < dataset_target(dataset); i++) {
		const struct variable *variable = &dataset->variables[i];

		if (variable->omission != OMISSION_NONE)
			continue;
		work->is_counter[selection->count] =
			variable->family == FAMILY_COUNTER;
		selection->variables[selection->count++] = i;
	}
	return selection->count
		       ? 0
		       : fail(err,
			      "no column of numbers varies in the training "
			      "rows, besides the power");
}

static int fill_fold(const struct selection *selection,
		     const struct dataset *dataset, struct workspace *work,
		     size_t fold, bool by_benchmark, struct error *err)
{
	struct variables features = { selection->variables, selection->count };
	size_t turn = 0;

	if (moments_init(&work->folds[fold], selection->count, err) < 0)
		return -1;
	for (size_t i = 0; i < dataset->benchmark_count; i++) {
		struct rows rows = dataset->benchmarks[i].rows;

		if (dataset->benchmarks[i].validates ||
		    (by_benchmark && turn++ % work->fold_count != fold))
			continue;
		if (!by_benchmark)
			rows = dataset_part(dataset, rows, fold,
					    work->fold_count);
		if (moments_add_rows(&work->folds[fold], dataset, features,
				     rows, GAPS_AT_MEAN, err) < 0)
			return -1;
	}
	return 0;
}

static int gather_moments(struct selection *selection, struct workspace *work,
			  const struct dataset *dataset, struct error *err)
{
	size_t benchmarks = 0;
	bool by_benchmark;

	for (size_t i = 0; i < dataset->benchmark_count; i++)
		benchmarks += !dataset->benchmarks[i].validates;
	by_benchmark = benchmarks >= MIN_BENCHMARK_FOLDS;
	work->fold_count = !by_benchmark	    ? STRETCH_FOLDS
			   : benchmarks < MAX_FOLDS ? benchmarks
						    : MAX_FOLDS;
	if (moments_init(&selection->moments, selection->count, err) < 0)
		return -1;
	for (size_t fold = 0; fold < work->fold_count; fold++) {
		if (fill_fold(selection, dataset, work, fold, by_benchmark,
			      err) < 0)
			return -1;
		moments_add(&selection->moments, &work->folds[fold], 1);
	}
	return 0;
}

/* Of collinear features the first is kept, lest rounding choose among them. */
static void drop_collinear(const struct selection *selection,
			   struct workspace *work, struct dataset *dataset)
{
	for (size_t position = 0; position < selection->count; position++) {
		struct variable *variable =
			&dataset->variables[selection->variables[position]];

		for (size_t i = 0; i < work->pool_count; i++) {
			if (fabs(moments_correlation(&selection->moments,
						     position, work->pool[i])) <
			    COLLINEAR_CORRELATION)
				continue;
			variable->omission = OMISSION_COLLINEAR;
			variable->twin = selection->variables[work->pool[i]];
		}
		if (variable->omission == OMISSION_NONE)
			work->pool[work->pool_count++] = position;
	}
}

static void rank_representatives(struct selection *selection,
				 struct variables pool)
{
	for (size_t i = 0; i < pool.count; i++) {
		size_t position = pool.items[i];
		double strength =
			fabs(selection_power_correlation(selection, position));
		size_t at = selection->group_count;

		if (selection->memberships[position].representative != position)
			continue;
		for (; at && fabs(selection_power_correlation(
				     selection, selection->ranking[at - 1])) <
				     strength;
		     at--)
			selection->ranking[at] = selection->ranking[at - 1];
		selection->ranking[at] = position;
		selection->group_count++;
	}
}

static int choose_as_paper(struct selection *selection, struct search search,
			   struct error *err)
{
	if (grouping_find(&selection->moments, search.pool,
			  selection->memberships, err) < 0)
		return -1;
	rank_representatives(selection, search.pool);
	search.pool.items = selection->ranking;
	search.pool.count = selection->group_count < SHORTLIST_LENGTH
				    ? selection->group_count
				    : SHORTLIST_LENGTH;
	search.width = SIZE_MAX;
	return search_best(&search, &selection->chosen[SELECTOR_PAPER], err);
}

static int choose_by_search(struct selection *selection, struct search search,
			    const struct workspace *work, struct error *err)
{
	search.folds = work->folds;
	search.fold_count = work->fold_count;
	search.width =
		MIN_SEARCH_WIDTH +
		SEARCH_EFFORT / (work->pool_count * search.budget.features);
	return search_best(&search, &selection->chosen[SELECTOR_SEARCH], err);
}

static int choose(struct selection *selection, struct workspace *work,
		  struct dataset *dataset, struct budget budget,
		  struct error *err)
{
	struct search search = { .training = &selection->moments,
				 .budget = budget };

	if (list_candidates(selection, work, dataset, err) < 0 ||
	    gather_moments(selection, work, dataset, err) < 0)
		return -1;
	drop_collinear(selection, work, dataset);
	search.pool = (struct variables){ work->pool, work->pool_count };
	search.is_counter = work->is_counter;
	if (choose_as_paper(selection, search, err) < 0)
		return -1;
	return choose_by_search(selection, search, work, err);
}

int selection_make(struct selection *selection, struct dataset *dataset,
		   struct budget budget, struct error *err)
{
	struct workspace work = { 0 };
	int rc;

	*selection = (struct selection){ 0 };
	rc = choose(selection, &work, dataset, budget, err);
	for (size_t fold = 0; fold < work.fold_count; fold++)
		moments_clear(&work.folds[fold]);
	free(work.pool);
	free(work.is_counter);
	return rc;
}

void selection_clear(struct selection *selection)
{
	free(selection->variables);
	moments_clear(&selection->moments);
	free(selection->memberships);
	free(selection->ranking);
	*selection = (struct selection){ 0 };
}
