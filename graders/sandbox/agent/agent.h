/* The agent's parts. main.c draws its processes. It links libc alone, and a fault ends it. */
#pragma once

#include "graders/sandbox/wire.h"

#include <sys/types.h>
#include <time.h>

#define CHANNEL_IN 0
#define CHANNEL_OUT 1
#ifndef STORE
#define STORE AGENT_HOME "/store"
#endif
#define MAX_INODES 65536
/* The staff's program, which starts the student's. */
#define STEP_ANY_GRADER (STEP_SUPERVISOR | STEP_ROOT)

/* A step's descriptors. The first four are the program's own. */
enum { STREAM_IN, STREAM_OUT, STREAM_ERR, STREAM_RESULT, STREAM_SERVICES, STREAMS };

typedef struct {
	WireStep wire;
	char *payload; /* that it was read from */
	uint32_t size;
	const char *folder, *aside_folder, *preload;
	char **arguments, **variables, **collect;
	char **service_commands; /* two for each */
	int streams[STREAMS];    /* or -1 */
} Step;

/* parse.c */
void step_parse(Step *step, char *payload, uint32_t size);
void step_clear(Step *step);

/* base.c */

/* Reports a fault of the sandbox, with errno's text, and exits. */
[[noreturn, gnu::format(printf, 1, 2)]] void die(const char *format, ...);
/* Dies if the call returns less than 0. */
#define MUST(call) ((call) < 0 ? die("%s", #call) : (void)0)

/* What a step's first process and the program, until it starts, tell the agent. */
typedef struct {
	enum { NEWS_FOLDER, NEWS_ENDED, NEWS_FAILED } kind;
	WireOutcome outcome;
	char message[200];
} News;

/* Where `die` reports to, in the processes of a step. */
extern int news_socket;

uint64_t now_us(void);
/* Reads the start of a small file. If that fails, the text is empty. */
bool read_text(int folder, const char *name, char *text, size_t room);
/* 0 if the text has no such label. */
uint64_t number_after(const char *text, const char *label);

/* process.c */

typedef struct {
	pid_t pid, parent;
	char name[16];
	char state; /* R if it runs or waits for a processor */
	dev_t terminal;
	unsigned flags;      /* the kernel's PF_ bits */
	uint64_t cpu_ticks;  /* with those of the children that it has waited for */
	uint64_t started_at; /* tells it from a later process with the same pid */
} Process;

/* Also takes a thread's id. Returns false if it is gone. */
bool process_read(pid_t pid, Process *process);

/* store.c */

void store_put(const WireFile *file, char *path);
/* Returns a sealed file with the content that follows on the channel. */
int store_input(const WireFile *file);
void store_drop(uint32_t layer);
/* Keeps other agents from dropping a layer, until the descriptor is closed. */
int store_lock(void);
/* Makes the layer if it is new. The path lasts until the next call. */
const char *store_layer(uint32_t layer);
/* Sends the regular files at or below `path`. Returns false once they exceed `*budget` bytes. */
bool store_collect(int folder, const char *path, bool names_only, uint64_t *budget);

/* step.c. Takes `input`, which may be -1. */
void step_run(char *payload, uint32_t size, int input);

/* echo.c: sends a step's standard output, less a line editor's echo. */

/* Call it before the bytes are typed. */
void echo_await(int master, const char *typed, size_t size);
/* Holds back what may yet turn out to be the echo. */
void echo_relay(const char *output, size_t size);
/* Sends what was held back. */
void echo_give_up(void);

/* terminal.c */

typedef enum {
	TERMINAL_IN_USE,          /* input or output is yet to be read */
	TERMINAL_QUIET,           /* nothing can be seen to read it */
	TERMINAL_READ_WHILE_BUSY, /* one thread waits for input, and another runs */
	TERMINAL_PAUSED,          /* an event loop would take input, but has a timer to run first */
	TERMINAL_WAITING,
} TerminalState;

/* Only a timer of less than `longest_pause_ms` makes a pause. */
TerminalState terminal_state(int master, uint64_t longest_pause_ms);

/*
 * stragglers.c, for a step's first process once the program has ended. Whether what is in the file at `path`
 * comes from a program that was built since `start` and still runs.
 */
bool stragglers_rewrite(const char *path, const struct timespec *start);

/* judge.c, for a step with STEP_JUDGED. */

/* In the agent, before the step and once its end is decided. The second does nothing in other cases. */
void judge_begin(void);
void judge_report(void);
/* In the step's first process: before it starts the judge's keeper, after that, and when the program ends. */
void judge_open_pipes(void);
void judge_leave_pipes(void);
void judge_note_program_end(void);
/* In the program. Sets its standard input and output. */
void judge_connect_program(int streams[]);
/* In the keeper. It exits once the verdict is known. */
[[noreturn]] void judge_keep(const Step *step, const char *command);

/* enter.c */

/*
 * Takes what a fork returned. The child becomes the step's first process, which starts and outlives the
 * others. The program calls `resume`, unless that is NULL, in place of exec.
 */
pid_t step_enter_if_child(pid_t child, const Step *step, int news, void (*resume)(void));
/* Signals, limits and address layout that do not depend on how graderd was started. */
void process_standardize(bool is_students);

/*
 * How steps are kept apart. A container's agent is linked with confined/, which uses namespaces, cgroups and
 * overlays. The agent of an exported assignment is linked with plain/, which has only users and copies.
 */

typedef enum { ROLE_PROGRAM, ROLE_SERVICE } Role;

/* Counters that only grow, as far as one step can tell. */
typedef struct {
	uint64_t cpu_us, services_cpu_us;
	uint64_t oom_kills, limit_hits;
} Usage;

/* In the agent. */
void isolation_open(void);
/* Between two runs. Only the interpreters that wait are left. */
void isolation_reset(void);
/* May return twice, the second time in a new agent that has `channel` for its own. */
void isolation_split(uint32_t number, int channel);
/* Returns the CPU time that was spent for the step beforehand. */
uint64_t isolation_begin(const Step *step);
pid_t isolation_start_first(const Step *step, int news);
/* `peak_memory` is what the program was reported to have used when it ended, or 0. */
Usage isolation_usage(const Step *step, uint64_t peak_memory);
/* Whether a thread of the step runs, or waits for a processor. */
bool isolation_wants_to_run(const Step *step);
/* Holds the step to limits that the kernel does not see to. Returns whether it had to. */
bool isolation_tend(const Step *step, pid_t first);
void isolation_kill(pid_t first);
/* Never blocks, and never reaches what the step could not read itself. */
int isolation_open_file(int folder, const char *path);
void isolation_end(const Step *step, WireOutcome *outcome);

/* In the step's first process. */
void isolation_enter(const Step *step);
pid_t isolation_fork(const Step *step, Role role);
/* Whatever still runs ends with this or soon after. */
void isolation_leave(void);

/* In its children, while they are still root. */
void isolation_confine(const Step *step, Role role);
