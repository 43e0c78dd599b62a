#include "config/roster.h"

#include "config/lib/csv.h"
#include "config/lib/text.h"

#include <string.h>

#define SEPARATORS ",;\t|"
/* A title and some remarks may come before the headings. */
#define MAX_ROWS_BEFORE 20
#define MAX_CELL 500

typedef enum {
	USERNAME,
	NAME,
	FIRST_NAME,
	LAST_NAME,
	EMAIL,
	ID,
	CANVAS_ID,
	SECTION,
	ROLE,
	TEAM,
	MEANINGS
} Meaning;

/* Each in small letters and with nothing but those, and the likeliest first. */
static const char *const headings[MEANINGS] = {
	[USERNAME] = "username sisloginid loginid login loginname netid user",
	[NAME] = "name fullname student studentname displayname",
	[FIRST_NAME] = "firstname givenname forename first",
	[LAST_NAME] = "lastname surname familyname last",
	[EMAIL] = "email emailaddress mail emailadresse",
	[ID] = "sisuserid studentsisid sisid idnumber studentid studentnumber userid id",
	[CANVAS_ID] = "canvasid canvasuserid",
	[SECTION] = "section sections sectionname groups",
	[ROLE] = "role roles",
	[TEAM] = "team teamname teamid group groupname groups",
};

static const struct {
	const char *role, *words;
} roles[] = {
	{"staff",
         "staff teacher instructor editingteacher lecturer professor manager designer teacherenrollment"},
	{"assistant", "assistant ta teachingassistant noneditingteacher tutor grader taenrollment"},
	{"student", "student learner studentenrollment"},
};

typedef struct {
	GPtrArray *rows;
	guint first;           /* the index of the row after the headings */
	int columns[MEANINGS]; /* -1 for one that it lacks */
	guint understood;
	gboolean is_from_canvas;
} Table;

static void table_clear(Table *table)
{
	g_clear_pointer(&table->rows, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

gboolean username_is_valid(const char *username)
{
	g_autofree char *printable = text_printable(username, -1);

	return *username && strlen(username) <= MAX_USERNAME && g_str_equal(printable, username) &&
	       !strpbrk(username, "\n\t");
}

static gboolean reads_as(const char *text, const char *word)
{
	for (; *text; text++)
		if (g_ascii_isalnum(*text) && g_ascii_tolower(*text) != *word++)
			return FALSE;
	return *word == '\0';
}

/* The first of the cells that reads as the earliest of those words, or -1. */
static int find_cell(char *const *cells, guint count, const char *word_list)
{
	g_auto(GStrv) words = g_strsplit(word_list, " ", -1);

	for (char **word = words; *word; word++)
		for (guint i = 0; i < count; i++)
			if (reads_as(cells[i], *word))
				return (int)i;
	return -1;
}

static int find_column(const CsvRow *row, const char *word_list)
{
	return find_cell((char *const *)row->cells->pdata, row->cells->len, word_list);
}

static Table table_headed_by(GPtrArray *rows, guint index)
{
	const CsvRow *row = rows->pdata[index];
	Table table = {.rows = g_ptr_array_ref(rows), .first = index + 1};

	for (int meaning = 0; meaning < MEANINGS; meaning++) {
		table.columns[meaning] = find_column(row, headings[meaning]);
		table.understood += table.columns[meaning] >= 0;
	}
	/* Beside Canvas's SIS columns, a plain ID is Canvas's own. */
	table.is_from_canvas = find_column(row, "sisuserid sisloginid studentsisid") >= 0;
	if (table.is_from_canvas) {
		table.columns[CANVAS_ID] = find_column(row, "canvasid canvasuserid id studentid");
		table.columns[ID] = find_column(row, "sisuserid studentsisid");
	}
	if (table.columns[USERNAME] < 0 && table.columns[EMAIL] < 0)
		table.understood = 0;
	return table;
}

static void keep_best_headings(GPtrArray *rows, Table *best)
{
	for (guint i = 0; i < MIN(rows->len, MAX_ROWS_BEFORE + 1); i++) {
		g_auto(Table) table = table_headed_by(rows, i);

		if (table.understood > best->understood) {
			table_clear(best);
			*best = table;
			table.rows = NULL;
		}
	}
}

static char *read_text(GBytes *file, GError **error)
{
	g_autoptr(GBytes) plain = bytes_unix_text(file);
	gsize size;
	const char *text = bytes_text(plain, &size);

	if (size > ROSTER_MAX_SIZE)
		fail(error, FAULT_SUBMISSION, "The file is larger than %" G_GUINT64_FORMAT " MiB",
		     ROSTER_MAX_SIZE / MIB);
	else if (memchr(text, '\0', size))
		fail(error, FAULT_SUBMISSION, "The file is a workbook, or other data. Save it as CSV UTF-8");
	else if (!g_utf8_validate_len(text, size, NULL))
		fail(error, FAULT_SUBMISSION,
		     "The file is not in UTF-8, so its names would be garbled. Save it as CSV UTF-8");
	else
		return g_strndup(text, size);
	return NULL;
}

/* The separator is the one that gives the most headings that mean something. */
static gboolean table_read(GBytes *file, Table *table, gboolean *by_email, GError **error)
{
	g_autofree char *text = read_text(file, error);
	g_autoptr(GError) first_error = NULL;

	if (!text)
		return FALSE;
	for (const char *separator = SEPARATORS; *separator; separator++) {
		g_autoptr(GPtrArray) rows = csv_read(text, *separator, first_error ? NULL : &first_error);

		if (rows)
			keep_best_headings(rows, table);
	}
	if (!table->understood && first_error)
		return fail(error, FAULT_SUBMISSION, "%s", first_error->message);
	if (!table->understood)
		return fail(error, FAULT_SUBMISSION,
		            "No row of headings has a column named username, or one of email addresses");
	*by_email = table->columns[USERNAME] < 0;
	if (*by_email)
		table->columns[USERNAME] = table->columns[EMAIL];
	return TRUE;
}

static const char *cell_of(const Table *table, const CsvRow *row, Meaning meaning)
{
	return csv_cell(row, table->columns[meaning]);
}

static char *name_of(const Table *table, const CsvRow *row)
{
	if (*cell_of(table, row, NAME))
		return g_strdup(cell_of(table, row, NAME));
	return g_strstrip(
		g_strjoin(" ", cell_of(table, row, FIRST_NAME), cell_of(table, row, LAST_NAME), NULL));
}

/* Canvas has rows of points and of posting policies, observers and a made-up student. Lists may end with a
 * total, and pasted ones repeat the headings.
 */
static gboolean is_nobody(const Table *table, const CsvRow *row)
{
	const char *username = cell_of(table, row, USERNAME);
	g_autofree char *name = name_of(table, row);

	if (g_str_equal(username, cell_of(table, table->rows->pdata[table->first - 1], USERNAME)))
		return TRUE;
	if (reads_as(cell_of(table, row, ROLE), "observer"))
		return TRUE;
	if (row->cells->len == 1 && g_regex_match_simple("^total\\b.* ", username, G_REGEX_CASELESS, 0))
		return TRUE;
	if (table->is_from_canvas && (reads_as(name, "studenttest") || reads_as(name, "teststudent")))
		return TRUE;
	if (*username || *cell_of(table, row, EMAIL) || *cell_of(table, row, ID))
		return FALSE;
	return !*name || reads_as(name, "pointspossible");
}

/* The highest, if the cell lists several. */
static const char *role_of(const char *cell)
{
	g_auto(GStrv) listed = g_strsplit_set(*cell ? cell : "student", ",;", -1);

	for (gsize i = 0; i < G_N_ELEMENTS(roles); i++)
		if (find_cell(listed, g_strv_length(listed), roles[i].words) >= 0)
			return roles[i].role;
	return NULL;
}

static void set_cell(json_t *person, const char *key, const char *text)
{
	g_autofree char *line = g_strdelimit(g_strdup(text), "\r\n\t", ' ');

	json_set_text(person, key, line, (gssize)strnlen(line, MAX_CELL));
}

/* Adds to `person` what a row says. It may hold what an earlier row said of the same username. */
typedef gboolean (*RowReader)(const Table *table, const CsvRow *row, json_t *person, GError **error);

static gboolean read_person(const Table *table, const CsvRow *row, json_t *person, GError **error)
{
	g_autofree char *name = name_of(table, row);
	const char *role = role_of(cell_of(table, row, ROLE));
	json_auto_t *given = json_pack("{s:s*}", "role", role);
	const char *key;
	json_t *value;

	if (!role)
		return fail(error, FAULT_SUBMISSION,
		            "The role in row %u is none of student, assistant and staff", row->number);
	set_cell(given, "name", name);
	set_cell(given, "email", cell_of(table, row, EMAIL));
	set_cell(given, "id", cell_of(table, row, ID));
	set_cell(given, "canvas_id", cell_of(table, row, CANVAS_ID));
	set_cell(given, "section", cell_of(table, row, SECTION));
	json_object_foreach (given, key, value) {
		const char *earlier = json_get_text(person, key);

		if (!earlier || json_says(given, key, earlier))
			json_object_set(person, key, value);
		else if (g_str_equal(key, "section") && strlen(earlier) < MAX_CELL)
			json_object_set_new(person, key,
			                    json_sprintf("%s, %s", earlier, json_string_value(value)));
		else
			return fail(error, FAULT_SUBMISSION,
			            "Row %u has the username of an earlier row, and another %s", row->number,
			            key);
	}
	return TRUE;
}

static gboolean read_member(const Table *table, const CsvRow *row, json_t *person, GError **error)
{
	g_autofree char *earlier = g_strdup(json_get_text(person, "team"));
	const char *team = cell_of(table, row, TEAM);

	/* Moodle lists all of a student's groups in one cell, and the table cannot tell which is the team. */
	if (table->columns[TEAM] == table->columns[SECTION] && strchr(team, ','))
		return fail(error, FAULT_SUBMISSION, "Row %u lists several groups. Keep only the team",
		            row->number);
	if (!reads_as(team, "nogroup") && !reads_as(team, "nogroups") && !reads_as(team, "noteam"))
		set_cell(person, "team", team);
	if (earlier && g_ascii_strcasecmp(earlier, json_get_text(person, "team")) != 0)
		return fail(error, FAULT_SUBMISSION,
		            "Row %u puts a student of an earlier row into a second team", row->number);
	return TRUE;
}

/* The object that `by_name` has for that name in any letter case, which at first has the name as its `key`.
 */
static json_t *entry_for(json_t *by_name, const char *name, const char *key)
{
	g_autofree char *folded = g_utf8_casefold(name, -1);

	if (!json_object_get(by_name, folded))
		json_object_set_new(by_name, folded, json_pack("{s:s}", key, name));
	return json_object_get(by_name, folded);
}

static json_t *read_people(const Table *table, RowReader read_row, GError **error)
{
	json_auto_t *by_username = json_object();
	const char *key;
	json_t *person;

	for (guint i = table->first; i < table->rows->len; i++) {
		const CsvRow *row = table->rows->pdata[i];
		const char *username = cell_of(table, row, USERNAME);

		if (is_nobody(table, row))
			continue;
		if (!username_is_valid(username)) {
			fail(error, FAULT_SUBMISSION,
			     "Row %u has no username, or one that is not a line of up to %d bytes",
			     row->number, MAX_USERNAME);
			return NULL;
		}
		if (!read_row(table, row, entry_for(by_username, username, "username"), error))
			return NULL;
	}

	json_t *people = json_array();

	json_object_foreach (by_username, key, person)
		json_array_append(people, person);
	return people;
}

json_t *roster_read(GBytes *file, gboolean *by_email, GError **error)
{
	g_auto(Table) table = {};

	return table_read(file, &table, by_email, error) ? read_people(&table, read_person, error) : NULL;
}

json_t *teams_read(GBytes *file, gboolean *by_email, GError **error)
{
	g_auto(Table) table = {};
	json_auto_t *teams = json_object();
	json_t *person;
	gsize i;

	if (!table_read(file, &table, by_email, error))
		return NULL;
	if (table.columns[TEAM] < 0) {
		fail(error, FAULT_SUBMISSION, "The headings have no column named team");
		return NULL;
	}

	json_auto_t *people = read_people(&table, read_member, error);
	json_t *members = people ? json_array() : NULL;

	json_array_foreach (people, i, person) {
		/* Whoever has no team works alone. */
		if (!json_get_text(person, "team"))
			continue;
		/* "Team 1" and "team 1" are one team. */
		json_object_update(person, entry_for(teams, json_get_text(person, "team"), "team"));
		json_array_append(members, person);
	}
	return members;
}
