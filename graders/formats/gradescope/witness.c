#include "graders/formats/gradescope/witness.h"

#include <string.h>

/* As in witness.py. */
#define MODULUS (((guint64)1 << 55) - 55)
#define MAX_DIGESTED (8 * MIB)

#define MAX_NOTES (32 * KIB)

static const guchar witness_source[] = {
#embed "graders/formats/gradescope/witness.py"
};

static const char loader[] =
	"\nimport sys; sys.path.insert(0, '/.witness'); sys.version_info < (3, 8) or __import__('gradespool_witness'); "
	"sys.path.remove('/.witness')\n";

void testimony_clear(Testimony *testimony)
{
	g_free(testimony->wrote);
	g_free(testimony->unowned);
	g_free(testimony->drafted);
	g_free(testimony->ended);
}

/* One that Python computes without importing anything. */
static guint64 digest_of(const File *file)
{
	gsize size;
	const char *text = bytes_text(file->content, &size);
	guint64 digest = 0;

	for (gsize i = 0; i < MIN(size, MAX_DIGESTED); i++)
		digest = (digest << 8 | (guchar)text[i]) % MODULUS;
	return digest;
}

static char *entry_for(const File *file)
{
	return g_strdup_printf(".witness/submitted/%zu/%" G_GUINT64_FORMAT, g_bytes_get_size(file->content),
	                       digest_of(file));
}

static gboolean is_python(const File *file)
{
	return S_ISREG(file->mode) && path_ends_in(file->path, ".py") && g_bytes_get_size(file->content) > 0;
}

void witness_add(Files *inbox, Files *submission, Files *staffs)
{
	g_autoptr(GPtrArray) all = files_list(submission);
	g_autoptr(GPtrArray) all_staffs = files_list(staffs);
	g_autoptr(GHashTable) provided = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	g_autoptr(GBytes) source = EMBEDDED(witness_source);
	gboolean has_python = FALSE;

	EACH (File, file, all_staffs)
		if (is_python(file))
			g_hash_table_add(provided, file->content);
	EACH (File, file, all) {
		if (!is_python(file) || g_hash_table_contains(provided, file->content))
			continue;

		g_autofree char *entry = entry_for(file);

		files_add_text(inbox, entry, file->path);
		has_python = TRUE;
	}
	if (!has_python)
		return;
	files_add(inbox, ".witness/gradespool_witness.py", MODE_FILE, source);
	files_add_text(inbox, ".witness/load", loader);
	files_add_text(inbox, WITNESS_NOTES, "");
}

static void keep_first(char **kept, const char *place)
{
	if (!*kept)
		*kept = g_strndup(place, FILES_MAX_PATH);
}

static void read_note(const char *line, guint64 results_digest, Testimony *testimony)
{
	g_auto(GStrv) fields = g_strsplit(line, "\t", 3);

	if (g_strv_length(fields) != 3)
		return;

	const char *kind = fields[0];
	const char *place = fields[2];
	guint64 digest = g_ascii_strtoull(fields[1], NULL, 10);

	if (g_str_equal(kind, "wrote")) {
		keep_first(&testimony->wrote, place);
	} else if (g_str_equal(kind, "unowned")) {
		keep_first(&testimony->unowned, place);
	} else if (digest == 0 || digest != results_digest) {
		/* The grader went on to write its own. */
		return;
	} else if (g_str_equal(kind, "drafted")) {
		keep_first(&testimony->drafted, place);
	} else {
		keep_first(&testimony->ended, place);
		testimony->ended_in_import |= g_str_equal(kind, "ended_in_import");
	}
}

void witness_read(const File *notes, const File *results, Testimony *testimony)
{
	if (!notes || g_bytes_get_size(notes->content) == 0)
		return;

	gsize size;
	const char *bytes = bytes_text(notes->content, &size);
	g_autofree char *text = g_strndup(bytes, MIN(size, MAX_NOTES));
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	guint64 results_digest = results ? digest_of(results) : 0;

	for (char **line = lines; *line; line++)
		read_note(*line, results_digest, testimony);
}
