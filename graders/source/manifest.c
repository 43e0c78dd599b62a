#include "graders/source/manifest.h"

#include <expat.h>
#include <string.h>

#define MAX_SIZE (256 * KIB)
#define NAME "\\w[\\w.-]{0,99}"
#define QUOTE "[\"']"

gboolean path_is_manifest(const char *path)
{
	g_autofree char *rooted = g_strconcat("/", path_name(path), NULL);

	return path_ends_in(rooted, "/pom.xml /build.gradle /build.gradle.kts /libs.versions.toml");
}

/* They become parts of a path, so anything but a plain name is left out. */
static gboolean is_name(const char *text)
{
	return text && g_regex_match_simple("\\A" NAME "\\z", text, G_REGEX_RAW, 0);
}

static void add_library(Manifest *manifest, const char *group, const char *artifact, const char *version)
{
	if (is_name(group) && is_name(artifact))
		g_ptr_array_add(manifest->libraries,
		                g_strjoin(":", group, artifact, is_name(version) ? version : "", NULL));
}

typedef struct {
	Manifest *manifest;
	gboolean for_users;
	GString *path, *text;   /* of the open element */
	GHashTable *properties; /* by name */
	GHashTable *dependency; /* the texts within the open one, by their element's name */
} Pom;

/* A value that is one property, as versions usually are, is that property's. */
static const char *expand(const Pom *pom, const char *value)
{
	if (!value || !g_str_has_prefix(value, "${") || !g_str_has_suffix(value, "}"))
		return value;

	g_autofree char *name = g_strndup(value + 2, strlen(value) - 3);

	return g_hash_table_lookup(pom->properties, name);
}

static const char *dependency_has(const Pom *pom, const char *element)
{
	return expand(pom, g_hash_table_lookup(pom->dependency, element));
}

static void end_dependency(Pom *pom)
{
	const char *scope = dependency_has(pom, "scope");
	gboolean is_private = g_strcmp0(scope, "test") == 0 || g_strcmp0(scope, "provided") == 0 ||
	                      g_strcmp0(dependency_has(pom, "optional"), "true") == 0;

	if (!pom->for_users || !is_private)
		add_library(pom->manifest, dependency_has(pom, "groupId"), dependency_has(pom, "artifactId"),
		            dependency_has(pom, "version"));
	g_hash_table_remove_all(pom->dependency);
}

static void start_element(void *data, const char *name, const char **attributes)
{
	Pom *pom = data;

	g_string_append_printf(pom->path, "/%s", name);
	g_string_truncate(pom->text, 0);
}

static void add_text(void *data, const char *text, int size)
{
	g_string_append_len(((Pom *)data)->text, text, size);
}

static void end_element(void *data, const char *name)
{
	Pom *pom = data;
	const char *text = g_strstrip(pom->text->str);
	const char *parent = g_string_truncate(pom->path, pom->path->len - strlen(name) - 1)->str;

	if (g_str_equal(parent, "/project/properties"))
		g_hash_table_insert(pom->properties, g_strdup(name), g_strdup(text));
	else if (g_str_equal(name, "groupId") &&
	         (g_str_equal(parent, "/project") || g_str_equal(parent, "/project/parent")))
		g_hash_table_insert(pom->properties, g_strdup("project.groupId"), g_strdup(text));
	else if (g_str_equal(parent, "/project/dependencies/dependency"))
		g_hash_table_insert(pom->dependency, g_strdup(name), g_strdup(text));
	else if (g_str_equal(parent, "/project/dependencies"))
		end_dependency(pom);
	if (path_ends_in(name, "mainClass") && is_name(expand(pom, text)) && !pom->manifest->main_class)
		pom->manifest->main_class = g_strdup(expand(pom, text));
	g_string_truncate(pom->text, 0);
}

static void read_pom(Manifest *manifest, const char *text, gboolean for_users)
{
	g_autoptr(GString) path = g_string_new(NULL), within = g_string_new(NULL);
	g_autoptr(GHashTable) properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) dependency = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	Pom pom = {manifest, for_users, path, within, properties, dependency};
	XML_Parser parser = XML_ParserCreate("UTF-8");

	XML_SetUserData(parser, &pom);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, add_text);
	XML_Parse(parser, text, (int)strlen(text), XML_TRUE);
	XML_ParserFree(parser);
}

static void read_gradle(Manifest *manifest, const char *text)
{
	/* "g:a:v", or group: "g", name: "a", version: "v". A comment and a platform match too, with no
	 * groups. */
	g_autoptr(GRegex) library = g_regex_new(
		"(?<!\\S)(?://|#).*|/\\*(?s:.*?)(?:\\*/|\\z)|(?:[pP]latform|classpath|exclude)\\b.*|(?|" QUOTE
		"(" NAME "):(" NAME ")(?::([^\"'\\s]{0,99}))?" QUOTE "|group\\s*[:=]\\s*" QUOTE "(" NAME
		")" QUOTE ",\\s*name\\s*[:=]\\s*" QUOTE "(" NAME ")" QUOTE "(?:,\\s*version\\s*[:=]\\s*" QUOTE
		"(" NAME "))?)",
		G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) main = g_regex_new("^[^/\\n]{0,80}(?:mainClass(?:Name)?|Main-Class" QUOTE
	                                     ")(?:\\.set)?[ (=:]+" QUOTE "(" NAME ")",
	                                     G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL, named = NULL;

	for (g_regex_match(library, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *group = g_match_info_fetch(match, 1),
				*artifact = g_match_info_fetch(match, 2);
		g_autofree char *version = g_match_info_fetch(match, 3);

		add_library(manifest, group, artifact, version);
	}
	if (g_regex_match(main, text, 0, &named))
		manifest->main_class = g_match_info_fetch(named, 1);
}

Manifest *manifest_read(const char *path, GBytes *content, gboolean for_users)
{
	g_autoptr(GBytes) start =
		g_bytes_new_from_bytes(content, 0, MIN(g_bytes_get_size(content), MAX_SIZE));
	g_autoptr(GBytes) plain = bytes_unix_text(start);
	gsize size;
	const char *data = bytes_text(plain, &size);
	g_autofree char *text = g_strchug(g_utf8_make_valid(data, (gssize)size));
	Manifest *manifest = g_new(Manifest, 1);

	*manifest = (Manifest){.libraries = g_ptr_array_new_with_free_func(g_free)};
	if (path_ends_in(path, ".xml"))
		read_pom(manifest, text, for_users);
	else
		read_gradle(manifest, text);
	return manifest;
}

void manifest_free(Manifest *manifest)
{
	g_ptr_array_unref(manifest->libraries);
	g_free(manifest->main_class);
	g_free(manifest);
}
