#include "graders/suite/checkpoint.h"

json_t *result_save(const Result *result)
{
	/* As text, since the database would round a number. */
	char credit[G_ASCII_DTOSTR_BUF_SIZE];
	json_t *saved =
		json_pack("{s:i, s:s, s:O*, s:b, s:I, s:I, s:s*}", "verdict", result->verdict, "credit",
	                  g_ascii_dtostr(credit, sizeof credit, result->credit), "details", result->details,
	                  "measured", result->measured, "cpu_us", (json_int_t)result->cpu_us, "peak_memory",
	                  (json_int_t)result->peak_memory, "flag_kind", result->flag_kind);

	json_object_set_new(saved, "was_quick", json_boolean(result->was_quick));
	json_set_text(saved, "message", result->message, -1);
	json_set_text(saved, "flag", result->flag, -1);
	return saved;
}

void result_restore(json_t *saved, Result *result)
{
	*result = (Result){
		.verdict = (Verdict)json_get_number(saved, "verdict"),
		.credit = g_ascii_strtod(json_get_text(saved, "credit"), NULL),
		.message = g_strdup(json_get_text(saved, "message")),
		.details = json_incref(json_object_get(saved, "details")),
		.measured = json_is_true(json_object_get(saved, "measured")),
		.was_quick = json_is_true(json_object_get(saved, "was_quick")),
		.cpu_us = (guint64)json_get_number(saved, "cpu_us"),
		.peak_memory = (guint64)json_get_number(saved, "peak_memory"),
		.flag_kind = json_get_text(saved, "flag_kind"),
		.flag = g_strdup(json_get_text(saved, "flag")),
	};
}
