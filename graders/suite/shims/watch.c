/*
 * Loaded into a program that has failed a test, when that test runs again to find the cause. It writes one
 * word to descriptor 3 and ends the program, as soon as it is sure. It compiles as C and as C++.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __cplusplus
#include <iostream>
#endif

#define RESULT_FD 3
#define PAGE 4096
#define SLACK (64 * 1024)
/* A stack pointer further down than any array could take it has been overwritten. */
#define LARGEST_FRAME (1ULL << 36)
/* A right program meets the end of its input once, or a few times. */
#define MANY_READS 200
#define MANY_TICKS 6

static uintptr_t stack_top, stack_size;
static int reads_at_end, ticks_at_end;

static void report(const char *word)
{
	_exit(write(RESULT_FD, word, strlen(word)) < 0);
}

static uintptr_t stack_pointer(const ucontext_t *context)
{
#if defined(__x86_64__)
	return context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
	return context->uc_mcontext.sp;
#else
	return stack_top;
#endif
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	uintptr_t address = (uintptr_t)info->si_addr;
	uintptr_t pointer = stack_pointer((const ucontext_t *)context);
	uintptr_t depth = stack_top - pointer;
	int on_main_thread = syscall(SYS_gettid) == getpid();

	/* With any other code, the kernel gives no address. */
	if (info->si_code != SEGV_MAPERR && info->si_code != SEGV_ACCERR)
		report("other");
	if (on_main_thread && depth > stack_size - SLACK && depth < LARGEST_FRAME &&
	    address > pointer - SLACK && address < stack_top)
		report("stack");
	report(address < PAGE ? "null" : "other");
}

/* Once stdio or cin has met the end it asks the kernel no more, so its mark is wiped to see if it returns. */
static void on_tick(int number)
{
	int at_end = feof_unlocked(stdin);

	if (at_end)
		clearerr_unlocked(stdin);
#ifdef __cplusplus
	at_end |= std::cin.eof();
	/* A read that the last tick interrupted may have marked cin as failed again, without the end. */
	if (std::cin.eof() || (ticks_at_end > 0 && std::cin.fail()))
		std::cin.clear();
#endif
	if (at_end && ++ticks_at_end == MANY_TICKS)
		report("input");
}

static void note_read(int at_end)
{
	if (at_end && ++reads_at_end == MANY_READS)
		report("input");
}

/* These replace the C library's. A loop that stores each character crashes long before a tick. */

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t count = syscall(SYS_read, fd, buffer, size);

	note_read(fd == STDIN_FILENO && size > 0 && count == 0);
	return count;
}

int fgetc(FILE *stream)
{
	int c = getc_unlocked(stream);

	note_read(stream == stdin && c == EOF);
	return c;
}

int getc(FILE *stream)
{
	return fgetc(stream);
}

int getchar(void)
{
	return fgetc(stdin);
}

static void watch_faults(void)
{
	static char spare[SLACK];
	static struct sigaction action;
	stack_t spare_stack = {spare, 0, sizeof spare};
	struct rlimit limit;

	getrlimit(RLIMIT_STACK, &limit);
	stack_top = (uintptr_t)&limit;
	stack_size = limit.rlim_cur;
	sigaltstack(&spare_stack, NULL);
	action.sa_sigaction = on_fault;
	action.sa_flags = SA_SIGINFO | SA_ONSTACK;
	sigaction(SIGSEGV, &action, NULL);
}

/* A timer of this kind does not outlast an exec, as the handler does not. */
static void watch_input(void)
{
	static struct sigevent event;
	const struct itimerspec often = {{0, 4000000}, {0, 4000000}};
	timer_t timer;

	event.sigev_notify = SIGEV_SIGNAL;
	event.sigev_signo = SIGPROF;
	signal(SIGPROF, on_tick);
	if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0)
		timer_settime(timer, 0, &often, NULL);
}

__attribute__((constructor)) static void watch(void)
{
	watch_faults();
	watch_input();
}
