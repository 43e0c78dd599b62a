/*
 * A quick way for Java (see quick.h): one JVM runs many of a submission's tests, and each test then takes its
 * outcome instead of starting a JVM. The runner, shims/GradespoolShared.java, loads only classes that keep to
 * shims/jvm_rules.txt, so that no test can leave anything for another.
 */
#pragma once

#include "graders/suite/process.h"

/* As `process_run`, for a test of a program, a JUnit case or a call. If the outcome comes from a shared JVM,
 * it sets the result's `was_quick`, and all of the case's decoys have failed in that same way. */
gboolean shared_jvm_run(Process *process, Result *result, GError **error);
