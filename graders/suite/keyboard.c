#include "graders/suite/keyboard.h"

#include <string.h>

#define MAX_LINES 500
/* Several end-of-file characters, since each ends only one read. */
#define END_OF_INPUT "\004\004\004"

void keyboard_type_line(Container *container, Span line)
{
	g_autofree char *typed = g_strdup_printf("%.*s\n", (int)span_size(line), line.start);

	container_type(container, typed, strlen(typed));
}

void keyboard_end_input(Container *container)
{
	container_type(container, END_OF_INPUT, strlen(END_OF_INPUT));
}

static void type_next(Container *container, const GString *output, gpointer data)
{
	Keyboard *keyboard = data;

	if (span_size(keyboard->rest)) {
		keyboard->typed = TRUE;
		keyboard_type_line(container, span_next_line(&keyboard->rest));
	} else {
		keyboard->ran_out = TRUE;
		keyboard_end_input(container);
	}
}

static gboolean can_be_typed(Span input)
{
	/* A terminal takes control characters for commands. */
	for (const char *at = input.start; at < input.end; at++)
		if (g_ascii_iscntrl(*at) && *at != '\n' && *at != '\t')
			return FALSE;
	for (int count = 0; span_size(input); count++)
		if (count == MAX_LINES || span_size(span_next_line(&input)) > KEYBOARD_MAX_LINE)
			return FALSE;
	return TRUE;
}

gboolean keyboard_attach(Keyboard *keyboard, Step *step)
{
	if (!step->input || !can_be_typed(span_of_bytes(step->input)))
		return FALSE;
	*keyboard = (Keyboard){span_of_bytes(step->input)};
	step->input = NULL;
	/* A line that came early could go to the wrong reader. */
	step->flags |= STEP_TERMINAL | STEP_SEEN_READS;
	step->listener = type_next;
	step->listener_data = keyboard;
	return TRUE;
}

gboolean keyboard_java_missed_input(const char *errors)
{
	return g_regex_match_simple(
		"NoSuchElementException(: No line found|\\n\\s+at \\S*java\\.util\\.Scanner)"
		"|NumberFormatException: (Cannot parse )?null|readLine\\(\\)\" is null"
		"|IOException: Stream closed\\n\\s+at \\S*BufferedInputStream",
		errors, 0, 0);
}
