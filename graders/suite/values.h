/* Reads the values that several keys take: limits, points, contents and files. */
#pragma once

#include "graders/suite/suite.h"

extern const FieldType field_limits, field_content, field_expected, field_files, field_points, field_path,
	field_tests;

/* Gives the wall limit its default, from the CPU limit. */
void limits_settle_wall(Limits *limits);
/* Text, or {file: PATH}. The suite owns the result. */
GBytes *value_content(Suite *suite, const Yaml *yaml, GError **error);
/* The same, or {from: solution}. */
Expected *value_expected(Suite *suite, Test *test, const Yaml *yaml, const char *label, GError **error);
gboolean value_is_from_solution(const Yaml *yaml);
/* Paths and patterns in the assignment, or a map from new paths to contents. The suite owns the result. */
Files *value_files(Suite *suite, const Yaml *yaml, GError **error);
/* The file, or what is in the folder, at the path that `yaml` gives. */
Files *value_tree(const Suite *suite, const Yaml *yaml, GError **error);
