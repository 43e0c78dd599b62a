/*
 * Gives Java a country. In the locale C.UTF-8 it has none, and prints ¤ for a currency. Another LANG would
 * reach all programs, and Java announces the options that it finds in the environment. So a script covers
 * each runtime's bin/java, where a Makefile, Maven and Java itself all find it.
 *
 * The script starts a copy of the real program, which only loads the libraries in the `lib` beside it.
 */
#include "graders/sandbox/root/etc/etc.h"
#include "graders/sandbox/root/tree.h"

#include <sys/mount.h>

#define RUNTIMES "/usr/lib/jvm"
#define SCRIPTS "/etc/java-starters"

/* Whoever asks for a locale gets that one. */
#define SCRIPT                                                                                                    \
	"#!/bin/sh\n"                                                                                             \
	"case \"${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} $* $JAVA_TOOL_OPTIONS $JDK_JAVA_OPTIONS $_JAVA_OPTIONS\" in\n" \
	"*-Duser.language=* | *-Duser.country=* | *-Duser.region=*) ;;\n"                                         \
	"C[.\\ ]*) set -- -Duser.country=US \"$@\" ;;\n"                                                          \
	"esac\n"                                                                                                  \
	"exec %s \"$@\"\n"

static gboolean add_script(const char *root, const char *name, GError **error)
{
	g_autofree char *home = g_build_filename(RUNTIMES, name, NULL);
	g_autofree char *real = g_build_filename(home, "bin/java", NULL);
	g_autofree char *libraries = g_build_filename(home, "lib", NULL);
	g_autofree char *loader = g_build_filename(libraries, "libjli.so", NULL);
	char *data;
	gsize size;

	/* A link is another name of a runtime. Java 8 keeps its libraries elsewhere. */
	if (g_file_test(home, G_FILE_TEST_IS_SYMLINK) || g_file_test(real, G_FILE_TEST_IS_SYMLINK))
		return TRUE;
	if (!g_file_test(loader, G_FILE_TEST_EXISTS) || !g_file_get_contents(real, &data, &size, NULL))
		return TRUE;

	g_autoptr(GBytes) program = g_bytes_new_take(data, size);
	g_autofree char *program_path = g_build_filename(SCRIPTS, name, "bin/java", NULL);
	g_autofree char *link_path = g_build_filename(SCRIPTS, name, "lib", NULL);
	g_autofree char *script_path = g_build_filename(SCRIPTS, name, "script", NULL);
	g_autofree char *quoted = g_shell_quote(program_path);
	g_autofree char *text = g_strdup_printf(SCRIPT, quoted);
	g_autoptr(GBytes) script = bytes_from_text(text);

	if (!tree_add_file(root, program_path, program, 0755, error))
		return FALSE;
	if (!tree_add_link(root, link_path, libraries, error))
		return FALSE;
	return tree_add_file(root, script_path, script, 0755, error);
}

gboolean java_add_scripts(const char *root, GError **error)
{
	g_autoptr(GDir) runtimes = g_dir_open(RUNTIMES, 0, NULL);

	if (!runtimes)
		return TRUE;
	for (const char *name = g_dir_read_name(runtimes); name; name = g_dir_read_name(runtimes))
		if (!add_script(root, name, error))
			return FALSE;
	return TRUE;
}

gboolean java_mount_scripts(GError **error)
{
	g_autoptr(GDir) scripts = g_dir_open(ETC_LAYER SCRIPTS, 0, NULL);

	if (!scripts)
		return TRUE;
	for (const char *name = g_dir_read_name(scripts); name; name = g_dir_read_name(scripts)) {
		g_autofree char *script = g_build_filename(ETC_LAYER SCRIPTS, name, "script", NULL);
		g_autofree char *real = g_build_filename(RUNTIMES, name, "bin/java", NULL);
		g_autofree char *in_image = g_strconcat(ROOTFS, real, NULL);

		/* It may have been removed since, or lie on a file system of its own. */
		if (!g_file_test(in_image, G_FILE_TEST_EXISTS))
			continue;
		if (!rootfs_bind(script, real, error))
			return FALSE;
	}
	return TRUE;
}

void java_unmount_scripts(void)
{
	g_autoptr(GDir) scripts = g_dir_open(ROOTFS SCRIPTS, 0, NULL);

	if (!scripts)
		return;
	for (const char *name = g_dir_read_name(scripts); name; name = g_dir_read_name(scripts)) {
		g_autofree char *in_image = g_build_filename(ROOTFS RUNTIMES, name, "bin/java", NULL);

		umount2(in_image, MNT_DETACH);
	}
}
