/*
 * `dialogue`: the program runs on a terminal, and the worker answers its prompts. The output is looked at
 * only when the program waits for input and when it has ended, so the pieces in which it came do not matter.
 */
#include "graders/suite/compare.h"
#include "graders/suite/keyboard.h"
#include "graders/suite/labels.h"
#include "graders/suite/process.h"
#include "graders/suite/refusal.h"
#include "graders/suite/screen.h"

#include <string.h>

typedef struct {
	const char *expect, *match, *send;
	gboolean refused;
	GRegex *pattern;
} Turn;

typedef struct {
	const Yaml *written;
	GPtrArray *turns;
	gboolean ignores_case;
} Dialogue;

/* How far a dialogue has come. */
typedef struct {
	guint turn; /* the first that is not over */
	Cursor cursor;
} Place;

typedef struct {
	const GPtrArray *turns;
	Screen *screen;
	GPtrArray *typists;  /* the turn of each line that was typed */
	Place place;         /* after the last turn that typed */
	Span untyped;        /* the other lines of that turn */
	const Turn *refusal; /* that turn, if the program must refuse its line */
	gboolean asked_again, input_ended, waited_after_end;
	GError *error;
} Talk;

static const Field turn_fields[] = {
	{"expect", &field_text, offsetof(Turn, expect), "Wait for this text."},
	{"match", &field_text, offsetof(Turn, match), "Wait for text that matches this regular expression."},
	{"send", &field_text, offsetof(Turn, send), "Then type this line."},
	{"refused", &field_flag, offsetof(Turn, refused),
         "The program must answer that line in any words, and wait for another."},
	{},
};

static GRegex *compile(const char *pattern, gboolean ignores_case, GError **error)
{
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE;

	if (!ignores_case)
		return g_regex_new(pattern, flags, 0, error);

	g_autoptr(GString) lower = in_lower_case(span_of_text(pattern));

	/* The flag knows only ASCII, and that must stay as it is: \D is not \d. */
	for (gsize i = 0; i < lower->len; i++)
		if (g_ascii_isupper(pattern[i]))
			lower->str[i] = pattern[i];
	return g_regex_new(lower->str, flags | G_REGEX_CASELESS, 0, error);
}

static gboolean load_turn(Suite *suite, const Yaml *yaml, gboolean ignores_case, Turn *turn, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!fields_read(yaml, turn_fields, turn, error))
		return FALSE;
	if ((turn->expect && turn->match) || !(turn->expect || turn->match || turn->send))
		return yaml_fail(yaml, error, "a turn has 'expect' or 'match', or 'send', or one of each");
	if (turn->refused && !turn->send)
		return yaml_fail(yaml, error, "'refused' goes with the 'send' that the program must refuse");
	if (turn->send && strlen(turn->send) > KEYBOARD_MAX_LINE)
		return yaml_fail(yaml, error, "a terminal takes lines of %d bytes at most",
		                 KEYBOARD_MAX_LINE);
	if (!turn->match)
		return TRUE;
	turn->pattern = compile(turn->match, ignores_case, &cause);
	if (!turn->pattern)
		return yaml_fail(yaml, error, "%s", cause->message);
	suite_own(suite, turn->pattern, (GDestroyNotify)g_regex_unref);
	return TRUE;
}

/* All that the turns type, which is the input that a checker gets. */
static GBytes *typed_lines(const GPtrArray *turns)
{
	GString *lines = g_string_new(NULL);

	EACH (Turn, turn, turns)
		if (turn->send)
			g_string_append_printf(lines, "%s%s", turn->send,
			                       g_str_has_suffix(turn->send, "\n") ? "" : "\n");
	return g_string_free_to_bytes(lines);
}

static gboolean load(Suite *suite, Test *test, GError **error)
{
	Dialogue *dialogue = test->spec;
	const Yaml *unanswered = NULL;

	if (test->input || test->errors)
		return yaml_fail(test->yaml, error,
		                 "a dialogue takes no 'stdin' or 'stderr'; its turns type the input, "
		                 "and 'stdout' is all that the terminal gets");
	if (dialogue->written->items->len == 0)
		return yaml_fail(dialogue->written, error, "a dialogue needs a turn or more");
	/* The assignment's own `compare` is about whole texts. */
	dialogue->ignores_case = yaml_get(test->yaml, "compare") && test->compare.ignore_case;
	dialogue->turns =
		suite_own(suite, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
	EACH (Yaml, yaml, dialogue->written->items) {
		Turn *turn = g_new0(Turn, 1);

		g_ptr_array_add(dialogue->turns, turn);
		if (!load_turn(suite, yaml, dialogue->ignores_case, turn, error))
			return FALSE;
		if (turn->send)
			unanswered = turn->refused ? yaml : NULL;
	}
	if (unanswered)
		return yaml_fail(unanswered, error, "after a refused line, send one that the program takes");
	test->input = suite_own(suite, typed_lines(dialogue->turns), (GDestroyNotify)g_bytes_unref);
	return TRUE;
}

static gboolean has_come(Talk *talk, const Turn *turn, Cursor *cursor)
{
	if (talk->error)
		return FALSE;
	if (turn->pattern)
		return screen_find_pattern(talk->screen, turn->pattern, cursor, &talk->error);
	if (turn->expect)
		return screen_find_text(talk->screen, span_trim_end(span_of_text(turn->expect)), cursor);
	return TRUE;
}

/* Moves past the turns whose text has come, up to one that types, which it returns. */
static const Turn *advance(Talk *talk, Place *place)
{
	while (place->turn < talk->turns->len) {
		const Turn *turn = talk->turns->pdata[place->turn];

		if (!has_come(talk, turn, &place->cursor))
			break;
		place->turn++;
		if (turn->send)
			return turn;
	}
	return NULL;
}

static void type_line(Talk *talk, Container *container)
{
	Span line = span_next_line(&talk->untyped);

	keyboard_type_line(container, line);
	screen_add_typed(talk->screen, line);
	g_ptr_array_add(talk->typists, talk->turns->pdata[talk->place.turn - 1]);
}

static Span last_reply(const Talk *talk)
{
	return screen_reply(talk->screen, talk->screen->enters->len);
}

static gboolean has_answered(const Talk *talk)
{
	return span_size(span_trim_end(last_reply(talk))) > 0;
}

static gboolean has_words(Span text)
{
	for (const char *at = text.start; at < text.end; at++)
		if (g_ascii_isalnum(*at) || (guchar)*at >= 0x80)
			return TRUE;
	return FALSE;
}

/* The next turn that types, if the texts before it have come. */
static const Turn *next_to_type(Talk *talk, Place *place)
{
	const Turn *turn = advance(talk, place);

	if (turn || has_words(last_reply(talk)))
		return turn;

	/* One prompt may ask for several lines, as "Width and height: " does. */
	Place earlier = talk->place;

	earlier.cursor.after_lines = 0;
	turn = advance(talk, &earlier);
	if (turn)
		*place = earlier;
	return turn;
}

/* `place` is the one after that turn. */
static void type_turn(Talk *talk, const Turn *turn, Place place, Container *container)
{
	gboolean follows_line = talk->place.turn > 0 && place.turn == talk->place.turn + 1;

	/* Lines with nothing to wait for between them go together, and an answer to any of them counts. */
	if (!follows_line || turn->expect || turn->match)
		place.cursor.after_lines = talk->screen->enters->len + 1;
	/* Or else a program that took the bad line could pass with what it printed for that. */
	if (talk->refusal)
		place.cursor.offset = talk->screen->output->len;
	talk->place = place;
	talk->refusal = turn->refused ? turn : NULL;
	talk->asked_again = FALSE;
	talk->untyped = span_of_text(turn->send);
	type_line(talk, container);
}

static gboolean has_lines_left(const Talk *talk)
{
	for (guint i = talk->place.turn; i < talk->turns->len; i++) {
		const Turn *turn = talk->turns->pdata[i];

		if (turn->send)
			return TRUE;
	}
	return FALSE;
}

/* The program waits for input. */
static void listen(Container *container, const GString *output, gpointer data)
{
	Talk *talk = data;
	/*
	 * A copy, because what has come counts only once Enter or the program's end shows that it is whole.
	 */
	Place place = talk->place;

	screen_update(talk->screen, output);
	if (span_size(talk->untyped)) {
		type_line(talk, container);
		return;
	}
	talk->asked_again = has_answered(talk);
	talk->waited_after_end = talk->input_ended;
	if (talk->input_ended || (talk->refusal && !talk->asked_again))
		return;

	const Turn *turn = next_to_type(talk, &place);

	if (turn) {
		type_turn(talk, turn, place, container);
	} else if (!has_lines_left(talk)) {
		talk->input_ended = TRUE;
		keyboard_end_input(container);
	}
}

/* Once the program has ended: the first turn that it did not live up to, or NULL. */
static const Turn *finish(Talk *talk, gboolean *unrefused)
{
	*unrefused = talk->refusal && !talk->asked_again;
	if (*unrefused)
		return talk->refusal;
	/* A program need not read the last lines, unless it is to refuse one or has just done so. */
	for (const Turn *turn = advance(talk, &talk->place); turn; turn = advance(talk, &talk->place)) {
		*unrefused = turn->refused || talk->refusal;
		if (*unrefused)
			return talk->refusal ? talk->refusal : turn;
	}
	return talk->place.turn < talk->turns->len ? talk->turns->pdata[talk->place.turn] : NULL;
}

/* The last turn whose line should have been refused, and got a result instead; or NULL. */
static const Turn *find_taken_line(const Talk *talk)
{
	const Turn *next = NULL;
	guint taken = 0;

	for (guint line = talk->typists->len; line > 0; line--) {
		const Turn *turn = talk->typists->pdata[line - 1];

		/* Of a turn's several lines, the last gets the answer. */
		if (turn == next)
			continue;
		next = turn;
		if (!turn->refused)
			taken = line;
		else if (taken && refusal_is_result(talk->screen, line, taken))
			return turn;
	}
	return NULL;
}

/* Whether the program wanted another line, and failed only because the input ended instead. */
static gboolean missed_input(const Talk *talk, const Outcome *outcome)
{
	if (!talk->input_ended)
		return FALSE;
	if (talk->waited_after_end || outcome->end == END_CPU_LIMIT || outcome->end == END_OUTPUT_LIMIT)
		return TRUE;

	g_autofree char *ending = text_ending(outcome->out->str, outcome->out->len, 16 * KIB);

	return strstr(ending, "\nEOFError") || keyboard_java_missed_input(ending);
}

static void fail_unmet(const Talk *talk, const Turn *turn, const char *verb, Result *result)
{
	if (turn->match) {
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your program %s without printing text that matches \"%s\".", verb, turn->match);
		return;
	}

	Span wanted = span_trim_end(span_of_text(turn->expect));
	g_autofree char *longer = screen_find_longer_number(talk->screen, wanted, &talk->place.cursor);

	if (longer)
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your program printed \"%s\" only as part of another number: \"%s\".",
		            turn->expect, longer);
	else
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your program %s without printing \"%s\".", verb,
		            turn->expect);
}

static gboolean judge(Process *process, Talk *talk, Result *result, GError **error)
{
	gboolean unrefused;
	const Turn *unmet = finish(talk, &unrefused);
	const Outcome *outcome = &process->outcome;
	gboolean waited = outcome->end == END_WALL_LIMIT || (unmet && missed_input(talk, outcome));
	gboolean exited =
		outcome->end == END_EXITED && (outcome->code == 0 || outcome->code == process->test->exit);
	const char *verb = waited ? "waited" : "ended";

	process->waits_for_more = waited && !unmet && talk->waited_after_end;
	if (talk->error)
		return yaml_fail(process->test->yaml, error, "%s", talk->error->message);
	if (unmet && unrefused && (waited || exited)) {
		result_fail(result, VERDICT_WRONG_OUTPUT,
		            "Your program should refuse \"%s\" and ask again, but it %s.", unmet->send,
		            waited ? "waited without a word" : "ended");
		return TRUE;
	}
	if (unmet && (waited || exited)) {
		fail_unmet(talk, unmet, verb, result);
		return TRUE;
	}

	const Turn *taken = find_taken_line(talk);

	if (taken) {
		result_fail(
			result, VERDICT_WRONG_OUTPUT,
			"Your program should refuse \"%s\" and ask again, but it printed a result for it.",
			taken->send);
		return TRUE;
	}
	if (!process_judge(process, result, error))
		return FALSE;
	if (unmet && result->verdict == VERDICT_PASSED)
		result_fail(result, VERDICT_WRONG_OUTPUT, "Your program ended before the dialogue did.");
	return TRUE;
}

static gboolean run_test(Run *run, const Test *test, Result *result, GError **error)
{
	const Dialogue *dialogue = test->spec;
	g_autoptr(Screen) screen = screen_new();
	g_autoptr(GPtrArray) typists = g_ptr_array_new();
	Talk talk = {.turns = dialogue->turns, .screen = screen, .typists = typists};
	g_auto(Process) process = {};

	if (!process_begin(&process, run, test, result, error))
		return FALSE;
	if (result->verdict != VERDICT_PASSED)
		return TRUE;
	screen->ignores_case = dialogue->ignores_case;
	screen->labels = labels_of(run);
	process_use_program(&process);
	process.step.input = NULL;
	/* Python writes the prompt of input() to standard error, if that is a terminal. */
	process.step.flags = STEP_TERMINAL | STEP_MERGE_OUTPUT;
	process.step.listener = listen;
	process.step.listener_data = &talk;
	words_add(process.variables, "TERM=dumb", "NO_COLOR=1", NULL);

	gboolean judged = process_run(&process, result, error);

	if (judged) {
		screen_update(screen, process.outcome.out);
		judged = judge(&process, &talk, result, error);
	}
	g_clear_error(&talk.error);
	result_show_ending(result, "Transcript, with input in «»", screen->transcript);
	return judged;
}

static const FieldType field_turns = {.items = turn_fields};
static const Field fields[] = {
	{"dialogue", &field_turns, offsetof(Dialogue, written), "Prompts to wait for, and their answers."},
	{},
};

const TestKind kind_dialogue = {
	.key = "dialogue",
	.fields = fields,
	.spec_size = sizeof(Dialogue),
	.takes = TAKES_PROCESS_KEYS | TAKES_TEXT_KEYS,
	.uses = USES_PROGRAM,
	.load = load,
	.run = run_test,
};
