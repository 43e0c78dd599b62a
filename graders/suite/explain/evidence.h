/* What a cause's condition may look at, and the conditions that are more than a pattern. */
#pragma once

#include "graders/suite/explain/explain.h"

/* What a second run of a failed test showed. */
typedef enum {
	FOUND_NOT_YET,
	FOUND_NOTHING,
	FOUND_STACK_OVERFLOW,
	FOUND_NULL_POINTER,
	FOUND_ENDLESS_READING,
	FOUND_INPUT_RAN_OUT,
	FOUND_RIVAL_READERS,
	FOUND_CLOSED_INPUT,
} Finding;

/* It holds nothing of any other test, so no cause can tell of a withheld one. */
typedef struct {
	Files *submission; /* only of a refusal, which has nothing else but `said` */
	Run *run;
	const Test *test; /* NULL for a build, as the next two are */
	const Result *result;
	const Process *process; /* NULL too if the test ran nothing */
	const char *said;       /* the errors of the compiler, the runtime or the framework, in valid UTF-8 */
	Finding finding;
} Evidence;

/* Returns NULL unless it holds, and else the text that stands for \1 in the sentence. */
typedef char *Condition(Evidence *evidence);

/* `text` is valid UTF-8. The first group of the first match, which is empty if there is none. */
char *evidence_match(const char *pattern, const char *text);
gboolean evidence_says(const Evidence *evidence, const char *pattern);
/* For a condition with nothing to fill in. */
char *holds_if(gboolean truth);

/* files.c: what the submission holds. */
Condition has_only_compiled_files, has_only_documents, has_hidden_ending, has_odd_character_in_code,
	has_package_line, lacks_package_line, runs_when_imported, opens_own_computers_path,
	has_garbled_string, reads_r_console, ends_in_false_condition;
/* Whether the code wraps System.in in several places, or in one that may be reached again. */
gboolean may_make_several_readers(Run *run);

/* texts.c: what the program printed. */
Condition output_is_not_utf8, expected_is_not_utf8, source_is_not_utf8, output_has_odd_character,
	expected_has_odd_character, output_has_escape_codes, output_has_windows_command, output_has_prompts,
	prints_instead_of_returning;
/* "U+200B (a zero-width space)" for a character that is invisible or looks like another, or else NULL. */
char *describe_odd_character(gunichar c);
/* Whether a text ends as a prompt or a label does. */
gboolean looks_like_prompt(Span text);

/* reruns.c: what another run shows. */
Condition overflows_stack, uses_null_pointer, reads_without_end, reads_for_absent_newline, reads_too_much,
	has_rival_readers, reads_closed_input, uses_unset_variable, scans_without_address;
