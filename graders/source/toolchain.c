#include "graders/source/toolchain.h"

#include <string.h>

#define MAX_FIRST_LINE 100

/* Of several in one upload, the first is the program's. Scripts are often just tools. */
static const Toolchain toolchains[] = {
	{"rust", "Rust", ".rs", "^(?:pub |async )*fn\\s+main\\s*\\(", NAMES_MODULE, "/Cargo.toml", "rustc"},
	{"go", "Go", ".go", "^func\\s+main\\s*\\(", NAMES_FOLDER, "/go.mod", "golang-go"},
	{"haskell", "Haskell", ".hs .lhs", "^(?:> )?main\\b", NAMES_MODULE, NULL, "ghc"},
	{"ocaml", "OCaml", ".ml .mli", NULL, NAMES_MODULE, "/dune", "ocaml-nox"},
	{"r", "R", ".r", NULL, NAMES_FILE, NULL, "r-base-core"},
	{"shell", "shell", ".sh .bash", NULL, NAMES_FILE, NULL, "bash"},
};

const Toolchain *toolchain_named(const char *name)
{
	for (gsize i = 0; i < G_N_ELEMENTS(toolchains); i++)
		if (g_str_equal(toolchains[i].name, name))
			return &toolchains[i];
	return NULL;
}

const Toolchain *toolchain_of_path(const char *path)
{
	for (gsize i = 0; i < G_N_ELEMENTS(toolchains); i++)
		if (path_ends_in(path, toolchains[i].endings))
			return &toolchains[i];
	return NULL;
}

const Toolchain *toolchain_of_file(const File *file)
{
	if (!S_ISREG(file->mode))
		return NULL;
	if (strchr(path_name(file->path), '.'))
		return toolchain_of_path(file->path);

	gsize size;
	const char *text = bytes_text(file->content, &size);
	g_autofree char *start = g_strndup(text, MIN(size, MAX_FIRST_LINE));

	return g_regex_match_simple("\\A#!.*[/ ](?:ba)?sh\\b", start, G_REGEX_RAW, 0)
	               ? toolchain_named("shell")
	               : NULL;
}
