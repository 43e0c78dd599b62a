#include "graders/image.h"

#include "graders/formats/format.h"

#include <fcntl.h>
#include <string.h>

#define MEMO "image.json"
#define IMAGE_FILE_ENDINGS ".tar .tgz .tar.gz .tar.bz2 .tar.xz .tar.zst .oci"
#define MAX_LOG (32 * KIB)
#define MAX_IMAGE_SIZE (32 * GIB)

/* For a format with no recipe of its own. */
static const char setup_dockerfile[] =
	"FROM docker.io/library/debian:12\n" SETUP_ENVIRONMENT "COPY source /setup\n"
	"RUN " REFRESH_PACKAGES " && cd /setup && bash -e setup.sh && " CLEAN_UP " /setup\n";

typedef struct {
	ImageRecipe recipe;
	Files *context;
	GBytes *archive; /* the file of the assignment that is the image, or NULL */
	GString *log;    /* for the output of the build, or NULL */
} Plan;

static gboolean mentions(const File *script, const char *text, gsize length)
{
	gsize size;
	const char *content = bytes_text(script->content, &size);

	return memmem(content, size, text, length) != NULL;
}

/* Copies only the files that setup.sh names, so that tests stay out of the image and can change without a
 * build. */
static void plan_usual_setup(Files *files, Files *context)
{
	const File *script = files_get(files, "setup.sh");
	g_autoptr(GPtrArray) all = files_list(files);
	g_autoptr(Files) source = files_new();

	files_add_text(context, "Dockerfile", setup_dockerfile);
	EACH (File, file, all)
		if (file == script || mentions(script, file->path, strcspn(file->path, "/")))
			files_add(source, file->path, file->mode, file->content);
	files_add_below(context, "source", source);
}

/* What a Dockerfile may copy from. */
static Files *context_of(Files *files)
{
	for (const Format *const *format = formats; *format; format++) {
		Files *outer = (*format)->outer_context ? (*format)->outer_context(files) : NULL;

		if (outer)
			return outer;
	}
	return g_tree_ref(files);
}

static void plan_dockerfile(Plan *plan, Files *files, const File *dockerfile)
{
	g_autoptr(Files) context = context_of(files);
	gsize size;
	const char *data = bytes_text(dockerfile->content, &size);
	g_autofree char *text = g_strndup(data, size);

	if (g_regex_match_simple("^\\s*(COPY|ADD)\\s|--mount", text,
	                         G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0))
		files_add_all(plan->context, context);
	files_add(plan->context, "Dockerfile", MODE_FILE, dockerfile->content);
}

/* Lists the images that FROM names, so that they are looked for in the node's stores. Podman itself pulls one
 * whose name comes from an ARG. */
static void note_bases(ImageRecipe *recipe, const File *dockerfile)
{
	g_autoptr(GRegex) from = g_regex_new("^\\s*FROM\\s+(?:--\\S+\\s+)*(\\S+)(?:[ \\t]+AS\\s+(\\S+))?",
	                                     G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	gsize size, count = 1;
	const char *text = bytes_text(dockerfile->content, &size);

	g_hash_table_add(known, g_strdup("scratch"));
	for (g_regex_match_full(from, text, (gssize)size, 0, 0, &match, NULL); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (g_hash_table_add(known, g_strdup(name)) && image_name_is_valid(name) &&
		    count < IMAGE_MAX_NAMES)
			g_strlcpy(recipe->names[count++], name, IMAGE_NAME_SIZE);
		if (g_match_info_get_match_count(match) > 2)
			g_hash_table_add(known, g_match_info_fetch(match, 2));
	}
}

static gboolean make_plan(Plan *plan, const Assignment *assignment, const char *name, GError **error)
{
	const Format *format = assignment->format;
	Files *files = assignment->files;
	const File *dockerfile = files_get(files, "Dockerfile");
	const File *script = files_get(files, "setup.sh");

	plan->recipe.has_context = dockerfile || script;
	if (plan->archive)
		plan->recipe.source = IMAGE_FROM_ARCHIVE;
	else if (name && !dockerfile && path_ends_in(name, IMAGE_FILE_ENDINGS) && !strchr(name, ':'))
		return fail(error, FAULT_GRADER, "the image file '%s' is not in the assignment's folder",
		            name);
	else if (name && !image_name_is_valid(name))
		return fail(error, FAULT_GRADER,
		            "'%s' is neither the name of an image nor a file of the assignment", name);
	else if (name)
		plan->recipe.source = dockerfile ? IMAGE_FROM_NODE_OR_CONTEXT : IMAGE_FROM_NAME;
	if (name && !plan->archive)
		g_strlcpy(plan->recipe.names[0], name, IMAGE_NAME_SIZE);
	if (dockerfile)
		plan_dockerfile(plan, files, dockerfile);
	else if (script && format && format->plan_setup)
		format->plan_setup(files, plan->context);
	else if (script)
		plan_usual_setup(files, plan->context);
	if (plan->recipe.has_context && (!name || plan->recipe.source == IMAGE_FROM_NODE_OR_CONTEXT))
		note_bases(&plan->recipe, files_get(plan->context, "Dockerfile"));
	return TRUE;
}

/* A file that has no name, on a disk. */
static int image_temporary_file(GError **error)
{
	int fd = open_nameless("/var/tmp");

	if (fd < 0)
		fail_errno(error, "cannot make a file in /var/tmp");
	return fd;
}

static int file_with(GBytes *content, GError **error)
{
	g_auto(Fd) fd = image_temporary_file(error);
	gsize size = 0;
	const char *data = content ? bytes_text(content, &size) : "";

	if (fd < 0)
		return -1;
	if (!wire_write(fd, data, size)) {
		fail_errno(error, "cannot write to /var/tmp");
		return -1;
	}
	return g_steal_fd(&fd);
}

static char *digest_of(int fd, GError **error)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree guchar *block = g_malloc(MIB);
	off_t offset = 0;

	for (;;) {
		ssize_t count = pread(fd, block, MIB, offset);

		if (count <= 0)
			break;
		g_checksum_update(checksum, block, count);
		offset += count;
	}
	if ((guint64)offset <= MAX_IMAGE_SIZE)
		return g_strdup(g_checksum_get_string(checksum));
	fail(error, FAULT_GRADER, "the image is larger than %" G_GUINT64_FORMAT " GiB", MAX_IMAGE_SIZE / GIB);
	return NULL;
}

static void copy_log(int fd, GString *log)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
	gsize size = file ? g_mapped_file_get_length(file) : 0;
	g_autofree char *ending = size ? text_ending(g_mapped_file_get_contents(file), size, MAX_LOG) : NULL;

	if (ending && log)
		g_string_append(log, g_strdelimit(ending, "\t", ' '));
}

/* What is stored about an image: its digest, and the variables that it sets. */
static json_t *describe(const char *digest, int config)
{
	json_auto_t *inspected = lseek(config, 0, SEEK_SET) == 0 ? json_loadfd(config, 0, NULL) : NULL;
	const json_t *image = json_array_get(inspected, 0);

	return json_pack("{s:s, s:O*, s:O*}", "digest", digest, "oci_id", json_object_get(image, "Id"),
	                 "environment", json_object_get(json_object_get(image, "Config"), "Env"));
}

static json_t *make(const Assignment *assignment, const Plan *plan, GBytes *context, const char *key,
                    GError **error)
{
	g_auto(Fd) context_file = file_with(context, error);
	g_auto(Fd) archive = *error ? -1 : file_with(plan->archive, error);
	g_auto(Fd) config = *error ? -1 : file_with(NULL, error);
	g_auto(Fd) log = *error ? -1 : file_with(NULL, error);

	if (*error)
		return NULL;

	gboolean made = sandbox_make_image(
		assignment->sandbox, &plan->recipe,
		&(ImageFiles){.context = context_file, .archive = archive, .config = config, .log = log},
		error);
	g_autofree char *digest = made ? digest_of(archive, error) : NULL;

	copy_log(log, plan->log);
	if (!digest || !sandbox_install_image(assignment->sandbox, digest, archive, error))
		return NULL;

	json_auto_t *image = describe(digest, config);

	if (!assignment->host->keep_image(assignment->host, key, image, archive, error))
		return NULL;
	return g_steal_pointer(&image);
}

/* The same inputs give the image that they gave before. */
static json_t *find_or_make(const Assignment *assignment, const Plan *plan, GError **error)
{
	g_autoptr(GBytes) context = files_pack(plan->context, error);
	g_autoptr(GChecksum) inputs = g_checksum_new(G_CHECKSUM_SHA256);
	json_t *image = NULL;

	if (!context)
		return NULL;
	g_checksum_update(inputs, (const guchar *)plan->recipe.names[0], IMAGE_NAME_SIZE);
	g_checksum_update(inputs, g_bytes_get_data(context, NULL), (gssize)g_bytes_get_size(context));
	if (plan->archive)
		g_checksum_update(inputs, g_bytes_get_data(plan->archive, NULL),
		                  (gssize)g_bytes_get_size(plan->archive));
	if (!assignment->host->find_image(assignment->host, g_checksum_get_string(inputs), &image, error))
		return NULL;
	return image ? image : make(assignment, plan, context, g_checksum_get_string(inputs), error);
}

static gboolean resolve(Assignment *assignment, const char *name, GBytes *archive, GString *log,
                        GError **error)
{
	g_autoptr(Files) context = files_new();
	Plan plan = {.context = context, .archive = archive, .log = log};

	if (!make_plan(&plan, assignment, name, error))
		return FALSE;

	json_auto_t *image = find_or_make(assignment, &plan, error);

	if (!image)
		return FALSE;

	g_autofree char *text = json_to_text(image);

	files_add_text(assignment->prepared, MEMO, text);
	if (log)
		g_string_append_printf(log, "image   sha256:%s\n", json_get_text(image, "digest"));
	return TRUE;
}

/* The registry's word goes before the format's. NULL if neither names one. */
static char *name_image(const Assignment *assignment, const File *marker)
{
	const Format *format = assignment->format;

	if (assignment->options.image)
		return g_strdup(assignment->options.image);
	return format && format->declared_image ? format->declared_image(marker) : NULL;
}

static gboolean uses_host_image(Files *files, const char *name)
{
	if (name)
		return g_str_equal(name, "host");
	return !files_get(files, "Dockerfile") && !files_get(files, "setup.sh");
}

gboolean image_choose(Assignment *assignment, const File *marker, GString *log, GError **error)
{
	g_autofree char *name = name_image(assignment, marker);
	const File *file = name ? files_get(assignment->files, name) : NULL;
	g_autoptr(GBytes) archive = file && S_ISREG(file->mode) ? g_bytes_ref(file->content) : NULL;

	if (uses_host_image(assignment->files, name))
		return TRUE;
	if (archive)
		g_tree_remove(assignment->files, name);
	if (!files_get(assignment->prepared, MEMO) && !resolve(assignment, name, archive, log, error))
		return FALSE;

	gsize i;
	json_auto_t *image = json_from_bytes(files_get(assignment->prepared, MEMO)->content, 0);
	const json_t *variable;

	g_strlcpy(assignment->spec.image, json_get_text(image, "digest"), sizeof assignment->spec.image);
	/*
	 * The image's variables go first, so that the registry's override them. Each step sets its own HOME.
	 */
	json_array_foreach (json_object_get(image, "environment"), i, variable) {
		const char *setting = json_string_value(variable);

		if (setting && strchr(setting, '=') && *setting != '=' && !g_str_has_prefix(setting, "HOME="))
			g_ptr_array_insert(assignment->variables, 0, g_strdup(setting));
	}
	return image_bring(assignment, error);
}

gboolean image_bring(const Assignment *assignment, GError **error)
{
	const char *digest = assignment->spec.image;

	if (!*digest || sandbox_has_image(assignment->sandbox, digest))
		return TRUE;

	g_auto(Fd) archive = image_temporary_file(error);

	if (archive < 0 || !assignment->host->fetch_image(assignment->host, digest, archive, error))
		return FALSE;
	return sandbox_install_image(assignment->sandbox, digest, archive, error);
}
