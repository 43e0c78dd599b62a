/*
 * A program of the staff's, such as a checker or a generator. It is built once, when the suite is published.
 */
#pragma once

#include "graders/suite/suite.h"
#include "graders/suite/words.h"

struct Helper {
	Files *files;
	Words *command;
};

extern const Limits helper_limits;

/* `path` is a script, a source file or a folder that `auto` can build. */
const Helper *suite_helper(Suite *suite, const Yaml *path, GError **error);
/* The same, but a folder's scripts `build` and `run` come first, as in a Kattis package. */
const Helper *suite_validator(Suite *suite, const Yaml *path, GError **error);
/* Puts a staff program's files in the container, once for the run. Returns 0 for an error. */
Layer helper_layer(Run *run, const Helper *helper, GError **error);
/* Sets a grader's fault that says how a step of the staff's ended and what it wrote last. Returns FALSE. */
gboolean helper_fail(const Yaml *blamed, const char *name, const Outcome *outcome, GError **error);
