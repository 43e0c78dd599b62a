/* Gathers what an assignment and its tests say about the files that they want. */
#pragma once

#include "graders/suite/suite.h"

/* The part for an entry's `require`, which may be NULL. */
Part *suite_part(Suite *suite, const Yaml *require);
/* While tests load, these tell the part what they need of a submission. */
void part_use(Part *part, guint uses);
void part_name(Part *part, const Yaml *patterns);
void part_call(Part *part, const char *code);
void part_add_tests(Part *part, Files *tests);
/* For a shell command of the staff's, which may do anything with the files. */
void part_run_command(Part *part, const char *command);
/* Whether the part's build has anything to do. */
gboolean part_is_built(const Suite *suite, const Part *part);
Project *part_open_project(const Suite *suite, const Part *part, Files *submission, GError **error);
