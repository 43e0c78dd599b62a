/* gradectl export --gradescope: a zip with the assignment, and this very program to grade it. */
#include "graderd/ctl/ctl.h"
#include "graders/formats/format.h"

#include <link.h>
#include <sys/auxv.h>

extern const Format format_gradescope;

static gboolean for_gradescope;
static char *output;

/* With its own loader and libraries, it runs on whichever distribution the autograder's base is. */
#define ENGINE                                                                                               \
	"cd /autograder/source && chmod +x engine/loader && engine/loader --library-path engine engine/gradectl gradescope"

static const char run_autograder[] = "#!/bin/sh\nchmod 700 /autograder\n" ENGINE "\n";

static gboolean add_copy(Files *files, const char *name, const char *source)
{
	g_autofree char *path = g_build_filename("engine", name, NULL);
	g_autoptr(GMappedFile) file = g_mapped_file_new(source, FALSE, NULL);
	g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;

	files_add(files, path, MODE_PROGRAM, content);
	return content != NULL;
}

static int add_library(struct dl_phdr_info *library, size_t size, void *files)
{
	const char *name =
		library->dlpi_addr == getauxval(AT_BASE) ? "loader" : path_name(library->dlpi_name);

	/* The program itself and the vDSO have no path. */
	if (*library->dlpi_name != '/')
		return 0;
	return add_copy(files, name, library->dlpi_name) ? 0 : 1;
}

/* What publishing worked out here, as far as it holds good in Gradescope's image. */
static GBytes *pack_portable(const Assignment *assignment, GError **error)
{
	g_autoptr(Files) kept = files_new();

	for (const char *const *folder = assignment->format->portable; *folder; folder++) {
		g_autoptr(Files) below = files_below(assignment->prepared, *folder);

		files_add_below(kept, *folder, below);
	}
	return files_pack(kept, error);
}

static Files *gather(const Assignment *assignment, GError **error)
{
	g_autoptr(Files) files = files_new();
	g_autoptr(GBytes) bundle = files_pack(assignment->files, error);
	g_autoptr(GBytes) prepared = bundle ? pack_portable(assignment, error) : NULL;
	gboolean has_setup = files_get(assignment->files, "setup.sh") != NULL;
	g_autofree char *setup = g_strconcat(
		"#!/bin/sh\nset -e\nfor package in", assignment->packages->str,
		"; do\n  dpkg -s \"$package\" >/dev/null 2>&1 || apt-get install -y --no-install-recommends \"$package\"\ndone\n",
		has_setup ? "mkdir /setup && cd /setup && tar -xf /autograder/source/" EXPORTED_BUNDLE
			    " && bash -e setup.sh && rm -rf /setup\n"
			  : "",
		ENGINE " --prepare\n", NULL);

	if (!prepared)
		return NULL;
	files_add(files, EXPORTED_BUNDLE, MODE_FILE, bundle);
	files_add(files, EXPORTED_PREPARED, MODE_FILE, prepared);
	files_add_text(files, "setup.sh", setup);
	files_add_text(files, "run_autograder", run_autograder);
	if (add_copy(files, "gradectl", "/proc/self/exe") && dl_iterate_phdr(add_library, files) == 0)
		return g_steal_pointer(&files);
	fail_errno(error, "cannot read this program and its libraries");
	return NULL;
}

static gboolean export(char **operands, GError **error)
{
	const char *path = output ? output : "autograder.zip";
	g_auto(Local) local = {};

	if (!for_gradescope)
		return fail(error, FAULT_SERVICE, "say what to export for: --gradescope");
	if (!local_open(&local, operands[0], 1, g_get_num_processors(), error))
		return FALSE;
	if (local.assignment->format == &format_gradescope)
		return fail(error, FAULT_SERVICE, "%s is a Gradescope autograder already", operands[0]);
	if (*local.assignment->spec.image && !files_get(local.assignment->files, "setup.sh"))
		return fail(
			error, FAULT_SERVICE,
			"a zip cannot bring its image to Gradescope; install what it needs in a setup.sh");

	g_autoptr(Files) files = gather(local.assignment, error);
	g_autoptr(GBytes) zip = files ? files_zip(files, error) : NULL;
	g_autofree char *done =
		g_strdup_printf("Wrote %s. Upload it as the autograder of a programming assignment.", path);

	if (!zip ||
	    !g_file_set_contents_full(path, g_bytes_get_data(zip, NULL), (gssize)g_bytes_get_size(zip),
	                              G_FILE_SET_CONTENTS_NONE, 0666, error))
		return FALSE;
	print_line(done);
	return TRUE;
}

static const GOptionEntry options[] = {
	{"gradescope", 0, 0, G_OPTION_ARG_NONE, &for_gradescope, "Write an autograder for Gradescope"},
	{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write FILE instead of autograder.zip", "FILE"},
	{},
};

const Command command_export = {
	.name = "export",
	.operands = "--gradescope FOLDER",
	.summary = "Pack an assignment for Gradescope",
	.least = 1,
	.most = 1,
	.options = options,
	.run = export,
	.is_local = TRUE,
};
