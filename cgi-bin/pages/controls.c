/* Forms, each control with its label. */
#include "cgi-bin/pages/html.h"

void html_hidden(Page *page, const char *name, const char *value)
{
	if (value)
		html(page, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", name, value);
}

void html_form_begin(Page *page, const char *action)
{
	g_autofree char *once = new_job_id();

	html(page, "<form method=\"post\" enctype=\"multipart/form-data\">");
	html_hidden(page, "do", action);
	html_hidden(page, "once", once);
}

static void add_select(Page *page, const Control *control)
{
	html(page, "<select id=\"field-%u\" name=\"%s\">", page->fields, control->name);
	for (const char *const *choice = control->choices; *choice; choice += 2)
		html(page, "<option value=\"%s\"%s>%s", choice[0],
		     g_strcmp0(choice[0], control->value) == 0 ? " selected" : "", choice[1]);
	html(page, "</select>");
}

static void add_input(Page *page, const Control *control)
{
	html(page, "<input id=\"field-%u\" name=\"%s\" type=\"%s\"", page->fields, control->name,
	     control->type ? control->type : "text");
	if (control->value)
		html(page, " value=\"%s\"", control->value);
	/* Or the browser would refuse a fraction, or a time with seconds. */
	if (g_strcmp0(control->type, "number") == 0 || g_strcmp0(control->type, "datetime-local") == 0)
		html(page, " step=\"any\"");
	if (control->hint)
		html(page, " aria-describedby=\"hint-%u\"", page->fields);
	html(page, "%s>", control->is_required ? " required" : "");
}

void html_control(Page *page, Control control)
{
	page->fields++;
	if (g_strcmp0(control.type, "checkbox") == 0) {
		html(page,
		     "<label class=\"tick\"><input type=\"checkbox\" name=\"%s\" value=\"true\"%s> %s</label>",
		     control.name, control.value ? " checked" : "", control.label);
		return;
	}
	html(page, "<div class=\"field\"><label for=\"field-%u\">%s</label>", page->fields, control.label);
	if (control.choices)
		add_select(page, &control);
	else
		add_input(page, &control);
	if (control.hint)
		html(page, "<small id=\"hint-%u\">%s</small>", page->fields, control.hint);
	html(page, "</div>");
}

void html_file_picker(Page *page, const char *label)
{
	guint64 most = page->request->settings->max_upload;

	html(page,
	     "<fieldset class=\"drop\" data-most=\"%" G_GUINT64_FORMAT "\"><legend>%s</legend>"
	     "<div class=\"field\"><label for=\"file\">Files, or a zip</label>"
	     "<input id=\"file\" name=\"file\" type=\"file\" multiple></div>"
	     "<div class=\"field\"><label for=\"folder\">Or a folder</label>"
	     "<input id=\"folder\" name=\"folder\" type=\"file\" webkitdirectory></div>"
	     "<small role=\"status\">Up to %g MB.</small></fieldset>",
	     most, label, (double)most / MIB);
}

void html_button(Page *page, const char *label, const char *name, const char *value, gboolean is_main)
{
	html(page, "<button class=\"%s\"", is_main ? "main" : "other");
	if (name)
		html(page, " name=\"%s\" value=\"%s\"", name, value);
	html(page, ">%s</button>", label);
}

void html_form_end(Page *page, const char *button)
{
	if (button)
		html_button(page, button, NULL, NULL, TRUE);
	html(page, "</form>");
}
