#include "graders/suite/result.h"

#include <string.h>

#define MAX_SHOWN (2 * KIB)

void result_clear(Result *result)
{
	g_free(result->message);
	g_free(result->flag);
	json_decref(result->details);
	*result = (Result){};
}

void result_fail(Result *result, Verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	g_free(result->message);
	result->message = text_excerpt(message, strlen(message), MAX_SHOWN);
	result->verdict = verdict;
}

void result_flag(Result *result, const char *kind, const char *text)
{
	g_free(result->flag);
	result->flag_kind = kind;
	result->flag = g_strdup(text);
}

static json_t *add_detail(Result *result, const char *label, const char *text)
{
	json_t *detail = json_object();

	if (!result->details)
		result->details = json_array();
	json_set_text(detail, "label", label, -1);
	json_set_text(detail, "text", text, -1);
	json_array_append_new(result->details, detail);
	return detail;
}

void result_show(Result *result, const char *label, const char *text, gsize size)
{
	g_autofree char *excerpt = text_excerpt(text, size, MAX_SHOWN);

	if (size)
		add_detail(result, label, excerpt);
}

void result_show_ending(Result *result, const char *label, const GString *text)
{
	g_autofree char *ending = text_ending(text->str, text->len, MAX_SHOWN);

	if (text->len)
		add_detail(result, label, ending);
}

void result_show_diff(Result *result, const char *label, const char *diff)
{
	json_set_text(add_detail(result, label, diff), "format", "diff", -1);
}

void result_fail_by_end(Result *result, const char *subject, const Outcome *outcome, const Limits *limits)
{
	static const Verdict verdicts[END_STARVED + 1] = {
		[END_CPU_LIMIT] = VERDICT_TIME_LIMIT,
		[END_WALL_LIMIT] = VERDICT_TIME_LIMIT,
		[END_MEMORY_LIMIT] = VERDICT_MEMORY_LIMIT,
		[END_OUTPUT_LIMIT] = VERDICT_OUTPUT_LIMIT,
	};
	Verdict verdict = outcome->end <= END_STARVED ? verdicts[outcome->end] : VERDICT_PASSED;
	g_autofree char *end = outcome_describe(outcome, limits);

	result_fail(result, verdict == VERDICT_PASSED ? VERDICT_RUNTIME_ERROR : verdict, "%s %s.", subject,
	            end);
}
