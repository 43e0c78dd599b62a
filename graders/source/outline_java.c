/* The outline of Java: a file's classes, and their static methods. */
#include "graders/source/outline.h"

#include <limits.h>
#include <string.h>

#define MAX_MODIFIERS 32
/* The name of each class repeats it. */
#define MAX_PACKAGE_SIZE 255

/* Whether the declaration that has its name at `name` starts with that word. */
static gboolean has_modifier(const Source *source, gint64 name, const char *modifier)
{
	for (gint64 at = name - 1; at >= 0 && name - at < MAX_MODIFIERS; at--) {
		const Token *token = source_token(source, at);

		if (token_is(token, "; { }"))
			break;
		if (token_is(token, modifier))
			return TRUE;
	}
	return FALSE;
}

const char *java_simple_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

static char *full_name(const Outline *outline, const char *class_name)
{
	return outline->package ? g_strconcat(outline->package, ".", class_name, NULL) : g_strdup(class_name);
}

static void add_class(Outline *outline, const Source *source, const Fact *class)
{
	g_hash_table_add(outline->defined, g_strdup(class->name));
	g_hash_table_add(outline->offered, g_strdup(class->name));
	g_hash_table_add(outline->symbols, full_name(outline, class->name));
	if (!outline->public_class && has_modifier(source, class->name_at, "public"))
		outline->public_class = g_strdup(class->name);
}

static void add_method(Outline *outline, const Source *source, const Fact *method, const Fact *class)
{
	gboolean is_static = has_modifier(source, method->name_at, "static");
	Starts starts = is_static ? STARTS_SURELY : STARTS_PERHAPS;

	if (is_static)
		g_hash_table_add(outline->defined, g_strdup(method->name));
	if (!g_str_equal(method->name, "main") || strnlen(class->name, NAME_MAX) == NAME_MAX)
		return;

	gboolean is_preferred =
		g_str_equal(class->name, "Main") || g_strcmp0(class->name, outline->public_class) == 0;

	if (starts > outline->starts || (starts == outline->starts && is_preferred)) {
		outline->starts = starts;
		g_free(outline->main_class);
		outline->main_class = full_name(outline, class->name);
	}
}

void outline_add_java(Outline *outline, const Source *source)
{
	const Fact *package = source_find(source, FACT_PACKAGE, NULL);
	const Fact *class = NULL;

	outline->package = package ? g_strndup(package->name, MAX_PACKAGE_SIZE) : NULL;
	outline->loads_by_name = source_mentions(source, "forName loadClass ServiceLoader");
	EACH (Fact, fact, source->facts) {
		if (fact->kind == FACT_CLASS) {
			class = fact;
			add_class(outline, source, class);
		} else if (fact->kind == FACT_FUNCTION && class &&
		           source_token(source, fact->name_at)->depth == 1) {
			add_method(outline, source, fact, class);
		}
	}
}
