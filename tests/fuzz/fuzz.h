/* libFuzzer targets. In place of the launcher and the database, they link with ends that the input drives. */
#pragma once

#include "graders/assignment.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* ends.c */
Sandbox *fuzz_sandbox(void);
/* What the next container's agent says. With NULL, no container starts. */
extern GBytes *fuzz_agent_words;

/* Takes the first line off `input`. */
char *fuzz_take_line(GBytes **input);
/* Whatever reaches a report must be fit to store and to show. */
void fuzz_check_report(const json_t *report);

/* tokens.c: for an input of the requests' fuzzer that is about LTI's tokens. */
void fuzz_tokens(const uint8_t *data, size_t size);
