#include "graders/suite/junit.h"

#include "graders/report/report.h"

#include <expat.h>
#include <string.h>

#define MAX_MESSAGE (8 * KIB)
#define MAX_CASES 100000

typedef struct {
	XML_Parser parser;
	GPtrArray *cases;
	JunitCase *open;
	gboolean in_message;
	char *summary; /* the message attribute, for an element with no text */
} Reading;

static void case_free(gpointer data)
{
	JunitCase *test = data;

	g_free(test->name);
	g_string_free(test->message, TRUE);
	g_free(test);
}

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (g_str_equal(attributes[0], name))
			return attributes[1];
	return "";
}

static void start_element(void *data, const char *name, const char **attributes)
{
	Reading *reading = data;
	gboolean failed = g_str_equal(name, "failure") || g_str_equal(name, "error");

	if (g_str_equal(name, "testcase")) {
		const char *class_name = attribute(attributes, "classname");

		reading->open = g_new0(JunitCase, 1);
		reading->open->name =
			g_strconcat(class_name, *class_name ? "." : "", attribute(attributes, "name"), NULL);
		reading->open->message = g_string_new(NULL);
		reading->open->skipped = g_str_equal(attribute(attributes, "status"), "notrun");
		g_ptr_array_add(reading->cases, reading->open);
	} else if (reading->open && (failed || g_str_equal(name, "skipped"))) {
		reading->open->failed |= failed;
		reading->open->skipped |= !failed;
		reading->in_message = TRUE;
		g_free(reading->summary);
		reading->summary = g_strdup(attribute(attributes, "message"));
	}
	if (reading->cases->len > MAX_CASES)
		XML_StopParser(reading->parser, XML_FALSE);
}

static void add_text(void *data, const char *text, int length)
{
	const Reading *reading = data;

	if (reading->in_message && reading->open->message->len < MAX_MESSAGE)
		g_string_append_len(reading->open->message, text, MIN(length, (int)MAX_MESSAGE));
}

static void end_element(void *data, const char *name)
{
	Reading *reading = data;

	if (reading->in_message && !reading->open->message->str[strspn(reading->open->message->str, " \n\t")])
		add_text(data, reading->summary, (int)strlen(reading->summary));
	reading->in_message = FALSE;
	if (g_str_equal(name, "testcase"))
		reading->open = NULL;
}

static void refuse_doctype(void *data, const char *name, const char *system, const char *public,
                           int has_subset)
{
	XML_StopParser(((Reading *)data)->parser, XML_FALSE);
}

/* Colour codes and stray bytes of a student's output are not XML, raw or as references. */
static char *repaired(GBytes *document)
{
	gsize size;
	const char *data = bytes_text(document, &size);
	g_autofree char *printable = text_printable(data, (gssize)size);
	g_autoptr(GRegex) forbidden = g_regex_new(
		"␛\\[[0-9;]*m|&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));(?:\\[[0-9;]*m)?|\\xef\\xbf[\\xbe\\xbf]",
		G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(forbidden, printable, -1, 0, "", 0, NULL);
}

GPtrArray *junit_read(GBytes *document)
{
	g_autofree char *text = repaired(document);
	g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(case_free);
	Reading reading = {.parser = XML_ParserCreate("UTF-8"), .cases = cases};

	XML_SetUserData(reading.parser, &reading);
	XML_SetElementHandler(reading.parser, start_element, end_element);
	XML_SetCharacterDataHandler(reading.parser, add_text);
	XML_SetStartDoctypeDeclHandler(reading.parser, refuse_doctype);

	gboolean whole =
		text && XML_Parse(reading.parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;

	XML_ParserFree(reading.parser);
	g_free(reading.summary);
	return whole ? g_steal_pointer(&cases) : NULL;
}
