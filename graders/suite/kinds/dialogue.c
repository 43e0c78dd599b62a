/* `dialogue`: the program runs on a terminal, and the worker waits for each prompt and answers it. */
#include "graders/suite/compare.h"
#include "graders/suite/process.h"

#include <string.h>

/* A terminal drops the rest of a longer line. */
#define MAX_TYPED 4000
#define END_OF_INPUT "\004"

typedef struct {
	const char *expect, *match, *send;
	GRegex *pattern;
} Turn;

typedef struct {
	const Node *written;
	GPtrArray *turns;
} Dialogue;

typedef struct {
	const GPtrArray *turns;
	guint next;
	gsize matched;  /* the output before this offset is used up */
	gsize searched; /* and before this one, no expected text starts */
	gsize transcribed;
	GString *transcript;
	GError *error;
} Talk;

static const Field turn_fields[] = {
	{"expect", &field_text, offsetof(Turn, expect), "Wait for this text."},
	{"match", &field_text, offsetof(Turn, match), "Wait for text that matches this regular expression."},
	{"send", &field_text, offsetof(Turn, send), "Then type this line."},
	{0},
};

static gboolean load_turn(Suite *suite, const Node *node, Turn *turn, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!fields_read(node, turn_fields, turn, error))
		return FALSE;
	if ((turn->expect && turn->match) || !(turn->expect || turn->match || turn->send))
		return node_fail(node, error, "a turn has 'expect' or 'match', or 'send', or one of each");
	if (turn->send && strlen(turn->send) > MAX_TYPED)
		return node_fail(node, error, "a terminal takes lines of %d bytes at most", MAX_TYPED);
	if (turn->match)
		turn->pattern =
			suite_own(suite, g_regex_new(turn->match, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause),
		                  (GDestroyNotify)g_regex_unref);
	return !cause || node_fail(node, error, "%s", cause->message);
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Dialogue *dialogue = test->spec;

	dialogue->turns =
		suite_own(suite, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
	EACH (Node, node, dialogue->written->items) {
		g_ptr_array_add(dialogue->turns, g_new0(Turn, 1));
		if (!load_turn(suite, node, dialogue->turns->pdata[dialogue->turns->len - 1], error))
			return FALSE;
	}
	return dialogue->turns->len || node_fail(dialogue->written, error, "a dialogue needs a turn or more");
}

static gboolean has_come(Talk *talk, const Turn *turn, const GString *output)
{
	if (turn->pattern) {
		g_autoptr(GMatchInfo) match = NULL;
		int end = 0;

		if (talk->error ||
		    !g_regex_match_full(turn->pattern, output->str + talk->matched,
		                        (gssize)(output->len - talk->matched), 0, 0, &match, &talk->error))
			return FALSE;
		g_match_info_fetch_pos(match, 0, NULL, &end);
		talk->searched = talk->matched += end;
	} else if (turn->expect) {
		Span wanted = span_trim_end((Span){turn->expect, turn->expect + strlen(turn->expect)});
		const char *found = memmem(output->str + talk->searched, output->len - talk->searched,
		                           wanted.start, span_size(wanted));

		if (!found) {
			talk->searched =
				MAX(talk->searched, output->len - MIN(output->len, span_size(wanted)));
			return FALSE;
		}
		talk->searched = talk->matched = found - output->str + span_size(wanted);
	}
	return TRUE;
}

static void listen(Container *container, const GString *output, gpointer data)
{
	Talk *talk = data;

	g_string_append_len(talk->transcript, output->str + talk->transcribed,
	                    (gssize)(output->len - talk->transcribed));
	talk->transcribed = output->len;
	while (talk->next < talk->turns->len && has_come(talk, talk->turns->pdata[talk->next], output)) {
		const Turn *turn = talk->turns->pdata[talk->next++];

		if (turn->send) {
			g_autofree char *line =
				g_strconcat(turn->send, g_str_has_suffix(turn->send, "\n") ? "" : "\n", NULL);

			container_type(container, line, strlen(line));
			g_string_append_printf(talk->transcript, "«%.*s»\n", (int)strlen(line) - 1, line);
		}
		/* Several, since each ends only one read. */
		if (talk->next == talk->turns->len)
			container_type(container, END_OF_INPUT END_OF_INPUT END_OF_INPUT, 3);
	}
}

static gboolean judge(Process *process, const Talk *talk, Result *result, GError **error)
{
	const Turn *awaited = talk->next < talk->turns->len ? talk->turns->pdata[talk->next] : NULL;
	StepEnd end = process->outcome.end;

	if (talk->error)
		return node_fail(process->test->node, error, "%s", talk->error->message);
	if (awaited && (end == END_WALL_LIMIT || outcome_succeeded(&process->outcome)))
		return result_fail(result, VERDICT_WRONG_OUTPUT, "Your program %s without printing %s\"%s\".",
		                   end == END_WALL_LIMIT ? "waited" : "ended",
		                   awaited->match ? "text that matches " : "",
		                   awaited->match ? awaited->match : awaited->expect);
	if (!process_judge(process, result, error))
		return FALSE;
	return !awaited || result->verdict != VERDICT_PASSED ||
	       result_fail(result, VERDICT_WRONG_OUTPUT, "Your program ended before the dialogue did.");
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	g_autoptr(GString) transcript = g_string_new(NULL);
	Talk talk = {.turns = ((const Dialogue *)test->spec)->turns, .transcript = transcript};
	g_auto(Process) process = {0};

	if (!process_begin(&process, run, test, result, error))
		return *error == NULL;
	process_use_program(&process);
	/* Python writes the prompt of input() to standard error, if that is a terminal. */
	process.step.flags = STEP_TERMINAL | STEP_MERGE_OUTPUT;
	process.step.listener = listen;
	process.step.listener_data = &talk;
	words_add(process.variables, "TERM=dumb", "NO_COLOR=1", NULL);

	gboolean judged = process_run(&process, result, error) && judge(&process, &talk, result, error);

	g_clear_error(&talk.error);
	result_show_ending(result, "Transcript, with input in «»", transcript);
	return judged;
}

static const FieldType field_turns = {.items = turn_fields};
static const Field fields[] = {
	{"dialogue", &field_turns, offsetof(Dialogue, written), "Prompts to wait for, and their answers."},
	{0},
};

const TestKind kind_dialogue = {"dialogue",   fields,       sizeof(Dialogue), TAKES_PROCESS_KEYS,
                                USES_PROGRAM, .load = load, .run = run_test};
