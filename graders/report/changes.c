/* What a change by the staff leaves for them to check. */
#include "graders/report/gradebook.h"

#define MOST_NAMED 20

static gboolean says_true(const json_t *answer, const char *key)
{
	return json_is_true(json_object_get(answer, key));
}

static void add_people(GString *text, const char *introduction, const json_t *people)
{
	gsize count = json_array_size(people);

	if (count == 0)
		return;
	g_string_append_printf(text, "%s: ", introduction);
	for (gsize i = 0; i < MIN(count, MOST_NAMED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
		                       json_get_text(json_array_get(people, i), "username"));
	if (count > MOST_NAMED)
		g_string_append_printf(text, " and %zu more", count - MOST_NAMED);
	g_string_append(text, ".\n");
}

static void add_adjustment(GString *text, const json_t *answer)
{
	const json_t *now = json_object_get(answer, "adjustment");
	const json_t *replaced = json_object_get(answer, "replaced_adjustment");

	if (!json_is_number(now))
		return;
	if (json_is_number(replaced) && !json_equal(now, replaced))
		g_string_append_printf(text,
		                       "This adjustment replaces one of %+.10g, and is not added to it.\n",
		                       json_number_value(replaced));
	if (says_true(answer, "is_override"))
		g_string_append(text,
		                "The student's adjustment has no effect while their grade is overridden.\n");
	else if (!json_is_number(json_object_get(answer, "grade")))
		g_string_append(
			text,
			"The adjustment applies once the student has a grade. To give one, override.\n");
}

char *change_remarks(const json_t *answer)
{
	GString *text = g_string_new(NULL);

	if (json_is_false(json_object_get(answer, "is_known")))
		g_string_append(
			text,
			"Nobody of this name has handed anything in to this course. Check its spelling.\n");
	if (says_true(answer, "has_seen_withheld"))
		g_string_append(text,
		                "Warning: this student's reports have already shown the withheld tests.\n");
	add_adjustment(text, answer);
	if (json_get_number(answer, "regrading") > 0)
		g_string_append_printf(
			text,
			"Submissions that count again, and are being regraded, since --latest had left them out: %.0f.\n",
			json_get_number(answer, "regrading"));
	if (says_true(answer, "by_email"))
		g_string_append(text,
		                "The file has no column of usernames, so email addresses serve as those. "
		                "That is right only if the platform sends them.\n");
	add_people(text, "No longer on the roster, with their work and grades kept",
	           json_object_get(answer, "dropped"));
	add_people(text, "Not on the roster, though they have handed work in",
	           json_object_get(answer, "unlisted"));
	add_people(text, "Not on the roster and with no work yet, so check their spelling",
	           json_object_get(answer, "unknown"));
	add_people(
		text,
		"What these have handed in already does not count for their new teammates, unless you share it",
		json_object_get(answer, "unshared"));
	return g_string_free(text, FALSE);
}
