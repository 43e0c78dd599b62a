/*
 * The module that sitecustomize.py loads. Its start does not return in the interpreter that the agent
 * started, which forks steps as the agent would. It returns in each step's program, with StopIteration.
 */
#include "graders/sandbox/agent/confined/confined.h"
#include "graders/sandbox/speedups/interpreters/interpreters.h"
#include "graders/sandbox/speedups/interpreters/python.h"

#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FIRST_STACK_SIZE (1024UL * 1024)

/* What an exec would have set up anew, or left to Python. */
static struct {
	struct sigaction handlers[NSIG];
	pid_t *thread_id; /* the C library's copy */
	void *robust_list;
	size_t robust_list_size;
} kept;

static char payload[WIRE_MAX_FRAME + 1];
static Step step;
static pid_t first;
static jmp_buf in_python;

static void resume(void)
{
	longjmp(in_python, 1);
}

static int be_first(void *news)
{
	wire_write(INTERPRETER_SOCKET, &first, sizeof first);
	return step_enter_if_child(0, &step, *(int *)news, resume);
}

/*
 * Returns when the step has ended. Its first process borrows this one's memory, so that only the program
 * needs a copy. It has a stack of its own, so that no later program finds a trace of the step.
 */
static void run_step(int news)
{
	const int flags = STEP_NAMESPACES | CLONE_PARENT | CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID;
	char *stack =
		mmap(NULL, FIRST_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (stack == MAP_FAILED || clone(be_first, stack + FIRST_STACK_SIZE, flags, &news, &first) < 0)
		_exit(1);
	munmap(stack, FIRST_STACK_SIZE);
}

static void serve_one(const ForkRequest *request, int *fds)
{
	int used = 2;

	step_parse(&step, payload, request->size);
	for (int stream = 0; stream < STREAMS; stream++)
		step.streams[stream] = request->has_stream[stream] ? fds[used++] : -1;
	if (!(step.wire.flags & STEP_NETWORK) && setns(fds[1], CLONE_NEWNET) < 0)
		_exit(1);
	lanes_choose(request->lane);
	run_step(fds[0]);
	while (used)
		close(fds[--used]);
	step_clear(&step);
	explicit_bzero(payload, request->size);
}

static uint64_t own_status(const char *label)
{
	char status[4096];

	read_text(AT_FDCWD, "/proc/self/status", status, sizeof status);
	return number_after(status, label);
}

[[noreturn]] static void serve(void)
{
	HeadStart head_start = {.cpu_us = clock(), .memory = own_status("RssAnon:") * 1024};
	ForkRequest request;
	int fds[WIRE_MAX_FDS];

	wire_write(INTERPRETER_SOCKET, &head_start, sizeof head_start);
	while (wire_receive_packet(INTERPRETER_SOCKET, &request, sizeof request, fds) &&
	       wire_read(INTERPRETER_SOCKET, payload, request.size))
		serve_one(&request, fds);
	_exit(0);
}

/* What the script defines is to be collected at its end, as ever. */
static void thaw(PyObject *object)
{
	PyObject_GC_UnTrack(object);
	PyObject_GC_Track(object);
}

static void prepare(void)
{
	/* Whatever fails here, the agent starts the step in the usual way. Only its own child will do. */
	if (getppid() != 1)
		_exit(1);
	/* A copy would lack the others. */
	if (own_status("Threads:") != 1)
		_exit(1);
	/* A raw clone leaves the C library with its parent's thread id, which finish_start corrects. */
	if (prctl(PR_GET_TID_ADDRESS, &kept.thread_id) < 0 || *kept.thread_id != getpid())
		_exit(1);
	if (syscall(SYS_get_robust_list, 0, &kept.robust_list, &kept.robust_list_size) < 0)
		_exit(1);
	for (int number = 1; number < SIGRTMIN; number++)
		sigaction(number, NULL, &kept.handlers[number]);
	thaw(PyImport_AddModule("__main__"));
	thaw(PyModule_GetDict(PyImport_AddModule("__main__")));
	script_take_over();
	MUST(prctl(PR_SET_DUMPABLE, 0));
	umask(0);
	isolation_adopt();
}

static void add_arguments(const char *name)
{
	PyObject *list = PySys_GetObject(name);

	for (char **argument = step.arguments + step.wire.shared_arguments; list && *argument; argument++) {
		PyObject *text = PyUnicode_DecodeFSDefault(*argument);

		PyList_Append(list, text);
		Py_DecRef(text);
	}
}

static void finish_start(void)
{
	MUST(close_range(step.wire.flags & STEP_RESULT ? RESULT_FD + 1 : RESULT_FD, ~0U, 0));
	prctl(PR_SET_DUMPABLE, 1);
	*kept.thread_id = (pid_t)syscall(SYS_set_tid_address, kept.thread_id);
	syscall(SYS_set_robust_list, kept.robust_list, kept.robust_list_size);
	for (int number = 1; number < SIGRTMIN; number++)
		if (kept.handlers[number].sa_handler != SIG_DFL)
			sigaction(number, &kept.handlers[number], NULL);
	/* Among other things, this seeds `random` anew. */
	PyOS_BeforeFork();
	PyOS_AfterFork_Child();
	add_arguments("argv");
	add_arguments("orig_argv");
}

[[gnu::visibility("default")]] PyObject *PyInit_resume(void)
{
	prepare();
	if (setjmp(in_python) == 0)
		serve();
	finish_start();
	PyErr_SetNone(PyExc_StopIteration);
	return NULL;
}
