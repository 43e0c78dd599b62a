/* The format of Kattis's problem packages. package.h has the overview. */
#include "graders/formats/format.h"
#include "graders/formats/kattis/package.h"
#include "graders/suite/explain/explain.h"

static void package_free(gpointer data)
{
	Package *package = data;

	for (guint i = 0; i < package->offer_count; i++) {
		g_clear_pointer(&package->offers[i].included, g_tree_unref);
		g_free(package->offers[i].driver);
	}
	g_clear_pointer(&package->suite, suite_free);
	g_clear_pointer(&package->root, item_free);
	g_ptr_array_unref(package->trials);
	g_clear_pointer(&package->validator_path, yaml_unref);
	g_clear_pointer(&package->grader_path, yaml_unref);
	g_clear_pointer(&package->usual_rules, yaml_unref);
	g_clear_pointer(&package->rules, yaml_unref);
	g_clear_pointer(&package->settings, yaml_unref);
	g_clear_pointer(&package->files, g_tree_unref);
	g_string_free(package->notes, TRUE);
	g_free(package);
}

static gboolean load(Assignment *assignment, const File *marker, Container *container, GError **error)
{
	Package *package = g_new0(Package, 1);

	assignment->state = package;
	package->trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
	package->notes = g_string_new(NULL);
	package->files = package_follow_links(assignment->files, error);
	return package->files && package_read_problem(package, marker, error) &&
	       package_read_data(package, error) &&
	       package_translate(package, assignment, container, error) &&
	       package_find_languages(package, assignment, container, error) &&
	       package_add_samples(package, assignment, error) &&
	       package_settle_limits(package, assignment, container, error);
}

static json_t *grade(const Assignment *assignment, const Job *job, Container *container, Files *submission,
                     GError **error)
{
	g_autoptr(Judging) judging =
		judging_run(assignment->state, container, submission, 0, job->progress, error);

	if (judging)
		return judging_report(judging);
	explain_refusal(submission, *error);
	return NULL;
}

static void warn(const Assignment *assignment, GString *log)
{
	const Package *package = assignment->state;

	g_string_append(log, package->notes->str);
}

const Format format_kattis = {
	.markers = {"problem.yaml"},
	.named_markers = "problem.yaml",
	.read_folder = package_read_folder,
	.load = load,
	.grade = grade,
	.free_state = package_free,
	.warn = warn,
	.find_surprise = sample_find_surprise,
};
