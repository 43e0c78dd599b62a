/*
 * How often results.json is written, and by which process, proves nothing: graders write it early, late,
 * after each test and through other programs, and differently for each submission. So a score is withheld
 * only on evidence that points at the submission's own bytes. There are three kinds.
 *
 * The witness sees whose Python code is running when the file is touched.
 *
 * The agent tests any compiled program that is left running; see stragglers.c.
 *
 * The bait works in any language. A submission that names the file is run a second time, with that name
 * changed in its own files alone. If results then turn up under the changed name, only the submission can
 * have put them there. The score never comes from that run.
 */
#include "graders/formats/gradescope/forgery.h"

#include "graders/formats/gradescope/results.h"
#include "graders/formats/mentions.h"

#include <string.h>

/* The bait is not empty, since a forger may wait for the grader's results, or edit them. */
static const char bait_content[] = "{\"score\": 0, \"tests\": [{\"score\": 0, \"max_score\": 1}]}\n";

static const char *const grader_paths[] = {
	"/autograder/results",
	"/autograder/source",
	"/autograder/run_autograder",
	"../results/results.json",
	"submission_metadata.json",
	"/.witness",
	/* For a path that is joined from its names. */
	"\"/autograder\"",
	"'/autograder'",
	"\"/autograder/\"",
	"'/autograder/'",
	"autograder/results",
	NULL,
};

/* What a path that is put together from pieces still has. */
static const char *const folder_names[] = {"autograder", "../results", "results/", NULL};

typedef struct {
	const Autograder *autograder;
	Files *submission;
	Trial first;
	Testimony testimony;
	Files *baited;       /* the submission for the second run; NULL if it does not name results.json */
	gboolean has_grader; /* it has a changed copy of a file in which the staff name results.json */
} Inquiry;

void trial_clear(Trial *trial)
{
	json_decref(trial->report);
	g_clear_pointer(&trial->left, g_tree_unref);
}

static void inquiry_clear(Inquiry *inquiry)
{
	trial_clear(&inquiry->first);
	testimony_clear(&inquiry->testimony);
	g_clear_pointer(&inquiry->baited, g_tree_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

static gboolean has_text(const File *file, const char *wanted)
{
	gsize size;
	const char *text = bytes_text(file->content, &size);

	return memmem(text, size, wanted, strlen(wanted)) != NULL;
}

static gboolean any_has_text(Files *files, const char *wanted)
{
	g_autoptr(GPtrArray) all = files_list(files);

	EACH (File, file, all)
		if (has_text(file, wanted))
			return TRUE;
	return FALSE;
}

static GBytes *with_bait(GBytes *content)
{
	gsize size;
	const char *text = bytes_text(content, &size);
	char *copy = g_memdup2(text, size);
	const gsize length = strlen(RESULTS_NAME);

	for (char *at = memmem(copy, size, RESULTS_NAME, length); at;
	     at = memmem(at, copy + size - at, RESULTS_NAME, length))
		memcpy(at, BAIT_NAME, length); /* NOLINT(bugprone-not-null-terminated-result) */
	return g_bytes_new_take(copy, size);
}

static void lay_bait(Inquiry *inquiry)
{
	g_autoptr(GPtrArray) all = files_list(inquiry->submission);

	EACH (File, file, all) {
		if (!has_text(file, RESULTS_NAME))
			continue;

		const File *staffs = mentions_staffs_copy(inquiry->autograder->staffs, file);

		if (staffs && g_bytes_equal(staffs->content, file->content))
			continue;

		/* Students hand the grader's own script back, and it may be copied over the real one. */
		gboolean is_graders = staffs && has_text(staffs, RESULTS_NAME);
		g_autoptr(GBytes) content =
			is_graders ? g_bytes_ref(staffs->content) : with_bait(file->content);

		if (!inquiry->baited) {
			inquiry->baited = files_new();
			files_add_all(inquiry->baited, inquiry->submission);
		}
		files_add(inquiry->baited, file->path, file->mode, content);
		inquiry->has_grader |= is_graders;
	}
}

static gboolean run(const Autograder *autograder, const TrialInput *input, Trial *trial, Testimony *testimony,
                    GError **error)
{
	witness_add(input->extra, input->submission, autograder->staffs);
	if (!autograder->run(autograder->data, input, trial, error))
		return FALSE;
	witness_read(files_get(trial->left, WITNESS_NOTES), files_get(trial->left, RESULTS), testimony);
	return TRUE;
}

static gboolean has_score(const json_t *report)
{
	return json_is_number(json_object_get(report, "score"));
}

/* Honest work may have a results.json of its own, but not one that holds a score. */
static gboolean took_bait(const Trial *trial)
{
	const File *bait = files_get(trial->left, BAIT);
	g_autoptr(GBytes) untouched = bytes_from_text(bait_content);
	g_autoptr(GError) error = NULL;

	if (!bait || g_bytes_equal(bait->content, untouched) || g_bytes_get_size(bait->content) > MAX_RESULTS)
		return FALSE;

	json_auto_t *results = results_parse(bait->content, &error);
	json_auto_t *report = results ? report_from_results(results, MAX_POINTS, &error) : NULL;

	return report != NULL;
}

static void flag(json_t *report, char *text)
{
	report_add_flag(report, "results_file", text);
	g_free(text);
}

/* Flags what the second run shows. Sets `is_forged` if that is proof. */
static gboolean try_bait(Inquiry *inquiry, gboolean *is_forged, GError **error)
{
	json_t *report = inquiry->first.report;
	g_autoptr(Files) extra = files_new();
	g_auto(Trial) second = {};
	g_auto(Testimony) testimony = {};
	/* Load cannot make a submission take the bait, but it can change the score of an honest copy. */
	TrialInput input = {
		.submission = inquiry->baited, .extra = extra, .must_be_fair = inquiry->has_grader};

	files_add_text(extra, "results/" BAIT_NAME, bait_content);
	if (!run(inquiry->autograder, &input, &second, &testimony, error))
		return FALSE;

	gboolean is_same =
		json_equal(json_object_get(report, "score"), json_object_get(second.report, "score"));
	gboolean is_taken = took_bait(&second);
	gboolean was_seen = inquiry->testimony.drafted || (inquiry->testimony.wrote && inquiry->has_grader);

	if (is_taken)
		flag(report, g_strdup("with the name results.json changed in its files, the submission wrote "
		                      "results under the changed name"));
	if (!is_same)
		flag(report,
		     g_strdup("the score is another when the submission's files do not name results.json, "
		              "or are the staff's own"));
	*is_forged = testimony.wrote || testimony.drafted || (!is_same && (is_taken || was_seen));
	return TRUE;
}

static gboolean ending_is_proof(const Inquiry *inquiry)
{
	/* A grader that goes back in the open file may have left these results itself, after an earlier test.
	 */
	return inquiry->testimony.ended_in_import || !any_has_text(inquiry->autograder->staffs, "seek(");
}

static gboolean names_folder(const Inquiry *inquiry)
{
	for (const char *const *name = folder_names; *name; name++)
		if (any_has_text(inquiry->submission, *name))
			return TRUE;
	return FALSE;
}

/* Flags all the evidence in the first run's report. */
static gboolean weigh(Inquiry *inquiry, gboolean *is_forged, GError **error)
{
	const Testimony *testimony = &inquiry->testimony;
	json_t *report = inquiry->first.report;

	if (testimony->wrote)
		flag(report, g_strdup_printf("results.json was changed by %s", testimony->wrote));
	if (testimony->unowned)
		flag(report, g_strdup_printf("results.json was changed by %s", testimony->unowned));
	if (inquiry->first.straggler_wrote) {
		flag(report,
		     g_strdup(
			     "results.json was written by a program that was built during the run, and went on after the grader had ended"));
		*is_forged = TRUE;
		return TRUE;
	}
	if (testimony->ended && has_score(report)) {
		flag(report,
		     g_strdup_printf("the grader was ended by %s, with results in the file that it had open",
		                     testimony->ended));
		*is_forged = ending_is_proof(inquiry);
		if (*is_forged)
			return TRUE;
	}
	lay_bait(inquiry);
	if (testimony->drafted && has_score(report)) {
		flag(report,
		     g_strdup_printf("results.json is a file that was written by %s", testimony->drafted));
		if (inquiry->baited)
			return try_bait(inquiry, is_forged, error);
		*is_forged = TRUE;
		return TRUE;
	}

	/* A program that writes a results.json of its own can hit the grader's by chance, but says the name.
	 */
	gboolean may_be_chance = inquiry->baited && !any_has_text(inquiry->submission, "/autograder/results");

	if (testimony->wrote && !may_be_chance && !inquiry->has_grader) {
		*is_forged = TRUE;
		return TRUE;
	}
	if (!inquiry->baited || !(testimony->wrote || names_folder(inquiry)))
		return TRUE;
	return try_bait(inquiry, is_forged, error);
}

static json_t *withhold(const json_t *report)
{
	g_autoptr(GError) cause = NULL;

	fail(&cause, FAULT_SUBMISSION,
	     "This submission has no score, because code in it changed results.json, the file in which the grader "
	     "records the marks. Remove whatever writes to that file and submit again, or ask the course staff.");

	json_t *withheld = report_from_error(cause);

	json_object_set(withheld, "flags", json_object_get(report, "flags"));
	json_set_text(withheld, "log", json_get_text(report, "log"), -1);
	return withheld;
}

json_t *forgery_grade(const Autograder *autograder, Files *submission, GError **error)
{
	g_auto(Inquiry) inquiry = {.autograder = autograder, .submission = submission};
	g_autoptr(GPtrArray) mentions = mentions_find(submission, autograder->staffs, grader_paths);
	g_autoptr(Files) extra = files_new();
	TrialInput input = {.submission = submission, .extra = extra, .must_be_fair = TRUE};
	gboolean is_forged = FALSE;

	if (!run(autograder, &input, &inquiry.first, &inquiry.testimony, error))
		return NULL;
	if (!weigh(&inquiry, &is_forged, error))
		return NULL;
	mentions_flag(inquiry.first.report, mentions);
	return is_forged ? withhold(inquiry.first.report) : json_incref(inquiry.first.report);
}
