/* gradectl similar: which submissions are alike, of an assignment on the server or of those at hand. */
#include "graderd/ctl/ctl.h"
#include "graders/similarity/similarity.h"

#include <math.h>
#include <stdio.h>

/* Without --all or --json. */
#define MOST_PRINTED 50
#define MOST_NAMED 20
#define WAIT_SECONDS "20"

static gboolean is_local, wants_all, as_json, with_attempts, with_earlier;
static char *known, *starter;

/* A path as it is printed. Made once, since it may be in thousands of pairs. */
static char *printed_name(const char *path)
{
	g_autofree char *valid = g_utf8_make_valid(path, -1);
	json_auto_t *string = json_string(valid);

	return as_json ? json_dumps(string, JSON_ENCODE_ANY)
	               : g_strdelimit(g_steal_pointer(&valid), "\n", ' ');
}

static void print_pair(const char *a, const char *b, double score)
{
	if (as_json)
		printf("{\"a\": %s, \"b\": %s, \"score\": %.6f}\n", a, b, score);
	else
		print_format("%3.0f%%  %s  %s", 100 * score, a, b);
}

/* `names` are those of its first members. Two are only a pair. */
static void print_group(const GPtrArray *names, guint size)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
		g_string_append_printf(line, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
	if (size > 2)
		print_format("A group of %u: %s%s", size, line->str, size > MOST_NAMED ? ", …" : "");
}

/* `usual` may be NAN. */
static void print_summary(double compared, double usual)
{
	if (isnan(usual))
		print_format("Submissions compared: %.0f, which is too few to tell what is usual.", compared);
	else
		print_format("Submissions compared: %.0f. Two of them are usually %.0f%% alike.", compared,
		             100 * usual);
	print_line("A high score is evidence for a person to weigh, and no proof of copying.");
}

static Files *read_submission(const char *path, GError **error)
{
	g_autofree char *name = NULL;

	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		Files *files = files_read_folder(path, FALSE, INTAKE_MAX_UNPACKED, FAULT_SUBMISSION, error);

		return files ? intake_tidy(NULL, files, error) : NULL;
	}

	g_autoptr(GBytes) content = upload_read(path, &name, error);

	return content ? intake_submission(NULL, &(Upload){name, content}, NULL, error) : NULL;
}

/* One that cannot be read is added as empty. Returns whether it has anything to compare. */
static gboolean add_work(Corpus *corpus, const char *path, Files *files, const GError *error, Origin origin)
{
	g_autoptr(Files) texts = files ? similarity_texts(files, NULL) : files_new();

	if (corpus_add(corpus, texts, origin))
		return TRUE;

	g_autofree char *remark =
		g_strdup_printf("%s: %s", path, error ? error->message : "nothing to compare");
	g_autofree char *printable = text_printable(remark, -1);

	progress_clear();
	say("%s", printable);
	return FALSE;
}

static gboolean add_starter(Corpus *corpus, GError **error)
{
	g_autoptr(Files) files = read_submission(starter, error);
	g_autoptr(Files) texts = files ? similarity_provided_texts(files) : NULL;

	if (texts)
		corpus_provide(corpus, texts);
	else
		g_prefix_error(error, "%s: ", starter);
	return texts != NULL;
}

static Files *read_known(GError **error)
{
	return files_read_folder(known, FALSE, INTAKE_MAX_UNPACKED, FAULT_GRADER, error);
}

static void add_known(Corpus *corpus, Files *folder, GPtrArray *names)
{
	g_autoptr(GTree) solutions = similarity_solutions(folder);

	for (GTreeNode *node = g_tree_node_first(solutions); node; node = g_tree_node_next(node)) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Files) files = intake_tidy(NULL, g_tree_ref(g_tree_node_value(node)), &error);
		g_autofree char *path = g_build_filename(known, g_tree_node_key(node), NULL);

		add_work(corpus, path, files, error, (Origin){.is_reference = TRUE});
		g_ptr_array_add(names, printed_name(path));
	}
}

static void print_local_groups(const Ranking *ranking, const GPtrArray *names)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint work = 0; work < names->len; work++) {
		while (groups->len < ranking->groups[work])
			g_ptr_array_add(groups, g_ptr_array_new());
		if (ranking->groups[work])
			g_ptr_array_add(groups->pdata[ranking->groups[work] - 1], names->pdata[work]);
	}
	EACH (GPtrArray, members, groups)
		print_group(members, members->len);
}

static gboolean search_locally(char **paths, GError **error)
{
	g_autoptr(Corpus) corpus = corpus_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Files) solutions = known ? read_known(error) : files_new();
	guint count = g_strv_length(paths), compared = 0;

	own_readers_may_see_all();
	if (!solutions || (starter && !add_starter(corpus, error)))
		return FALSE;
	if (count < 2 && !known)
		return fail(error, FAULT_GRADER,
		            "name two submissions or more; for all in a folder, write FOLDER/*");
	for (guint i = 0; i < count; i++) {
		g_autoptr(GError) problem = NULL;
		g_autoptr(Files) files = read_submission(paths[i], &problem);

		if (i % 100 == 0)
			progress_show(i, count, "submissions");
		compared += add_work(corpus, paths[i], files, problem, (Origin){});
		g_ptr_array_add(names, printed_name(paths[i]));
	}
	add_known(corpus, solutions, names);

	g_auto(Ranking) ranking = corpus_rank(corpus, wants_all);

	progress_clear();
	for (guint i = 0; i < ranking.pairs->len && (wants_all || as_json || i < MOST_PRINTED); i++) {
		const Pair *pair = &g_array_index(ranking.pairs, Pair, i);

		print_pair(names->pdata[pair->a], names->pdata[pair->b], pair->score);
	}
	if (!as_json) {
		print_local_groups(&ranking, names);
		print_summary(compared, ranking.usual);
	}
	return TRUE;
}

/* For `g_free`. */
static char *author_of(const json_t *work)
{
	GString *text = g_string_new(NULL);
	const json_t *person;
	gsize i;

	if (json_get_text(work, "known"))
		g_string_printf(text, "known:%s", json_get_text(work, "known"));
	if (json_get_text(work, "course"))
		g_string_printf(text, "%s:", json_get_text(work, "course"));
	json_array_foreach (json_object_get(work, "people"), i, person)
		g_string_append_printf(text, "%s%s", i ? "+" : "", json_get_text(person, "username"));
	return g_string_free(text, FALSE);
}

static void print_served_pair(const json_t *pair)
{
	g_autofree char *a = author_of(json_object_get(pair, "a")),
			*b = author_of(json_object_get(pair, "b"));
	g_autofree char *printed_a = printed_name(a), *printed_b = printed_name(b);

	print_pair(printed_a, printed_b, json_get_number(pair, "score"));
}

static void print_served_group(const json_t *group)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const json_t *member;
	gsize i;

	json_array_foreach (json_object_get(group, "members"), i, member)
		g_ptr_array_add(names, author_of(member));
	print_group(names, (guint)json_get_number(group, "size"));
}

static void print_search(const json_t *search)
{
	const json_t *usual = json_object_get(search, "usual"), *each;
	gsize i;

	progress_clear();
	if (json_get_number(search, "passed_over") > 0)
		say("submissions with nothing to compare: %.0f", json_get_number(search, "passed_over"));
	json_array_foreach (json_object_get(search, "pairs"), i, each)
		if (as_json || i < MOST_PRINTED)
			print_served_pair(each);
	if (as_json)
		return;
	json_array_foreach (json_object_get(search, "groups"), i, each)
		print_served_group(each);
	print_summary(json_get_number(search, "compared"),
	              json_is_number(usual) ? json_number_value(usual) : NAN);
}

/* The server takes one wrapping folder off, which must not be the only solution's own. */
static GBytes *pack_known(GError **error)
{
	g_autoptr(Files) solutions = read_known(error);
	g_autoptr(Files) wrapped = files_new();

	if (!solutions)
		return NULL;
	files_add_below(wrapped, "known", solutions);
	return files_pack(wrapped, error);
}

static json_t *start_search(const char *assignment, GError **error)
{
	const char *key = http_key("GRADESPOOL_STAFF_KEY", NULL, error);
	g_autoptr(GBytes) solutions = key && known ? pack_known(error) : bytes_from_text("");
	g_autoptr(GBytes) attempts = bytes_from_text(with_attempts ? "true" : "false");
	g_autoptr(GBytes) earlier = bytes_from_text(with_earlier ? "true" : "false");
	g_autofree char *id = g_uri_escape_string(assignment, NULL, FALSE);
	const FormField fields[] = {{"attempts", NULL, attempts},
	                            {"earlier", NULL, earlier},
	                            {"file", "known.tar", solutions},
	                            {0}};

	if (!key || !solutions)
		return NULL;
	return http_call(&(HttpCall){.method = "POST", .key = key, .fields = fields}, error,
	                 "/assignments/%s/similar", id);
}

static gboolean search_on_server(const char *assignment, GError **error)
{
	json_auto_t *search = start_search(assignment, error);

	while (json_says(search, "state", "waiting") || json_says(search, "state", "running")) {
		json_decref(search);
		search = staff_call(assignment, "similar?wait=" WAIT_SECONDS, NULL, error);
	}
	if (json_get_text(search, "error"))
		return fail(error, FAULT_SERVICE, "%s", json_get_text(search, "error"));
	if (search)
		print_search(search);
	return search != NULL;
}

static gboolean similar(char **operands, GError **error)
{
	if (is_local && (with_attempts || with_earlier))
		return fail(error, FAULT_GRADER,
		            "--attempts and --earlier need the server, and so no --local");
	if (!is_local && (wants_all || starter || operands[1]))
		return fail(error, FAULT_GRADER, "--all, --starter and a list of submissions need --local");
	return is_local ? search_locally(operands, error) : search_on_server(operands[0], error);
}

static const GOptionEntry options[] = {
	{"local", 0, 0, G_OPTION_ARG_NONE, &is_local,
         "With no server: compare the files, folders or archives that are named in place of ASSIGNMENT"},
	{"all", 0, 0, G_OPTION_ARG_NONE, &wants_all, "With --local: give every pair"},
	{"starter", 0, 0, G_OPTION_ARG_FILENAME, &starter, "With --local: leave this code out", "PATH"},
	{"attempts", 0, 0, G_OPTION_ARG_NONE, &with_attempts, "Also compare each student's other attempts"},
	{"earlier", 0, 0, G_OPTION_ARG_NONE, &with_earlier,
         "Also compare with the courses that this one was copied from"},
	{"known", 0, 0, G_OPTION_ARG_FILENAME, &known, "Also compare with each solution in this folder",
         "FOLDER"},
	{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a line of JSON for each pair"},
	{},
};

const Command command_similar = {
	.name = "similar",
	.operands = "ASSIGNMENT",
	.summary = "List the submissions that are most alike",
	.least = 1,
	.most = G_MAXUINT,
	.options = options,
	.run = similar,
};
