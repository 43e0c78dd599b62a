/* Walks the tree of groups as problemtools does, and runs a case only when its result is needed. */
#include "graders/formats/kattis/package.h"
#include "graders/suite/explain/explain.h"
#include "graders/suite/process.h"
#include "graders/suite/values.h"

#include <math.h>
#include <string.h>

#define MAX_MESSAGE 500

const char *const ruling_names[] = {"AC", "WA", "TLE", "RTE", NULL};

void judging_free(Judging *judging)
{
	for (guint i = 0; i < judging->package->trials->len; i++) {
		result_clear(&judging->findings[i].result);
		g_free(judging->findings[i].team_message);
		g_free(judging->findings[i].judge_message);
	}
	g_free(judging->findings);
	g_hash_table_unref(judging->standings);
	g_clear_pointer(&judging->run, run_free);
	g_free(judging);
}

const Standing *judging_standing(const Judging *judging, const Item *item)
{
	return g_hash_table_lookup(judging->standings, item);
}

static Ruling ruling_of(Verdict verdict)
{
	switch (verdict) {
	case VERDICT_PASSED:
		return RULING_AC;
	case VERDICT_TIME_LIMIT:
		return RULING_TLE;
	case VERDICT_RUNTIME_ERROR:
	case VERDICT_MEMORY_LIMIT:
		return RULING_RTE;
	default:
		return RULING_WA;
	}
}

/* NULL if the validator left none, or an empty one. */
static char *read_feedback(Files *feedback, const char *name)
{
	const File *file = files_get(feedback, name);
	Span text = file ? span_of_bytes(file->content) : span_of_text("");
	g_autofree char *excerpt = g_strstrip(text_excerpt(text.start, span_size(text), MAX_MESSAGE));

	return *excerpt ? g_steal_pointer(&excerpt) : NULL;
}

static gboolean read_score(const Test *test, Files *feedback, const char *name, double *score, GError **error)
{
	g_autofree char *text = read_feedback(feedback, name);
	char *rest = NULL;

	*score = text ? g_ascii_strtod(text, &rest) : NAN;
	if (text && (*rest || !isfinite(*score)))
		return fail(error, FAULT_GRADER, "on %s, the validator wrote '%s' to %s, which is no number",
		            test->name, text, name);
	return TRUE;
}

static void add_note(Files *feedback, const char *name, const char *text, gsize most)
{
	g_autoptr(GBytes) content = g_bytes_new(text, strnlen(text, most));

	files_add(feedback, name, MODE_FILE, content);
}

/* The suite's judge fails a test that it accepts for less than full points. On Kattis that has passed. */
static void take_judges_notes(const WireTalk *talk, Files *feedback, Result *result)
{
	add_note(feedback, "teammessage.txt", talk->message, sizeof talk->message);
	add_note(feedback, "judgemessage.txt", talk->staff_message, sizeof talk->staff_message);
	add_note(feedback, "score.txt", talk->score, sizeof talk->score);
	add_note(feedback, "score_multiplier.txt", talk->share, sizeof talk->share);
	if (result->verdict == VERDICT_WRONG_OUTPUT && talk->end == END_EXITED && talk->code == JUDGE_ACCEPTS)
		result->verdict = VERDICT_PASSED;
}

/* A multi-pass validator asks for another run by leaving its input. */
static gboolean run_passes(Judging *judging, Test *test, Validation *validation, Result *result,
                           GError **error)
{
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	GBytes *first_input = test->input;
	gboolean ran = FALSE;

	for (guint64 pass = 1;; pass++) {
		guint64 cpu_us = result->cpu_us;

		ran = test->kind->run(judging->run, test, result, error);
		result->cpu_us = MAX(result->cpu_us, cpu_us);

		const File *next = files_get(validation->feedback, "nextpass.in");

		if (!ran || !next || result->verdict != VERDICT_PASSED)
			break;
		if (pass == judging->package->passes) {
			ran = fail(error, FAULT_GRADER,
			           "on %s, the validator asked for more than %" G_GUINT64_FORMAT " passes",
			           test->name, pass);
			break;
		}
		test->input = g_bytes_ref(next->content);
		g_ptr_array_add(inputs, test->input);
		g_tree_remove(validation->feedback, "nextpass.in");
	}
	test->input = first_input;
	return ran;
}

static gboolean read_finding(const Test *test, Files *feedback, Finding *finding, GError **error)
{
	finding->has_run = TRUE;
	finding->ruling = ruling_of(finding->result.verdict);
	finding->team_message = read_feedback(feedback, "teammessage.txt");
	finding->judge_message = read_feedback(feedback, "judgemessage.txt");
	return read_score(test, feedback, "score.txt", &finding->score, error) &&
	       read_score(test, feedback, "score_multiplier.txt", &finding->share, error);
}

static gboolean run_trial(Judging *judging, const Item *item, Finding *finding, GError **error)
{
	const Package *package = judging->package;
	Run *run = judging->run;
	Test test = *(const Test *)package->suite->tests->pdata[item->trial->index];
	Validation validation = {.package = package, .trial = item->trial, .feedback = files_new()};

	test.limits.cpu_ms = judging->time_ms;
	test.limits.wall_ms = 0;
	test.limits.output =
		MAX(package->output, test.output ? 2 * g_bytes_get_size(test.output->content) : 0);
	limits_settle_wall(&test.limits);
	if (!package->is_interactive) {
		test.spec = &validation;
		test.compare = validator_comparison(package);
	}

	gboolean ran = run_passes(judging, &test, &validation, &finding->result, error);

	if (ran && run->failed && run->failed->outcome.talk)
		take_judges_notes(run->failed->outcome.talk, validation.feedback, &finding->result);
	ran = ran && read_finding(&test, validation.feedback, finding, error);
	/* A search for the cause may run the program again, with the first pass's input. */
	if (ran && item->is_shown && package->passes == 1)
		explain_test(run, &test, run->failed, &finding->result);
	g_clear_pointer(&run->failed, process_free);
	g_tree_unref(validation.feedback);
	if (judging->progress)
		judging->progress(++judging->done, package->trials->len);
	return ran;
}

static gboolean judge_case(Judging *judging, const Item *item, Standing *standing, GError **error)
{
	Finding *finding = &judging->findings[item->trial->index];

	if (!finding->has_run && !run_trial(judging, item, finding, error))
		return FALSE;
	standing->ruling = finding->ruling;
	standing->score = item->accept_score;
	if (finding->ruling != RULING_AC) {
		standing->rejected = item;
		standing->score = item->reject_score;
	} else if (item->takes_validators_score && !isnan(finding->score)) {
		standing->score = finding->score;
	} else if (item->takes_validators_score && !isnan(finding->share)) {
		standing->score *= finding->share;
	}
	if (!isfinite(standing->score) && judging->package->is_scoring)
		return fail(error, FAULT_GRADER,
		            "%s has no max_score to share, so the validator must write a score.txt",
		            item->name);
	return TRUE;
}

/* `parts` holds the Standing of each child that was reached. */
static void grade_by_default(const Item *group, const GPtrArray *parts, Standing *standing)
{
	g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
	gboolean any_is_accepted = FALSE;

	for (guint i = group->ignores_sample ? parts->len - 1 : 0; i < parts->len; i++) {
		const Standing *part = parts->pdata[i];

		g_array_append_val(scores, part->score);
		any_is_accepted |= part->ruling == RULING_AC;
		if (!group->takes_first_error || standing->ruling == RULING_AC)
			standing->ruling = MAX(standing->ruling, part->ruling);
	}
	if (group->always_accepts || (group->accepts_if_any && any_is_accepted))
		standing->ruling = RULING_AC;
	standing->score = scores_aggregate(group->aggregation, scores);
}

static gboolean read_graders_answer(const GString *answer, Standing *standing)
{
	Span rest = span_of_string(answer);
	Span verdict = span_next_token(&rest);
	char *end;

	standing->score = g_ascii_strtod(rest.start, &end);
	for (Ruling ruling = RULING_AC; ruling_names[ruling]; ruling++) {
		if (span_equal(verdict, span_of_text(ruling_names[ruling]))) {
			standing->ruling = ruling;
			return end > rest.start && isfinite(standing->score);
		}
	}
	return FALSE;
}

/* GRADER [its flags], with a line of "VERDICT SCORE" for each child as its input and one as its output. */
static gboolean grade_by_program(Judging *judging, const Item *group, const GPtrArray *parts,
                                 Standing *standing, GError **error)
{
	const Package *package = judging->package;
	const Yaml *path = package->grader_path;
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(Words) command = words_new(NULL);
	g_auto(Outcome) outcome = {};
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	EACH (Standing, part, parts)
		g_string_append_printf(lines, "%s %s\n", ruling_names[part->ruling],
		                       g_ascii_dtostr(number, sizeof number, part->score));
	words_add_all(command, package->grader->command);
	words_add_all(command, group->grader_args);

	g_autoptr(GBytes) input = bytes_from_text(lines->str);
	Step step = {.arguments = words_vector(command),
	             .limits = helper_limits,
	             .input = input,
	             .keep = 64 * KIB};

	step.layers[0] = helper_layer(judging->run, package->grader, error);
	if (!step.layers[0] || !container_run(judging->run->container, &step, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome))
		return helper_fail(path, path->text, &outcome, error);
	if (!read_graders_answer(outcome.out, standing))
		return yaml_fail(path, error, "%s must print a verdict and a score, but printed: %.200s",
		                 path->text, outcome.out->str);
	return TRUE;
}

static const char *find_unmet(const Judging *judging, const Item *group)
{
	GHashTableIter walk;
	gpointer key, value;

	EACH (char, name, group->needs) {
		g_hash_table_iter_init(&walk, judging->standings);
		while (g_hash_table_iter_next(&walk, &key, &value)) {
			const Standing *standing = value;

			if (g_str_equal(((const Item *)key)->name, name) &&
			    (standing->rejected || standing->unmet))
				return name;
		}
	}
	return NULL;
}

static const Standing *judge_item(Judging *judging, const Item *item, GError **error);

static gboolean judge_group(Judging *judging, const Item *group, Standing *standing, GError **error)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	standing->unmet = find_unmet(judging, group);
	if (standing->unmet) {
		standing->ruling = RULING_WA;
		return TRUE;
	}
	EACH (Item, child, group->children) {
		const Standing *part = judge_item(judging, child, error);

		if (!part)
			return FALSE;
		g_ptr_array_add(parts, (Standing *)part);
		if (!standing->rejected)
			standing->rejected = part->rejected;
		if (part->ruling != RULING_AC && group->stops_at_rejection)
			break;
	}
	if (group->grader_args)
		return grade_by_program(judging, group, parts, standing, error);
	grade_by_default(group, parts, standing);
	return TRUE;
}

static const Standing *judge_item(Judging *judging, const Item *item, GError **error)
{
	Standing *standing = g_new0(Standing, 1);

	g_hash_table_insert(judging->standings, (Item *)item, standing);

	gboolean judged = item->children ? judge_group(judging, item, standing, error)
	                                 : judge_case(judging, item, standing, error);

	return judged ? standing : NULL;
}

/* For a language whose code the suite does not read, if the upload has no source in any other. */
static const Offer *find_toolchain_offer(const Package *package, Files *submission)
{
	g_autoptr(GPtrArray) all = files_list(submission);
	const Offer *offer = NULL;

	EACH (File, file, all) {
		if (language_of_file(file->path) != LANGUAGE_NONE)
			return NULL;
		if (!offer)
			offer = package_offer_for(package, file->path);
	}
	return offer;
}

/* The included files depend on the language, and without their driver there may be no program yet. */
static const Offer *find_offer(const Package *package, Files *submission, GError **error)
{
	Brief brief = ((const Part *)package->suite->parts->pdata[0])->brief;
	const Offer *unread = find_toolchain_offer(package, submission);

	if (unread)
		return unread;
	brief.way = BUILT_PLAINLY;
	brief.is_built = TRUE;
	brief.runs_program = !files_get(package->files, "include");

	g_autoptr(Project) project = project_open(&brief, submission, error);

	if (!project)
		return NULL;

	const Offer *offer = package_offer(package, project->language, NULL);
	g_autofree char *languages = package_list_languages(package);
	g_autofree char *held = files_describe(submission);

	if (!offer)
		fail(error, FAULT_SUBMISSION, "This problem takes a program in %s, but your upload holds %s.",
		     languages, held);
	return offer;
}

static gboolean check_code_size(const Judging *judging, GError **error)
{
	g_autoptr(GPtrArray) graded = project_graded(judging->run->project);
	guint64 most = judging->package->code_size, size = 0;

	EACH (File, file, graded)
		size += g_bytes_get_size(file->content);
	if (most && size > most)
		return fail(error, FAULT_SUBMISSION,
		            "Your code is longer than this problem's limit of %g KiB.", (double)most / KIB);
	return TRUE;
}

static gboolean build(Judging *judging, Container *container, Files *submission, GError **error)
{
	const Suite *suite = judging->package->suite;

	judging->offer = find_offer(judging->package, submission, error);
	if (!judging->offer)
		return FALSE;
	judging->part = *(const Part *)suite->parts->pdata[0];
	judging->part.brief.way = BUILT_PLAINLY;
	judging->part.brief.language = judging->offer->language;
	judging->part.brief.toolchain = judging->offer->toolchain;
	judging->part.brief.provided = judging->offer->included;
	judging->part.brief.goes_by_path |= judging->offer->included != NULL;
	judging->part.brief.main = judging->offer->driver;
	judging->run = run_new(suite, &judging->part, container, submission, error);
	if (!judging->run || !check_code_size(judging, error))
		return FALSE;
	judging->program = run_program(judging->run, NULL, error);
	return judging->program != NULL;
}

Judging *judging_run(const Package *package, Container *container, Files *submission, guint64 time_ms,
                     Progress progress, GError **error)
{
	g_autoptr(Judging) judging = g_new(Judging, 1);

	*judging = (Judging){.package = package,
	                     .progress = progress,
	                     .findings = g_new0(Finding, package->trials->len),
	                     .standings = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
	if (!build(judging, container, submission, error))
		return NULL;
	judging->time_ms = time_ms ? time_ms : judging->offer->time_ms;
	if (judging->program->built && !judge_item(judging, package->root, error))
		return NULL;
	if (progress)
		progress(package->trials->len, package->trials->len);
	return g_steal_pointer(&judging);
}
