/* The task's text. cmark-gfm leaves out raw HTML and links that would run a script. */
#include "cgi-bin/pages/html.h"

#include <cmark-gfm-core-extensions.h>
#include <stdlib.h>
#include <string.h>

#define HANDOUT_FOLDER "handout/"
#define DEEPEST_HEADING 6

static cmark_node *parse(cmark_parser *parser, const char *text)
{
	static const char *const extensions[] = {"table", "strikethrough", "autolink", "tasklist"};

	cmark_gfm_core_extensions_ensure_registered();
	for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
		cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
	cmark_parser_feed(parser, text, strlen(text));
	return cmark_parser_finish(parser);
}

static void lead_to_handout(const Page *page, cmark_node *link, const char *assignment)
{
	const char *target = cmark_node_get_url(link);

	if (!*target || strchr("#/", *target) || g_uri_peek_scheme(target))
		return;

	g_autofree char *unescaped = g_uri_unescape_string(target, NULL);
	const char *path = unescaped && g_utf8_validate(unescaped, -1, NULL) ? unescaped : target;

	if (g_str_has_prefix(path, "./"))
		path += strlen("./");
	if (g_str_has_prefix(path, HANDOUT_FOLDER))
		path += strlen(HANDOUT_FOLDER);

	g_autofree char *address =
		view_address(page->request, "handout", "id", assignment, "path", path, NULL);

	cmark_node_set_url(link, address);
}

static void fit_into_page(const Page *page, cmark_node *document, const char *assignment)
{
	cmark_iter *walk = cmark_iter_new(document);

	while (cmark_iter_next(walk) != CMARK_EVENT_DONE) {
		cmark_node *node = cmark_iter_get_node(walk);
		cmark_node_type type = cmark_node_get_type(node);

		if (cmark_iter_get_event_type(walk) != CMARK_EVENT_ENTER)
			continue;
		if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE)
			lead_to_handout(page, node, assignment);
		else if (type == CMARK_NODE_HEADING)
			cmark_node_set_heading_level(
				node, MIN(cmark_node_get_heading_level(node) + 1, DEEPEST_HEADING));
	}
	cmark_iter_free(walk);
}

void html_markdown(Page *page, const char *text, const char *assignment)
{
	/* Its extensions keep state in globals while they parse. */
	static GMutex lock;
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	cmark_parser *parser = cmark_parser_new(CMARK_OPT_DEFAULT);
	cmark_node *document = parse(parser, text);

	fit_into_page(page, document, assignment);

	char *rendered =
		cmark_render_html(document, CMARK_OPT_DEFAULT, cmark_parser_get_syntax_extensions(parser));

	g_string_append_printf(page->text, "<article>%s</article>", rendered);
	free(rendered);
	cmark_node_free(document);
	cmark_parser_free(parser);
}
