/* `page`: a web page in headless Chromium. The browser reports what it saw, and the worker judges that. */
#include "graders/suite/helper.h"
#include "graders/suite/part.h"
#include "graders/suite/program.h"
#include "graders/suite/result.h"
#include "graders/suite/run.h"

#include <string.h>

static const char shim_source[] = {
#embed "graders/suite/shims/browser.py" suffix(, 0)
};

typedef struct {
	const char *select, *click, *type, *into, *text, *contains, *value;
	const Yaml *css, *attributes;
	double count;
	gboolean visible;
	guint64 wait_ms;
	const Yaml *yaml;
} PageStep;

typedef struct {
	const char *path;
	const Yaml *written;
	GPtrArray *steps;
	json_t *spellings; /* for each step, its CSS values as the browser spells them */
} Page;

static const Field step_fields[] = {
	{"select", &field_text, offsetof(PageStep, select), "A CSS selector, whose first match is checked."},
	{"count", &field_number, offsetof(PageStep, count), "How many elements match."},
	{"text", &field_text, offsetof(PageStep, text), "Its text, with white space collapsed."},
	{"contains", &field_text, offsetof(PageStep, contains), "A part of its text."},
	{"value", &field_text, offsetof(PageStep, value), "The value of a form's field."},
	{"visible", &field_flag, offsetof(PageStep, visible), "Whether it is displayed."},
	{"css", &field_text_map, offsetof(PageStep, css), "Its computed style."},
	{"attributes", &field_text_map, offsetof(PageStep, attributes), "Its attributes."},
	{"click", &field_text, offsetof(PageStep, click), "Click the first match of this selector."},
	{"type", &field_text, offsetof(PageStep, type), "Type this text; a newline is Enter."},
	{"into", &field_text, offsetof(PageStep, into), "The selector of the field to type into."},
	{"wait", &field_duration, offsetof(PageStep, wait_ms), "Let the page's timers run for this long."},
	{},
};

static const char *selector_of(const PageStep *step)
{
	if (step->select)
		return step->select;
	return step->click ? step->click : step->into;
}

static json_t *keys_of(const Yaml *map)
{
	json_t *keys = json_array();

	for (guint i = 0; map && i < map->keys->len; i++)
		json_array_append_new(keys, json_string(yaml_key_at(map, i)));
	return keys;
}

static json_t *describe_step(const PageStep *step)
{
	if (step->wait_ms)
		return json_pack("{s:I}", "wait", (json_int_t)step->wait_ms);
	return json_pack("{s:s, s:b, s:s*, s:o, s:o}", "select", selector_of(step), "act", !step->select,
	                 "type", step->type, "css", keys_of(step->css), "attributes",
	                 keys_of(step->attributes));
}

static json_t *describe_steps(const Page *page)
{
	json_t *steps = json_array();

	EACH (PageStep, step, page->steps)
		json_array_append_new(steps, describe_step(step));
	return steps;
}

/* Takes `request`. The answer is NULL if the step did not end well. */
static gboolean ask_browser(Container *container, Step *step, json_t *request, Outcome *outcome,
                            json_t **answer, GError **error)
{
	g_autofree char *text = json_to_text(request);
	g_autoptr(GBytes) input = bytes_from_text(text);
	Step ours = *step;

	json_decref(request);
	ours.arguments = (const char *[]){"python3", "-Ic", shim_source, NULL};
	ours.flags = STEP_RESULT;
	ours.input = input;
	if (!container_run(container, &ours, outcome, error))
		return FALSE;
	*answer = outcome_succeeded(outcome)
	                  ? json_loadb(outcome->result->str, outcome->result->len, JSON_ALLOW_NUL, NULL)
	                  : NULL;
	return TRUE;
}

/* Also tries each selector, so that a mistake in one fails the publish and no student. */
static gboolean load_spellings(Suite *suite, Test *test, GError **error)
{
	Page *page = test->spec;
	g_autofree char *memo = g_strdup_printf("pages/%u", test->index);
	GBytes *kept = suite_recall(suite, memo);

	if (!kept) {
		json_t *styles = json_array();
		json_auto_t *answer = NULL;
		g_auto(Outcome) outcome = {};

		EACH (PageStep, step, page->steps) {
			json_t *css = json_object();

			for (guint i = 0; step->css && i < step->css->keys->len; i++)
				json_object_set_new(css, yaml_key_at(step->css, i),
				                    json_string(((Yaml *)step->css->items->pdata[i])->text));
			json_array_append_new(styles, css);
		}
		if (!ask_browser(suite->container, &(Step){.limits = helper_limits},
		                 json_pack("{s:o, s:o}", "spell", styles, "steps", describe_steps(page)),
		                 &outcome, &answer, error))
			return FALSE;
		if (!answer)
			return helper_fail(test->yaml, "the browser", &outcome, error);

		g_autofree char *text = json_to_text(json_object_get(answer, "seen"));

		kept = suite_remember(suite, memo, text, strlen(text));
	}
	page->spellings = suite_own(suite, json_from_bytes(kept, 0), (GDestroyNotify)json_delete);
	return TRUE;
}

static gboolean check_styles(const Page *page, GError **error)
{
	for (guint i = 0; i < page->steps->len; i++) {
		const char *name;
		json_t *value;

		json_object_foreach (json_array_get(page->spellings, i), name, value)
			if (json_is_null(value))
				return yaml_fail(((PageStep *)page->steps->pdata[i])->css, error,
				                 "this is no value of a CSS property '%s'", name);
	}
	return TRUE;
}

static gboolean has_one_purpose(const PageStep *step)
{
	guint key_count = step->yaml->keys->len;

	if (step->select)
		return !step->click && !step->type && !step->into && !step->wait_ms;
	if (step->type && step->into)
		return key_count == 2;
	return (step->click || step->wait_ms) && key_count == 1;
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Page *page = test->spec;

	if (!page->written || page->written->items->len == 0)
		return yaml_fail(test->yaml, error,
		                 "'page' needs 'steps', such as [{select: h1, text: Hello}]");
	assignment_use_packages(suite->assignment, "chromium python3");
	part_name(test->part, yaml_get(test->yaml, "page"));
	test->part->brief.runs_anything = TRUE;
	page->steps =
		suite_own(suite, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
	EACH (Yaml, yaml, page->written->items) {
		PageStep *step = g_memdup2(&(PageStep){.count = -1, .yaml = yaml}, sizeof(PageStep));

		g_ptr_array_add(page->steps, step);
		if (!fields_read(yaml, step_fields, step, error))
			return FALSE;
		if (!has_one_purpose(step))
			return yaml_fail(
				yaml, error,
				"a step is 'select' with its checks, 'click', 'type' with 'into', or 'wait'");
		test->limits.cpu_ms += step->wait_ms;
	}
	if (!load_spellings(suite, test, error))
		return FALSE;
	return check_styles(page, error);
}

/* Leaves alone a test that has failed already, so that the first difference is the one shown. */
static void check_value(Result *result, const PageStep *step, const char *what, const char *seen,
                        const char *wanted)
{
	if (result->verdict != VERDICT_PASSED || g_strcmp0(seen, wanted) == 0)
		return;
	if (seen)
		result_fail(result, VERDICT_WRONG_OUTPUT, "The %s of %s is \"%.200s\", but should be \"%s\".",
		            what, step->select, seen, wanted);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s has no %s.", step->select, what);
}

/* `spellings` has another form of each value that is right too, or is NULL. */
static void check_map(Result *result, const PageStep *step, const Yaml *wanted, const json_t *seen,
                      const json_t *spellings)
{
	for (guint i = 0; wanted && i < wanted->keys->len; i++) {
		const char *name = yaml_key_at(wanted, i);
		const Yaml *value = wanted->items->pdata[i];
		const char *spelt = json_get_text(spellings, name);

		if (!spelt || !json_says(seen, name, spelt))
			check_value(result, step, name, json_get_text(seen, name), value->text);
	}
}

static gboolean has_wrong_visibility(const PageStep *step, gboolean visible)
{
	/* An element that is clicked or typed into must be displayed. */
	if (!step->select)
		return !visible;
	return yaml_get(step->yaml, "visible") && visible != step->visible;
}

static void judge_step(const PageStep *step, const json_t *seen, const json_t *spellings, Result *result)
{
	json_int_t count = json_integer_value(json_object_get(seen, "count"));
	gboolean visible = json_is_true(json_object_get(seen, "visible"));
	const char *text = json_get_text(seen, "text");

	if (step->count >= 0 && (double)count != step->count) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "%lld elements match %s, but %g should.", count,
		            step->select, step->count);
		return;
	}
	if (step->wait_ms || step->count == 0)
		return;
	if (count == 0 || !text)
		result_fail(result, VERDICT_WRONG_OUTPUT, "No element matches %s.", selector_of(step));
	else if (has_wrong_visibility(step, visible))
		result_fail(result, VERDICT_WRONG_OUTPUT, "%s should be %s.", selector_of(step),
		            visible ? "hidden" : "visible");
	else if (step->contains && !strstr(text, step->contains))
		result_fail(result, VERDICT_WRONG_OUTPUT, "The text of %s is \"%.200s\", which lacks \"%s\".",
		            step->select, text, step->contains);
	if (step->text)
		check_value(result, step, "text", text, step->text);
	if (step->value)
		check_value(result, step, "value", json_get_text(seen, "value"), step->value);
	check_map(result, step, step->css, json_object_get(seen, "css"), spellings);
	check_map(result, step, step->attributes, json_object_get(seen, "attributes"), NULL);
}

static void judge(const Page *page, const json_t *answer, Result *result)
{
	g_autoptr(GString) done = g_string_new(NULL);
	const json_t *seen = json_object_get(answer, "seen");
	const char *first_error = json_string_value(json_array_get(json_object_get(answer, "errors"), 0));

	for (guint i = 0; i < page->steps->len; i++) {
		const PageStep *step = page->steps->pdata[i];

		if (i == json_array_size(seen))
			result_fail(result, VERDICT_RUNTIME_ERROR,
			            "Your page crashed, or never stopped loading anew.");
		else
			judge_step(step, json_array_get(seen, i), json_array_get(page->spellings, i), result);
		if (result->verdict != VERDICT_PASSED)
			break;
		if (step->click)
			g_string_append_printf(done, "click %s\n", step->click);
		else if (step->type)
			g_string_append_printf(done, "type \"%s\" into %s\n", step->type, step->into);
	}
	if (result->verdict == VERDICT_PASSED)
		return;
	result_show(result, "After", done->str, done->len);
	if (first_error)
		result_show(result, "Your script raised", first_error, strlen(first_error));
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const Page *page = test->spec;
	const Program *program = run_program(run, NULL, error);
	const File *file = project_find(run->project, page->path);
	Step step = {.limits = test->limits};
	g_auto(Outcome) outcome = {};
	json_auto_t *answer = NULL;

	if (!program)
		return FALSE;
	step.layers[1] = container_put(run->container, test->files, NULL, error);
	if (!step.layers[1])
		return FALSE;
	/* A build may make the page. */
	if (!file && !run->suite->build.yaml) {
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your submission has no %s.", page->path);
		return TRUE;
	}
	step.layers[0] = program->layer;
	if (!ask_browser(run->container, &step,
	                 json_pack("{s:s, s:o}", "page", file ? file->path : page->path, "steps",
	                           describe_steps(page)),
	                 &outcome, &answer, error))
		return FALSE;
	container_drop(run->container, step.layers[1]);
	if (outcome.end > END_NOT_RUN) {
		result_fail_by_end(result, "Your page", &outcome, &step.limits);
		return TRUE;
	}
	if (!answer)
		return helper_fail(test->yaml, "the browser", &outcome, error);
	judge(page, answer, result);
	return TRUE;
}

static const FieldType field_steps = {.items = step_fields};
static const Field fields[] = {
	{"page", &field_text, offsetof(Page, path), "The student's page to open in a browser."},
	{"steps", &field_steps, offsetof(Page, written), "What to check and do there, in order."},
	{},
};

const TestKind kind_page = {
	.key = "page",
	.fields = fields,
	.spec_size = sizeof(Page),
	.may_time_itself = TRUE,
	.load = load,
	.run = run_test,
	.allowance = {.cpu_ms = 8000, .memory = GIB, .processes = 512, .disk = 128 * MIB},
};
