/* Gives each file a role, which ranks the evidence that the program starts there. */
#include "graders/project/catalog.h"

/* Different words in the sample program of an IDE. IntelliJ's is the longest, with 18. */
#define MAX_SAMPLE_WORDS 20

static gboolean is_script(const Candidate *candidate)
{
	return candidate->language == LANGUAGE_PYTHON || candidate->language == LANGUAGE_JAVASCRIPT;
}

guint candidate_usualness(const Catalog *catalog, const Candidate *candidate)
{
	const char *main_class = candidate->outline ? candidate->outline->main_class : NULL;

	if (candidate == catalog->declared)
		return G_MAXINT;
	if (main_class && g_str_equal(java_simple_name(main_class), "Main"))
		return path_usual_start("Main.java");
	/* A usual name means nothing in a subfolder that others import, as lib/index.js where app.js requires
	 * ./lib. */
	if (candidate->is_used && path_depth(candidate->file->path) > path_depth(catalog->home))
		return 0;
	return path_usual_start(candidate->file->path);
}

static gboolean is_program(const Catalog *catalog, const Candidate *candidate)
{
	const Outline *outline = candidate->outline;

	if (outline->starts == STARTS_SURELY || (outline->starts == STARTS_PERHAPS && !candidate->is_used))
		return TRUE;
	/* It may do nothing but import the program. */
	return is_script(candidate) && candidate_usualness(catalog, candidate) &&
	       (outline->starts || outline->references->len || outline->reads_input);
}

static gboolean is_named_as_main(const Catalog *catalog, const Candidate *candidate)
{
	const char *main = catalog->brief.main, *main_class = candidate->outline->main_class;

	if (!main || candidate->leftover)
		return FALSE;
	if (candidate->is_named && path_has_name(candidate->file->path, path_name(main)))
		return TRUE;
	/* Whichever package the student has put it in. */
	return main_class && g_str_equal(java_simple_name(main_class), java_simple_name(main));
}

/* A required file is the program, unless it is plainly required for another reason. */
static gboolean is_asked_for(const Candidate *candidate)
{
	gboolean is_test =
		candidate->outline->uses_test_framework && path_suggests_test(candidate->file->path);

	return candidate->is_required && !is_test && candidate->part_in_solution != SOLUTION_STARTS_ELSEWHERE;
}

/* What an IDE puts in a new project: it says hello, and takes no notice of what the tests give it. */
static gboolean is_sample(const Catalog *catalog, const Candidate *candidate)
{
	const Outline *outline = candidate->outline;
	gboolean is_tiny = g_hash_table_size(outline->words) <= MAX_SAMPLE_WORDS && !outline->opens_files;

	if (!outline->greets || outline->reads_input || candidate->uses_work || candidate->referenced->len)
		return FALSE;
	return catalog->brief.gives_input || (catalog->brief.expects_no_greeting && is_tiny);
}

gboolean candidate_is_certain(const Catalog *catalog, const Candidate *candidate)
{
	return candidate->is_required || candidate->part_in_solution == SOLUTION_STARTS_THERE ||
	       (catalog->has_sample && !is_sample(catalog, candidate));
}

/* Beside a mere sample, the program that reads the input is the work, even if it is called TestScores. */
static gboolean is_only_named_as_test(const Catalog *catalog, const Candidate *candidate)
{
	return catalog->has_sample && candidate->is_test && !candidate->is_on_the_side &&
	       !candidate->is_copy && candidate->outline->reads_input &&
	       !candidate->outline->uses_test_framework;
}

/* A module that tries itself out, where a program that uses others reads the input. */
static gboolean is_self_test(const Catalog *catalog, const Candidate *candidate)
{
	return catalog->has_reading_start && candidate->is_used && !candidate->outline->reads_input;
}

static gboolean is_run_by_a_command(const Catalog *catalog, const Candidate *candidate)
{
	return g_ptr_array_find_with_equal_func(catalog->brief.mentioned, candidate->file->path, g_str_equal,
	                                        NULL);
}

static Role role_of_staffs(const Catalog *catalog, const Candidate *candidate)
{
	gboolean is_usual = candidate_usualness(catalog, candidate) > 0 || language_is_c(candidate->language);
	gboolean is_tool =
		candidate->is_used || is_run_by_a_command(catalog, candidate) || catalog->solution_starts;

	if (is_usual && (candidate->is_provided || candidate->uses_work))
		return candidate->is_provided ? ROLE_PROVIDED : ROLE_USER;
	if (!candidate->uses_work || is_tool)
		return ROLE_MINOR_PROGRAM;
	return catalog->has_required ? ROLE_PROVIDED_USER : ROLE_LOOSE_PROVIDED_USER;
}

static gboolean requires_only_libraries(const Catalog *catalog)
{
	return catalog->brief.gives_input && catalog->has_required && !catalog->has_reading_required &&
	       !catalog->has_empty_required;
}

/* Whether it calls none of the required program's functions that may read the tests' input. */
static gboolean cannot_reach_input(const Catalog *catalog, const Candidate *candidate)
{
	const Candidate *program = catalog->reading_program;

	if (!program || catalog->reading_count > 1 || !catalog->brief.gives_input)
		return FALSE;
	EACH_KEY (function, program->outline->calling) {
		gboolean is_implied =
			g_str_has_prefix(function, "__") || g_str_equal(function, "constructor");
		gboolean is_its_own = candidate->language == LANGUAGE_JAVA && g_str_equal(function, "main");

		if (is_implied || (g_hash_table_contains(candidate->outline->words, function) && !is_its_own))
			return FALSE;
	}
	return TRUE;
}

/* Such a user of the work is the program, even if the work has a main of its own to try it out. */
static gboolean is_driver(const Catalog *catalog, const Candidate *candidate)
{
	/* In C a second main is a link error, so that is never how the staff meant it. */
	if (!candidate->uses_work || language_is_c(candidate->language) || catalog->brief.wanted->len)
		return FALSE;
	if (!candidate_usualness(catalog, candidate))
		return candidate->outline->reads_input && !candidate->is_used &&
		       requires_only_libraries(catalog);
	/* One that reads no input may only be trying out the work, if that is a whole program by itself. */
	return candidate->outline->reads_input ||
	       !(catalog->has_whole_program || cannot_reach_input(catalog, candidate));
}

static gboolean is_whole_program(const Candidate *candidate)
{
	return candidate->part_in_solution == SOLUTION_STARTS_THERE && candidate->outline &&
	       candidate->outline->starts == STARTS_SURELY && candidate->outline->reads_input &&
	       !path_usual_start(candidate->file->path) && !candidate_is_minor(candidate);
}

static Role role_of_program(const Catalog *catalog, const Candidate *candidate)
{
	if (!catalog_is_own(catalog, candidate->file->path))
		return role_of_staffs(catalog, candidate);
	if (is_asked_for(candidate))
		return is_driver(catalog, candidate) ? ROLE_DRIVER : ROLE_ASKED_FOR;
	if (is_only_named_as_test(catalog, candidate))
		return ROLE_PROGRAM;
	if (candidate_is_minor(candidate) || is_sample(catalog, candidate))
		return ROLE_MINOR_PROGRAM;
	if (is_driver(catalog, candidate))
		return ROLE_DRIVER;
	if (candidate->uses_work && catalog->has_required)
		return ROLE_USER;
	if (candidate->part_in_solution == SOLUTION_STARTS_THERE)
		return ROLE_EXPECTED;
	if (candidate_usualness(catalog, candidate))
		return ROLE_USUAL;
	if (candidate->part_in_solution == SOLUTION_STARTS_ELSEWHERE || is_self_test(catalog, candidate))
		return ROLE_MINOR_PROGRAM;
	return ROLE_PROGRAM;
}

static Role role_of_script(const Catalog *catalog, const Candidate *candidate)
{
	/* A required script is the program, unless it is required because tests call it. */
	gboolean is_called = catalog->brief.calls->len || catalog->tests->len;
	gboolean is_library = requires_only_libraries(catalog) &&
	                      candidate->part_in_solution != SOLUTION_STARTS_THERE &&
	                      !g_hash_table_contains(candidate->outline->defined, "main");

	return is_asked_for(candidate) && !is_called && !is_library ? ROLE_ASKED_SCRIPT : ROLE_SCRIPT;
}

/* A program that has nothing to do with the work must not earn its marks, where the work lacks a main. */
static gboolean is_bystander(const Catalog *catalog, const Candidate *candidate, Role role)
{
	if (role < ROLE_EXPECTED || candidate->uses_work || candidate->is_required)
		return FALSE;
	if (catalog->brief.wanted->len && catalog->has_required)
		return TRUE;
	if (is_script(candidate) || role < ROLE_PROGRAM)
		return FALSE;
	return catalog->has_empty_required ||
	       (candidate->is_on_the_side && catalog->has_work[candidate->language]);
}

Role candidate_role(const Catalog *catalog, const Candidate *candidate)
{
	if (!candidate->outline || candidate->is_header || candidate->leftover)
		return ROLE_NONE;
	if (is_named_as_main(catalog, candidate))
		return ROLE_MAIN;

	/* One that is handed in beside a program is its report. */
	if (path_is_notebook(candidate->file->path))
		return candidate->is_required && catalog->brief.wanted->len ? ROLE_ASKED_SCRIPT
		                                                            : ROLE_MINOR_PROGRAM;

	Role role = candidate->outline->starts ? ROLE_MINOR_PROGRAM : ROLE_NONE;

	if (is_program(catalog, candidate))
		role = role_of_program(catalog, candidate);
	else if (is_script(candidate))
		role = role_of_script(catalog, candidate);
	return is_bystander(catalog, candidate, role) ? ROLE_NONE : role;
}

void catalog_survey(Catalog *catalog)
{
	EACH (Candidate, candidate, catalog->candidates) {
		if (!candidate->outline || candidate->is_header ||
		    !catalog_is_own(catalog, candidate->file->path))
			continue;
		catalog->has_whole_program |= is_whole_program(candidate);
		catalog->has_program |=
			candidate->outline->starts == STARTS_SURELY && !candidate_is_minor(candidate);
		catalog->has_empty_required |= candidate->is_required && !candidate->outline->has_code;
		catalog->has_reading_required |= candidate->is_required && candidate->outline->reads_input;
		catalog->reading_count += candidate->outline->reads_input && !candidate_is_minor(candidate);
		if (candidate->is_required && candidate->outline->reads_input &&
		    candidate->outline->starts == STARTS_SURELY)
			catalog->reading_program = candidate;
		catalog->has_sample |= candidate->outline->starts && is_sample(catalog, candidate);
		catalog->has_reading_start |= catalog->brief.gives_input && candidate->outline->starts &&
		                              candidate->outline->reads_input && candidate->uses_work &&
		                              !candidate->is_used && !candidate_is_minor(candidate);
		catalog->requires_by_name |=
			candidate->is_required &&
			(catalog->brief.wanted->len || !path_usual_start(candidate->file->path));
		catalog->has_work[candidate->language] |= !candidate_is_minor(candidate);
	}
}
