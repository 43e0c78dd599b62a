/*
 * The tree under data/. Both ways to configure it end in the same Items: the legacy keys, which a group
 * inherits from its parent, and the newer max_score and score_aggregation.
 */
#include "graders/formats/kattis/package.h"

#include <math.h>
#include <string.h>

#define PASS_FAIL_POINTS 100
#define USUAL_MAX_SCORE 100

typedef struct {
	Package *package;
	GHashTable *trials; /* what makes a trial, as a text, to the Trial */
	gboolean has_legacy_scoring;
	guint case_count;
} Reading;

void trial_free(Trial *trial)
{
	g_ptr_array_unref(trial->args);
	g_ptr_array_unref(trial->validator_args);
	g_free(trial->files);
	g_free(trial);
}

void item_free(Item *item)
{
	g_free(item->name);
	g_free(item->hint);
	g_clear_pointer(&item->children, g_ptr_array_unref);
	g_clear_pointer(&item->needs, g_ptr_array_unref);
	g_clear_pointer(&item->grader_args, g_ptr_array_unref);
	g_free(item);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Item, item_free)

void item_list_cases(const Item *item, GPtrArray *cases)
{
	if (!item->children) {
		g_ptr_array_add(cases, (Item *)item);
		return;
	}
	EACH (Item, child, item->children)
		item_list_cases(child, cases);
}

double scores_aggregate(Aggregation aggregation, const GArray *scores)
{
	double sum = 0, least = INFINITY, most = -INFINITY;

	if (scores->len == 0)
		return 0;
	for (guint i = 0; i < scores->len; i++) {
		double score = g_array_index(scores, double, i);

		sum += score;
		least = MIN(least, score);
		most = MAX(most, score);
	}
	if (aggregation == SCORE_LEAST || aggregation == SCORE_MOST)
		return aggregation == SCORE_LEAST ? least : most;
	return aggregation == SCORE_AVERAGE ? sum / scores->len : sum;
}

/* Leaves `number` alone for NULL. Of several words it reads the last, which is the top of a range. */
static gboolean read_score(const Yaml *value, double *number, GError **error)
{
	g_autoptr(Words) words = words_new(NULL);
	char *rest = NULL;

	if (!value)
		return TRUE;
	setting_add_words(words, value);

	const char *text = words->len ? words->pdata[words->len - 1] : "";

	*number = g_str_equal(text, "unbounded") ? INFINITY : g_ascii_strtod(text, &rest);
	if ((rest && (rest == text || *rest)) || isnan(*number))
		return yaml_fail(value, error, "expected a number");
	return TRUE;
}

static gboolean read_trial_args(const Reading *reading, const Yaml *config, Trial *trial, GError **error)
{
	const Package *package = reading->package;
	const Yaml *args = setting(config, "output_validator_args");

	setting_add_words(trial->args, setting(config, "args"));
	setting_add_words(trial->validator_args, setting(package->settings, "validator_flags"));
	setting_add_words(trial->validator_args, args ? args : setting(config, "output_validator_flags"));
	if (package->has_validator)
		return TRUE;
	return strictness_read(trial->validator_args, trial->input->path, &trial->strictness, error);
}

/* `stem` is the case's path less its ending. */
static const Trial *find_trial(Reading *reading, const char *stem, const Yaml *config, GError **error)
{
	Package *package = reading->package;
	g_autofree char *input = g_strconcat(stem, ".in", NULL);
	g_autofree char *answer = g_strconcat(stem, ".ans", NULL);
	g_autofree char *files = g_strconcat(stem, ".files", NULL);
	Trial *trial = g_new(Trial, 1);

	*trial = (Trial){.index = package->trials->len,
	                 .input = files_get(package->files, input),
	                 .answer = files_get(package->files, answer),
	                 .args = words_new(NULL),
	                 .validator_args = words_new(NULL),
	                 .files = files_get(package->files, files) ? g_steal_pointer(&files) : NULL};
	g_ptr_array_add(package->trials, trial);
	if (!trial->answer && !package->is_interactive) {
		fail(error, FAULT_GRADER, "%s has no %s beside it", input, path_name(answer));
		return NULL;
	}
	if (!read_trial_args(reading, config, trial, error))
		return NULL;

	g_autofree char *args = words_quote(trial->args);
	g_autofree char *validator_args = words_quote(trial->validator_args);
	/* A link has the very bytes of its target. */
	g_autofree char *key = g_strdup_printf("%p %p %s\n%s\n%s", (void *)trial->input->content,
	                                       trial->answer ? (void *)trial->answer->content : NULL,
	                                       trial->files ? trial->files : "", args, validator_args);
	const Trial *same = g_hash_table_lookup(reading->trials, key);

	if (same) {
		g_ptr_array_remove_index(package->trials, trial->index);
		return same;
	}
	g_hash_table_insert(reading->trials, g_steal_pointer(&key), trial);
	return trial;
}

/* A file's own keys over those of `outer`, which may be NULL. */
static Yaml *merge(const Yaml *own, const Yaml *outer, const Package *package)
{
	Yaml *config = yaml_new(YAML_MAP, own ? own : package->settings);

	if (own && own->kind == YAML_MAP)
		yaml_inherit(config, own);
	if (outer)
		yaml_inherit(config, outer);
	return config;
}

static Item *read_case(Reading *reading, const char *stem, const Yaml *outer, GError **error)
{
	const Package *package = reading->package;
	g_autofree char *path = g_strconcat(stem, ".yaml", NULL);
	g_autoptr(Yaml) own = NULL;

	if (!package->is_legacy && !package_read_map(package, path, &own, error))
		return NULL;

	g_autoptr(Yaml) config = merge(own, outer, package);
	g_autoptr(Item) item = g_new(Item, 1);
	const Yaml *hint = setting(own, "hint");
	const Yaml *full_feedback = setting(config, "full_feedback");

	*item = (Item){.name = g_strdup(stem + strlen("data/")),
	               .accept_score = 1,
	               .takes_validators_score = package->is_scoring && package->has_validator,
	               .is_shown = g_str_has_prefix(stem, "data/sample/"),
	               .hint = hint ? g_strdup(hint->text) : NULL};
	if (full_feedback && !field_flag.read(full_feedback, &item->is_shown, error))
		return NULL;
	if (!read_score(setting(config, "accept_score"), &item->accept_score, error) ||
	    !read_score(setting(config, "reject_score"), &item->reject_score, error))
		return NULL;
	if (++reading->case_count > SUITE_MAX_TESTS) {
		fail(error, FAULT_GRADER, "a package can have %d test cases at most", SUITE_MAX_TESTS);
		return NULL;
	}
	item->trial = find_trial(reading, stem, config, error);
	return item->trial ? g_steal_pointer(&item) : NULL;
}

static gboolean read_legacy_scoring(Reading *reading, Item *group, const Yaml *config, GError **error)
{
	static const char *const aggregations[] = {"sum", "avg", "min", "max"};
	const Yaml *on_reject = setting(config, "on_reject");
	const Yaml *grading = setting(config, "grading");
	g_autoptr(Words) flags = words_new(NULL);
	int choice =
		on_reject ? fields_choose(on_reject, "value of on_reject",
	                                  (const char *[]){"break", "first_error", "continue", "grade", NULL},
	                                  error)
			  : 0;

	if (choice < 0)
		return FALSE;
	group->stops_at_rejection = choice < 2;
	setting_add_words(flags, setting(config, "grader_flags"));
	EACH (char, flag, flags)
		for (Aggregation each = SCORE_SUM; each <= SCORE_MOST; each++)
			if (g_str_equal(flag, aggregations[each]))
				group->aggregation = each;
	group->takes_first_error = words_have(flags, "first_error");
	group->always_accepts = words_have(flags, "always_accept");
	group->accepts_if_any = words_have(flags, "accept_if_any_accepted");
	group->ignores_sample = words_have(flags, "ignore_sample") && !*group->name;
	if (grading && g_strcmp0(grading->text, "custom") == 0) {
		group->grader_args = g_steal_pointer(&flags);
		reading->package->has_grader = TRUE;
	}
	return read_score(setting(config, "range"), &group->max_score, error);
}

/* So that the group gives `max_score` when all of its cases are accepted. */
static void share_out(Item *group, double max_score, gboolean takes_validators_score)
{
	g_autoptr(GPtrArray) cases = g_ptr_array_new();

	item_list_cases(group, cases);
	EACH (Item, item, cases) {
		item->accept_score = group->aggregation == SCORE_SUM ? max_score / cases->len : max_score;
		item->takes_validators_score &= takes_validators_score;
	}
}

/* The group takes its cases out of the folders that only sort them. */
static void flatten(Item *group)
{
	GPtrArray *cases = g_ptr_array_new_with_free_func((GDestroyNotify)item_free);

	EACH (Item, child, group->children) {
		if (child->children) {
			flatten(child);
			g_ptr_array_extend_and_steal(cases, g_steal_pointer(&child->children));
			item_free(child);
		} else {
			g_ptr_array_add(cases, child);
		}
	}
	g_ptr_array_set_free_func(group->children, NULL);
	g_ptr_array_unref(group->children);
	group->children = cases;
}

static gboolean has_subgroups(const Package *package, const Item *group)
{
	EACH (Item, child, group->children) {
		g_autofree char *newer = g_strdup_printf("data/%s/test_group.yaml", child->name);
		g_autofree char *older = g_strdup_printf("data/%s/testdata.yaml", child->name);

		if (files_get(package->files, newer) || files_get(package->files, older))
			return TRUE;
	}
	return FALSE;
}

/* `own` is the group's own file, or NULL. The group has its children by now. */
static gboolean read_current_scoring(const Package *package, Item *group, const Yaml *own, GError **error)
{
	enum { PASS_FAIL, SUM, LEAST };
	const Yaml *aggregation = setting(own, "score_aggregation");
	gboolean is_secret = g_str_equal(group->name, "secret");
	int choice = is_secret ? SUM : PASS_FAIL;

	if (setting(own, "scoring") || setting(own, "static_validation_score"))
		return yaml_fail(own, error, "'scoring' and static validators cannot be graded here");
	if (aggregation)
		choice = fields_choose(aggregation, "aggregation",
		                       (const char *[]){"pass-fail", "sum", "min", NULL}, error);
	if (is_secret)
		group->max_score = USUAL_MAX_SCORE;
	if (choice < 0 || !read_score(setting(own, "max_score"), &group->max_score, error))
		return FALSE;
	if (g_str_equal(group->name, "sample")) {
		group->max_score = 0;
		share_out(group, 0, FALSE);
		return TRUE;
	}
	setting_add_words(group->needs, setting(own, "require_pass"));
	group->aggregation = choice == SUM ? SCORE_SUM : SCORE_LEAST;
	group->stops_at_rejection = choice != SUM;
	group->accepts_if_any = choice != PASS_FAIL;
	if (is_secret && choice != PASS_FAIL && has_subgroups(package, group))
		return TRUE;
	flatten(group);
	share_out(group, group->max_score, choice != PASS_FAIL);
	return TRUE;
}

static gboolean read_scoring(Reading *reading, Item *group, const Yaml *own, const Yaml *config,
                             GError **error)
{
	if (reading->has_legacy_scoring)
		return read_legacy_scoring(reading, group, config, error);
	if (!reading->package->is_scoring) {
		group->stops_at_rejection = TRUE;
		return TRUE;
	}
	if (!*group->name) {
		group->ignores_sample = TRUE;
		return TRUE;
	}
	return read_current_scoring(reading->package, group, own, error);
}

static int compare_items(gconstpointer first, gconstpointer second)
{
	return strcmp((*(Item *const *)first)->name, (*(Item *const *)second)->name);
}

static Item *read_group(Reading *reading, const char *folder, const Yaml *outer, GError **error);

static gboolean read_children(Reading *reading, Item *group, const char *folder, const Yaml *config,
                              GError **error)
{
	g_autoptr(GPtrArray) names = package_list(reading->package, folder);

	EACH (char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		gboolean is_folder = S_ISDIR(files_get(reading->package->files, path)->mode);
		g_autoptr(Item) child = NULL;

		if (!*group->name && !g_str_equal(name, "sample") && !g_str_equal(name, "secret"))
			continue;
		if (is_folder && !g_str_has_suffix(name, ".files")) {
			child = read_group(reading, path, config, error);
		} else if (!is_folder && g_str_has_suffix(name, ".in")) {
			path[strlen(path) - strlen(".in")] = '\0';
			child = read_case(reading, path, config, error);
		} else {
			continue;
		}
		if (!child)
			return FALSE;
		if (!child->children || child->children->len > 0)
			g_ptr_array_add(group->children, g_steal_pointer(&child));
	}
	g_ptr_array_sort(group->children, compare_items);
	return TRUE;
}

static Item *read_group(Reading *reading, const char *folder, const Yaml *outer, GError **error)
{
	const Package *package = reading->package;
	g_autofree char *newer = g_build_filename(folder, "test_group.yaml", NULL);
	g_autofree char *older = g_build_filename(folder, "testdata.yaml", NULL);
	g_autoptr(Yaml) own = NULL;

	if (!package_read_map(package, files_get(package->files, newer) ? newer : older, &own, error))
		return NULL;

	g_autoptr(Yaml) config = merge(own, outer, package);
	g_autoptr(Item) group = g_new(Item, 1);

	*group = (Item){.name = g_strdup(path_depth(folder) ? folder + strlen("data/") : ""),
	                .children = g_ptr_array_new_with_free_func((GDestroyNotify)item_free),
	                .max_score = INFINITY,
	                .needs = words_new(NULL)};
	if (!read_children(reading, group, folder, config, error) ||
	    !read_scoring(reading, group, own, config, error))
		return NULL;
	return g_steal_pointer(&group);
}

/* A range is inherited, so it may be far above what the group's cases can give. */
static void settle_max_score(Item *item, gboolean validator_sets_scale)
{
	if (!item->children) {
		item->max_score = validator_sets_scale ? INFINITY : item->accept_score;
		return;
	}

	g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));

	EACH (Item, child, item->children) {
		settle_max_score(child, validator_sets_scale);
		if (!item->ignores_sample || !g_str_equal(child->name, "sample"))
			g_array_append_val(scores, child->max_score);
	}
	if (!item->grader_args)
		item->max_score = MIN(item->max_score, scores_aggregate(item->aggregation, scores));
}

static gboolean check_needs(const Item *group, GPtrArray *earlier, GError **error)
{
	EACH (char, name, group->needs)
		if (!words_have(earlier, name) && !g_str_equal(name, "sample"))
			return fail(error, FAULT_GRADER,
			            "data/%s requires '%s' to pass, which is no earlier group", group->name,
			            name);
	EACH (Item, child, group->children)
		if (child->children && !check_needs(child, earlier, error))
			return FALSE;
	g_ptr_array_add(earlier, group->name);
	return TRUE;
}

/* Drafts of the newer format went on using the legacy keys. */
static gboolean uses_legacy_keys(const Package *package)
{
	g_autoptr(GPtrArray) configs = files_glob(package->files, "data/**/testdata.yaml");

	EACH (File, file, configs) {
		g_autoptr(Yaml) config = yaml_parse(file->path, file->content, NULL);

		if (setting(config, "accept_score") || setting(config, "grader_flags") ||
		    setting(config, "on_reject") || setting(config, "range"))
			return TRUE;
	}
	return FALSE;
}

/* A package's repository often holds only the samples, which alone would give the full score. */
static gboolean has_secret_case(const Item *item)
{
	if (!item->children)
		return g_str_has_prefix(item->name, "secret/");
	EACH (Item, child, item->children)
		if (has_secret_case(child))
			return TRUE;
	return FALSE;
}

gboolean package_read_data(Package *package, GError **error)
{
	g_autoptr(GHashTable) trials = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Reading reading = {.package = package,
	                   .trials = trials,
	                   .has_legacy_scoring = package->is_legacy || uses_legacy_keys(package)};
	/* The oldest packages have the keys of testdata.yaml here. */
	g_autoptr(Yaml) defaults = merge(setting(package->settings, "grading"), NULL, package);
	g_autoptr(Words) validation = words_new(NULL);
	g_autoptr(GPtrArray) earlier = g_ptr_array_new();

	package->root = read_group(&reading, "data", defaults, error);
	if (!package->root || !check_needs(package->root, earlier, error))
		return FALSE;
	if (!has_secret_case(package->root))
		return fail(
			error, FAULT_GRADER,
			"data/secret holds no test case; if the package generates its data, do that first");
	setting_add_words(validation, setting(package->settings, "validation"));
	settle_max_score(package->root, words_have(validation, "score"));
	if (!package->is_scoring)
		package->root->max_score = PASS_FAIL_POINTS;
	return TRUE;
}
