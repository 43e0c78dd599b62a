#include "graders/report/gradebook.h"

#include "config/lib/csv.h"

#include <math.h>

typedef struct {
	const char *heading, *key;
} Detail;

static const Detail roster_details[] = {{"username", "username"}, {"name", "name"},
                                        {"email", "email"},       {"id", "id"},
                                        {"section", "section"},   {}};
static const Detail plain_details[] = {{"username", "username"}, {}};
/* Canvas finds a student by the first of the three ids that it knows. */
static const Detail canvas_details[] = {{"Student", "name"},    {"ID", "canvas_id"},
                                        {"SIS User ID", "id"},  {"SIS Login ID", "username"},
                                        {"Section", "section"}, {}};

/* Moodle takes a dash for no grade, and would take an empty cell of a new item for a number. */
static json_t *grade_cell(Gradebook *book, json_t *grade)
{
	if (!json_is_number(grade))
		return book->layout == FOR_CANVAS ? json_null() : json_string(CSV_NO_GRADE);

	double percent = json_number_value(grade);

	if (percent >= 0 && percent <= 100)
		return json_incref(grade);
	book->out_of_range++;
	return book->layout == FOR_MOODLE ? json_integer(percent < 0 ? 0 : 100) : json_incref(grade);
}

static json_t *student_row(Gradebook *book, json_t *student, const Detail *details, const json_t *names)
{
	json_t *row = json_array(), *grades = json_object_get(student, "grades");
	const json_t *name;
	gsize i;

	/* Canvas takes a row with no name for no student. */
	if (book->layout == FOR_CANVAS && !json_get_text(student, "name"))
		json_object_set(student, "name", json_object_get(student, "username"));
	for (const Detail *detail = details; detail->key; detail++)
		json_array_append(row, json_object_get(student, detail->key));
	json_array_foreach (names, i, name)
		json_array_append_new(row,
		                      grade_cell(book, json_object_get(grades, json_string_value(name))));
	return row;
}

static json_t *points_possible(gsize assignments)
{
	json_t *row = json_pack("[s, n, n, n, n]", "Points Possible");

	for (gsize i = 0; i < assignments; i++)
		json_array_append_new(row, json_integer(100));
	return row;
}

json_t *gradebook_of_course(Gradebook *book, json_t *answer, const char *only)
{
	json_auto_t *names =
		only ? json_pack("[s]", only) : json_incref(json_object_get(answer, "assignments"));
	const Detail *details =
		json_is_true(json_object_get(answer, "has_roster")) ? roster_details : plain_details;
	json_t *headings = json_array(), *table = json_pack("[o]", headings), *student;
	gsize i;

	if (book->layout == FOR_CANVAS) {
		details = canvas_details;
		json_array_append_new(table, points_possible(json_array_size(names)));
	}
	for (const Detail *detail = details; detail->key; detail++)
		json_array_append_new(headings, json_string(detail->heading));
	json_array_extend(headings, names);
	/* A platform has no grades for its teachers, and would stop at their rows. */
	json_array_foreach (json_object_get(answer, "students"), i, student)
		if (book->layout == FOR_SPREADSHEET || json_says(student, "role", "student"))
			json_array_append_new(table, student_row(book, student, details, names));
	return table;
}

json_t *gradebook_of_assignment(Gradebook *book, json_t *answer)
{
	static const char *const columns[] = {"username",
	                                      "grade",
	                                      "raw_score",
	                                      "penalty",
	                                      "days_late",
	                                      "late_days_used",
	                                      "attempts",
	                                      "received_at",
	                                      "job_id",
	                                      "override_reason",
	                                      "is_pending",
	                                      "adjustment",
	                                      "adjustment_comment",
	                                      "name",
	                                      "team",
	                                      NULL};
	json_t *table = json_pack("[[]]"), *each;
	gsize i;

	for (const char *const *column = columns; *column; column++)
		json_array_append_new(json_array_get(table, 0), json_string(*column));
	json_array_foreach (json_object_get(answer, "grades"), i, each) {
		json_t *row = json_array();

		json_object_set_new(each, "grade", grade_cell(book, json_object_get(each, "grade")));
		for (const char *const *column = columns; *column; column++)
			json_array_append(row, json_object_get(each, *column));
		json_array_append_new(table, row);
	}
	return table;
}

double grade_parse(const char *text)
{
	if (!g_regex_match_simple("^" UNSIGNED_NUMBER "(%|/" UNSIGNED_NUMBER ")?\\z", text, G_REGEX_RAW, 0))
		return NAN;

	char *rest;
	double number = g_ascii_strtod(text, &rest);

	return *rest == '/' ? number * 100 / g_ascii_strtod(rest + 1, NULL) : number;
}
