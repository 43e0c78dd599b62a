/* A test's result, kept while its run has given way to others. */
#pragma once

#include "graders/suite/result.h"

json_t *result_save(const Result *result);
/* `result` borrows from `saved`. */
void result_restore(json_t *saved, Result *result);
