#include "graders/suite/values.h"

#include "graders/suite/binary.h"

#include <string.h>

static const Field limit_fields[] = {
	{"time", &field_duration, offsetof(Limits, cpu_ms), "CPU time, of all processes together."},
	{"wall", &field_duration, offsetof(Limits, wall_ms),
         "Time on the clock, less any wait for a processor."},
	{"memory", &field_size, offsetof(Limits, memory), "Memory in use."},
	{"processes", &field_count, offsetof(Limits, processes), "Processes and threads at a time."},
	{"output", &field_size, offsetof(Limits, output), "Bytes on each output stream."},
	{"disk", &field_size, offsetof(Limits, disk), "Bytes in files written."},
	{},
};

static gboolean read_limits(const Yaml *yaml, void *out, GError **error)
{
	Limits *limits = out;

	if (!fields_read(yaml, limit_fields, limits, error))
		return FALSE;
	if (limits->memory < 4 * MIB)
		return yaml_fail(yaml, error, "no program starts in less than 4MiB of memory");
	if (limits->processes > 4096 || limits->output > GIB)
		return yaml_fail(yaml, error, "the limits can be 4096 processes and 1GiB of output at most");
	return TRUE;
}

void limits_settle_wall(Limits *limits)
{
	if (!limits->wall_ms)
		limits->wall_ms = 2 * limits->cpu_ms + 1000;
}

static gboolean read_points(const Yaml *yaml, void *out, GError **error)
{
	if (!field_number.read(yaml, out, error))
		return FALSE;
	if (*(double *)out > MAX_POINTS)
		return yaml_fail(yaml, error, "points can be 1000000 at most");
	return TRUE;
}

#define CONTENT(keys)                                                                                        \
	"{'type':['string','number','boolean','object'],'minProperties':1,'maxProperties':1,"                \
	"'propertyNames':{'enum':[" keys "]},'additionalProperties':{'type':'string'}}"

const FieldType field_limits = {read_limits, .fields = limit_fields};
const FieldType field_points = {read_points, "{'type':'number','minimum':0,'maximum':1000000}"};
const FieldType field_tests = {.schema = "{'type':'array','minItems':1,'items':{'$ref':'#/$defs/entry'}}"};
const FieldType field_path = {.schema = "{'type':'string'}"};
const FieldType field_content = {.schema = CONTENT("'file','template'")};
const FieldType field_expected = {.schema = CONTENT("'file','template','from'")};
const FieldType field_files = {.schema = "{'type':['string','array','object'],'items':{'type':'string'},"
                                         "'additionalProperties':" CONTENT("'file','template'") "}"};

static gboolean fail_missing(const Suite *suite, const Yaml *path, GError **error)
{
	g_autoptr(GPtrArray) similar = files_shallowest(suite->assignment->files, path_name(path->text));

	if (similar->len)
		return yaml_fail(path, error, "the assignment has no '%s'; did you mean '%s'?", path->text,
		                 ((const File *)similar->pdata[0])->path);
	return yaml_fail(path, error, "the assignment has no '%s'", path->text);
}

static char *clean_path(const Yaml *yaml, GError **error)
{
	const char *text;

	if (!field_text.read(yaml, &text, error))
		return NULL;

	char *path = intake_clean_path(text, NULL);

	if (!path)
		yaml_fail(yaml, error, "'%s' must be a relative path that stays inside the folder", text);
	return path;
}

Files *value_tree(const Suite *suite, const Yaml *yaml, GError **error)
{
	g_autofree char *path = clean_path(yaml, error);
	const File *file = path ? files_get(suite->assignment->files, path) : NULL;

	if (!file) {
		if (path)
			fail_missing(suite, yaml, error);
		return NULL;
	}
	if (S_ISDIR(file->mode))
		return files_below(suite->assignment->files, path);

	Files *files = files_new();

	files_add(files, path_name(path), file->mode, file->content);
	return files;
}

/* The file or folder that {file: PATH} names. */
static const File *named_file(const Suite *suite, const Yaml *yaml, GError **error)
{
	const Yaml *name = NULL;

	if (!fields_read(yaml, (const Field[]){{"file", &field_content}, {0}}, &name, error))
		return NULL;
	if (!name) {
		yaml_fail(yaml, error, "expected text or {file: PATH}");
		return NULL;
	}

	g_autofree char *path = clean_path(name, error);
	const File *file = path ? files_get(suite->assignment->files, path) : NULL;

	if (path && !file)
		fail_missing(suite, name, error);
	return file;
}

GBytes *value_content(Suite *suite, const Yaml *yaml, GError **error)
{
	if (yaml->kind == YAML_SCALAR)
		return suite_own(suite, g_bytes_new_static(yaml->text, yaml->size),
		                 (GDestroyNotify)g_bytes_unref);
	if (yaml->kind == YAML_LIST) {
		yaml_fail(yaml, error,
		          "expected text or {file: PATH}; quote text that starts with a bracket");
		return NULL;
	}

	const File *file = named_file(suite, yaml, error);

	if (file && S_ISDIR(file->mode))
		yaml_fail(yaml, error, "'%s' is a folder", file->path);
	else if (file)
		return suite_own(suite, binary_or_unix_text(file), (GDestroyNotify)g_bytes_unref);
	return NULL;
}

gboolean value_is_from_solution(const Yaml *yaml)
{
	const Yaml *from = yaml_get(yaml, "from");

	return from && yaml->keys->len == 1 && g_strcmp0(from->text, "solution") == 0;
}

Expected *value_expected(Suite *suite, Test *test, const Yaml *yaml, const char *label, GError **error)
{
	Expected *expected = suite_own(suite, g_new0(Expected, 1), g_free);
	const Yaml *path = yaml_get(yaml, "file");

	expected->label = label;
	expected->path = path ? path->text : NULL;
	if (!value_is_from_solution(yaml)) {
		expected->content = value_content(suite, yaml, error);
		return expected->content ? expected : NULL;
	}

	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, label, -1);

	expected->memo =
		suite_own(suite, g_strdup_printf(SOLUTION_OUTPUTS "/%u-%.16s", test->index, digest), g_free);
	expected->content = suite_recall(suite, expected->memo);
	test->awaits_solution |= !expected->content;
	return expected;
}

static void add_plain(Files *files, const char *path, const File *file)
{
	g_autoptr(GBytes) content = binary_or_unix_text(file);

	files_add(files, path, file->mode, content);
}

static void add_tree(const Suite *suite, Files *files, const char *destination, const File *source)
{
	g_autoptr(Files) below = files_below(suite->assignment->files, source->path);
	g_autoptr(GPtrArray) all = files_list(below);

	if (*destination)
		add_plain(files, destination, source);
	EACH (File, file, all) {
		g_autofree char *path = g_build_filename(destination, file->path, NULL);

		add_plain(files, path, file);
	}
}

static gboolean add_matches(const Suite *suite, Files *files, const Yaml *pattern, GError **error)
{
	g_autofree char *path = clean_path(pattern, error);

	if (!path)
		return FALSE;

	const File *exact = files_get(suite->assignment->files, path);

	if (exact) {
		add_tree(suite, files, path, exact);
		return TRUE;
	}

	g_autoptr(GPtrArray) matches = files_glob(suite->assignment->files, path);

	EACH (File, file, matches)
		add_plain(files, file->path, file);
	if (matches->len == 0)
		return fail_missing(suite, pattern, error);
	return TRUE;
}

static gboolean add_named(Suite *suite, Files *files, const Yaml *name, const Yaml *value, GError **error)
{
	g_autofree char *path = clean_path(name, error);
	const File *source = path && value->kind == YAML_MAP ? named_file(suite, value, error) : NULL;

	if (*error)
		return FALSE;
	if (!*path && !(source && S_ISDIR(source->mode)))
		return yaml_fail(name, error, "only a folder's contents can go in '.'");
	if (source) {
		add_tree(suite, files, path, source);
		return TRUE;
	}

	GBytes *content = value_content(suite, value, error);

	if (content)
		files_add(files, path, g_str_has_prefix(value->text, "#!") ? MODE_PROGRAM : MODE_FILE,
		          content);
	return content != NULL;
}

Files *value_files(Suite *suite, const Yaml *yaml, GError **error)
{
	Files *files = g_hash_table_lookup(suite->file_sets, yaml);
	g_autoptr(GError) cause = NULL;

	/* Every test of an entry has the same value. */
	if (files)
		return files;
	files = files_new();
	g_hash_table_insert(suite->file_sets, (Yaml *)yaml, files);
	for (guint i = 0; yaml->kind == YAML_MAP && i < yaml->keys->len; i++)
		if (!add_named(suite, files, yaml->keys->pdata[i], yaml->items->pdata[i], error))
			return NULL;
	for (guint i = 0; yaml->kind != YAML_MAP && i < yaml_count(yaml); i++)
		if (!add_matches(suite, files, yaml_at(yaml, i), error))
			return NULL;
	if (!intake_check_tree(files, &cause)) {
		yaml_fail(yaml, error, "%s", cause->message);
		return NULL;
	}
	return files;
}
