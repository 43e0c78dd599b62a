/* gradectl manual: the man page, from the table of commands. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

static const char frame[] = {
#embed "docs/man/gradectl.1.in" suffix(, 0)
};

static void add_options(GString *page, const GOptionEntry *option)
{
	for (; option && option->long_name; option++)
		g_string_append_printf(page, ".TP\n\\fB--%s\\fR %s\n%s.\n", option->long_name,
		                       option->arg_description ? option->arg_description : "",
		                       option->description);
}

static gboolean manual(char **operands, GError **error)
{
	g_autoptr(GString) page = g_string_new(frame);
	g_autoptr(GString) sections = g_string_new(NULL);

	for (const Command *const *command = commands; *command; command++) {
		g_string_append_printf(sections, ".SS gradectl %s %s\n%s.\n", (*command)->name,
		                       (*command)->operands, (*command)->summary);
		add_options(sections, (*command)->options);
		add_options(sections, (*command)->is_local ? local_options : NULL);
	}
	g_string_replace(sections, "-", "\\-", 0);
	g_string_replace(page, "@COMMANDS@\n", sections->str, 1);
	return fputs(page->str, stdout) >= 0;
}

const Command command_manual = {
	.name = "manual",
	.operands = "",
	.summary = "Print the source of the man page",
	.run = manual,
};
