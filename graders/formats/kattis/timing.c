/*
 * Runs the accepted solutions once, when the package is published. The time limit is their slowest case times
 * the package's multiplier, rounded up. What they gave is kept with the version, so no later load changes it.
 */
#include "graders/formats/kattis/package.h"

#include <math.h>

#define MEMO "kattis/accepted.json"
/* For each case of an accepted solution, while there is no limit yet. */
#define MEASURING_MS 60000ULL

/* The root comes first. */
static GPtrArray *reported_groups(const Package *package)
{
	GPtrArray *groups = package_scored_groups(package);

	if (!package->is_scoring)
		g_ptr_array_set_size(groups, 0);
	g_ptr_array_insert(groups, 0, package->root);
	return groups;
}

static gboolean lacks_max_score(const Package *package)
{
	g_autoptr(GPtrArray) groups = reported_groups(package);

	EACH (Item, group, groups)
		if (isinf(group->max_score))
			return TRUE;
	return FALSE;
}

static void raise_to(json_t *object, const char *key, double number)
{
	if (!json_object_get(object, key) || json_get_number(object, key) < number)
		json_object_set_new(object, key, json_real(number));
}

static void note_judging(const Judging *judging, json_t *memo)
{
	const Package *package = judging->package;
	g_autoptr(GPtrArray) groups = reported_groups(package);

	if (!judging->program->built) {
		g_autofree char *log =
			text_excerpt(judging->program->log->str, judging->program->log->len, KIB);

		json_set_text(memo, "build_log", log, -1);
	}
	for (guint i = 0; i < package->trials->len; i++) {
		const Finding *finding = &judging->findings[i];

		if (finding->has_run && finding->ruling == RULING_AC)
			raise_to(json_object_get(memo, "seconds"), judging->offer->row->code,
			         (double)finding->result.cpu_us / G_USEC_PER_SEC);
	}
	EACH (Item, group, groups) {
		const Standing *standing = judging_standing(judging, group);

		if (standing && standing->ruling == RULING_AC && isfinite(standing->score))
			raise_to(json_object_get(memo, "scores"), group->name, standing->score);
	}
}

static gboolean measure(const Package *package, Assignment *assignment, Container *container, GError **error)
{
	json_auto_t *memo = json_pack("{s:{}, s:{}}", "seconds", "scores");
	gboolean is_needed = !package->fixed_time_ms || lacks_max_score(package);

	EACH (Sample, sample, assignment->samples) {
		if (!is_needed || !sample_bounds_time(package, sample))
			continue;
		/* Each starts from the image alone, and the builds do not pile up. */
		container_renew(container);

		g_autoptr(GError) cause = NULL;
		g_autoptr(Judging) judging = judging_run(
			package, container, sample->files,
			package->fixed_time_ms ? package->fixed_time_ms : MEASURING_MS, NULL, &cause);

		/* What is wrong with a solution is for `gradectl check` to say. */
		if (judging)
			note_judging(judging, memo);
		else if (fault_of(cause) != FAULT_SUBMISSION)
			return fail(error, fault_of(cause), "with submissions/%s: %s", sample->name,
			            cause->message);
	}

	g_autofree char *text = json_to_text(memo);

	files_add_text(assignment->prepared, MEMO, text);
	return TRUE;
}

/* Packages are written for PyPy. Under CPython, a Python solution would raise the limit for all. */
static gboolean has_own_limit(const Package *package, const Offer *offer)
{
	return offer->language == LANGUAGE_PYTHON && !package->has_pypy;
}

static guint64 limit_for(const Package *package, double seconds)
{
	double steps = ceil(seconds * package->time_multiplier / package->time_resolution);

	if (package->fixed_time_ms)
		return package->fixed_time_ms;
	return (guint64)ceil(MAX(steps, 1) * package->time_resolution * 1000);
}

static gboolean settle_times(Package *package, const json_t *memo, GError **error)
{
	const json_t *seconds = json_object_get(memo, "seconds");
	const char *build_log = json_get_text(memo, "build_log");
	double slowest = 0;

	if (!package->fixed_time_ms && json_object_size(seconds) == 0) {
		g_autofree char *languages = package_list_languages(package);

		return fail(
			error, FAULT_GRADER,
			"the time limit comes from submissions/accepted, but no solution there in %s passes a "
			"test; add one, or write the limit's seconds in a file .timelimit%s%s",
			languages, build_log ? "\n" : "", build_log ? build_log : "");
	}
	for (guint i = 0; i < package->offer_count; i++)
		if (!has_own_limit(package, &package->offers[i]) || json_object_size(seconds) == 1)
			slowest = MAX(slowest, json_get_number(seconds, package->offers[i].row->code));
	g_string_append_printf(package->notes, "limit   %g s a test",
	                       (double)limit_for(package, slowest) / 1000);
	if (!package->fixed_time_ms)
		g_string_append_printf(package->notes, ", from %g times %.2f s", package->time_multiplier,
		                       slowest);
	for (guint i = 0; i < package->offer_count; i++) {
		Offer *offer = &package->offers[i];

		offer->time_ms = limit_for(package, MAX(slowest, json_get_number(seconds, offer->row->code)));
		if (offer->time_ms > limit_for(package, slowest))
			g_string_append_printf(package->notes, "; %g s for %s, since the image has no pypy3",
			                       (double)offer->time_ms / 1000, offer->row->name);
	}
	g_string_append_c(package->notes, '\n');
	return TRUE;
}

static gboolean settle_scores(Package *package, const json_t *scores, GError **error)
{
	g_autoptr(GPtrArray) groups = reported_groups(package);

	EACH (Item, group, groups)
		if (isinf(group->max_score))
			group->max_score = json_get_number(scores, group->name);
	if (package->root->max_score > 0 && package->root->max_score <= MAX_POINTS)
		return TRUE;
	return fail(
		error, FAULT_GRADER,
		"the problem's full score comes to %g; give data/ a range or a max_score, from above 0 to 1000000",
		package->root->max_score);
}

gboolean package_settle_limits(Package *package, Assignment *assignment, Container *container, GError **error)
{
	if (!files_get(assignment->prepared, MEMO) && !measure(package, assignment, container, error))
		return FALSE;

	json_auto_t *memo = json_from_bytes(files_get(assignment->prepared, MEMO)->content, 0);

	return settle_times(package, memo, error) &&
	       settle_scores(package, json_object_get(memo, "scores"), error);
}
