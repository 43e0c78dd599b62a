#pragma once

#include "graders/sandbox/sandbox.h"

#include <jansson.h>

/* Runs the host's g++ and Python once, as a suite would, and returns their tally. */
json_t *speedups_probe(Sandbox *sandbox, GError **error);
