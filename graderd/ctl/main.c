/* gradectl: grades locally, and talks to a running Gradespool. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

extern const Command command_new, command_grade, command_check, command_export, command_gradescope,
	command_schema, command_apply, command_submit, command_migrate, command_extend, command_override,
	command_release, command_regrade, command_grades, command_download, command_leaderboard,
	command_explain, command_setup, command_doctor, command_nodes, command_drain, command_manual,
	command_adjust, command_roster, command_teams, command_open, command_similar;

const Command *const commands[] = {
	&command_new,     &command_grade,      &command_check,       &command_schema,
	&command_export,  &command_gradescope, &command_apply,       &command_submit,
	&command_open,    &command_roster,     &command_teams,       &command_extend,
	&command_adjust,  &command_override,   &command_release,     &command_regrade,
	&command_grades,  &command_download,   &command_leaderboard, &command_similar,
	&command_explain, &command_setup,      &command_migrate,     &command_doctor,
	&command_nodes,   &command_drain,      &command_manual,      NULL};

static void print_usage(FILE *stream)
{
	fputs("Usage: gradectl COMMAND ...\n\n", stream);
	for (const Command *const *command = commands; *command; command++)
		fprintf(stream, "  %-11s %-26s %s\n", (*command)->name, (*command)->operands,
		        (*command)->summary);
	fputs("\nEach command takes --help.\n", stream);
}

/* The option parser would take them for options. The texts are kept in `kept`. */
static void disguise_negative_numbers(int argc, char **argv, GPtrArray *kept)
{
	for (int i = 1; i < argc; i++) {
		gboolean is_negative =
			argv[i][0] == '-' && (g_ascii_isdigit(argv[i][1]) || argv[i][1] == '.');

		if (is_negative && !g_str_has_prefix(argv[i - 1], "--")) {
			argv[i] = g_strconcat(MINUS, argv[i] + 1, NULL);
			g_ptr_array_add(kept, argv[i]);
		}
	}
}

static int run(const Command *command, int argc, char **argv)
{
	g_autofree char *synopsis = g_strconcat(command->name, " ", command->operands, NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(synopsis);
	g_auto(GStrv) operands = NULL;
	const GOptionEntry rest[] = {{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands}, {0}};
	g_autoptr(GPtrArray) disguised = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;

	if (command->takes_negative)
		disguise_negative_numbers(argc, argv, disguised);
	g_option_context_set_summary(context, command->summary);
	g_option_context_add_main_entries(context, rest, NULL);
	if (command->is_local)
		g_option_context_add_main_entries(context, local_options, NULL);
	if (command->options)
		g_option_context_add_main_entries(context, command->options, NULL);

	gboolean parsed = g_option_context_parse(context, &argc, &argv, &error);
	guint count = operands ? g_strv_length(operands) : 0;

	if (!parsed || count < command->least || count > command->most) {
		say("%s%susage: gradectl %s", parsed ? "" : error->message, parsed ? "" : "; ", synopsis);
		return 2;
	}

	gboolean done = command->run(operands, &error);

	progress_clear();
	if (fflush(stdout) != 0 && !error)
		done = fail_errno(&error, "cannot write the output");
	if (error) {
		g_autofree char *message = text_printable(error->message, -1);

		say("%s", message);
	}
	return !done;
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	gboolean wants_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word);

	program_begin("gradectl");
	own_reader_serve_if_asked(argc, argv);
	if (g_str_equal(word, "--version")) {
		puts("gradectl " GRADESPOOL_VERSION);
		return 0;
	}
	for (const Command *const *command = commands; *command; command++)
		if (g_str_equal(word, (*command)->name))
			return run(*command, argc - 1, argv + 1);
	print_usage(wants_help ? stdout : stderr);
	return wants_help ? 0 : 2;
}
