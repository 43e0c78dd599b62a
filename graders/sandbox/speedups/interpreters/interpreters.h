/*
 * Python interpreters that have started up once, and wait to be copied for each test. waiting.c is the
 * agent's half, which starts them and hands them steps. sitecustomize.py, resume.c and script.c run inside
 * them.
 */
#pragma once

#include "graders/sandbox/agent/agent.h"

/* In an interpreter: its socket to the agent, and the variable that holds the step's preload. */
#define INTERPRETER_SOCKET (FIRST_CGROUP_FD + CGROUP_FDS)
#define PRELOAD_VARIABLE "GRADESPOOL_PRELOAD"

typedef struct Interpreter Interpreter;

/* An interpreter's first message: what its start took, which each of its steps is charged. */
typedef struct {
	uint64_t cpu_us, memory;
} HeadStart;

/*
 * Asks an interpreter to fork a step's first process. It carries the socket for news, the agent's network
 * namespace and then the streams, and `size` bytes of the step's frame follow. The answer is a pid_t.
 */
typedef struct {
	uint32_t size, lane;
	bool has_stream[STREAMS];
} ForkRequest;

/* NULL if the step starts in the usual way. */
const Interpreter *interpreter_for(const Step *step, HeadStart *head_start);
/* Like fork in the parent. The new process is the agent's own child. */
pid_t interpreter_fork_first(const Interpreter *interpreter, const Step *step, int news);
/* In a copy of the agent, which must start its own. */
void interpreters_disown(void);
