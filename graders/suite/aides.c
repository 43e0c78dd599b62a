#include "graders/suite/aides.h"

#include "graders/suite/checkpoint.h"
#include "graders/suite/quick.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* For a quicker test, an aide would save less than it costs. */
#define SLOW_TEST_US (50 * G_TIME_SPAN_MILLISECOND)
/* The node has set none aside for an aide. */
#define MOST_MEMORY (512 * MIB)
#define POLL_US 1000

enum { FREE, TAKEN, DONE, LEFT_TO_WORKER };

/* One for each test, in memory that the worker shares with its aides. */
typedef struct {
	int state;
	char result[32 * KIB - sizeof(int)]; /* as JSON */
} Slot;

struct Aides {
	const GPtrArray *due;
	TestRunner runner;
	Slot *slots; /* NULL until the first aide starts */
	pid_t pids[WIRE_MAX_AIDES];
	gint64 last_us; /* that the worker's last test took */
	json_t *taken;  /* results borrow from these */
};

Aides *aides_new(const GPtrArray *due, TestRunner runner)
{
	return g_memdup2(&(Aides){.due = due, .runner = runner, .taken = json_array()}, sizeof(Aides));
}

static void dismiss(Aides *aides)
{
	for (pid_t *pid = aides->pids; pid < aides->pids + WIRE_MAX_AIDES; pid++) {
		if (*pid) {
			kill(*pid, SIGKILL);
			waitpid(*pid, NULL, 0);
		}
		*pid = 0;
	}
}

void aides_free(Aides *aides)
{
	dismiss(aides);
	if (aides->slots)
		munmap(aides->slots, aides->due->len * sizeof(Slot));
	json_decref(aides->taken);
	g_free(aides);
}

/* Whether its result owes nothing to another test, or to the clock. */
static gboolean stands_by_itself(const Test *test)
{
	for (const TestSet *set = test->set; set; set = set->parent)
		if (set->needs)
			return FALSE;
	if (test->kind->recall || test->kind->may_time_itself || test->services || test->memcheck)
		return FALSE;
	return quick_suits(test) && test->limits.memory <= MOST_MEMORY;
}

/* Where the tests end that may run beside the one at `place`. No withheld test runs beside a visible one. */
static guint end_of_company(const Aides *aides, guint place)
{
	const Test *first = aides->due->pdata[place];
	guint end = place;

	while (end < aides->due->len) {
		const Test *test = aides->due->pdata[end];

		if (test->part != first->part || test->visibility != first->visibility ||
		    !stands_by_itself(test))
			break;
		end++;
	}
	return end;
}

static gboolean take(Slot *slot)
{
	return g_atomic_int_compare_and_exchange(&slot->state, FREE, TAKEN);
}

/* The search for causes has budgets, which tests must spend in their order. */
static gboolean has_spent(const Lab *before, const Lab *after)
{
	return memcmp(before->reruns, after->reruns, sizeof before->reruns) != 0 ||
	       before->tried_watcher != after->tried_watcher ||
	       before->asked_compiler != after->asked_compiler;
}

static gboolean fill(Slot *slot, const Aides *aides, Run *run, const Test *test)
{
	g_auto(Result) result = {};
	Lab before = run->lab;

	if (!aides->runner(run, test, &result, NULL))
		return FALSE;
	if (!container_is_sound(run->container) || has_spent(&before, &run->lab))
		return FALSE;

	json_auto_t *saved = result_save(&result);
	gsize size = json_dumpb(saved, slot->result, sizeof slot->result, JSON_COMPACT);

	return size > 0 && size < sizeof slot->result;
}

[[noreturn]] static void be_aide(const Aides *aides, Run *run, guint start, guint end)
{
	for (guint place = end; place-- > start && !container_node_is_crowded(run->container);) {
		Slot *slot = &aides->slots[place];

		if (!take(slot))
			continue;

		gboolean is_filled = fill(slot, aides, run, aides->due->pdata[place]);

		g_atomic_int_set(&slot->state, is_filled ? DONE : LEFT_TO_WORKER);
		if (!is_filled)
			break;
	}
	_exit(0);
}

static gboolean map_slots(Aides *aides)
{
	if (aides->slots)
		return TRUE;

	void *slots = mmap(NULL, aides->due->len * sizeof(Slot), PROT_READ | PROT_WRITE,
	                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	aides->slots = slots == MAP_FAILED ? NULL : slots;
	return aides->slots != NULL;
}

/* Returns 0 if none starts. */
static pid_t start_aide(const Aides *aides, Run *run, guint number, guint start, guint end)
{
	g_auto(Fd) channel = container_split(run->container, number);
	pid_t child = channel < 0 ? -1 : fork();

	if (child != 0)
		return MAX(child, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	container_become_aides(run->container, channel);
	be_aide(aides, run, start, end);
}

/* The first stays the worker's. */
static guint count_free(const Aides *aides, guint start, guint end)
{
	guint count = 0;

	for (guint place = start + 1; place < end && count < WIRE_MAX_AIDES; place++)
		count += g_atomic_int_get(&aides->slots[place].state) == FREE;
	return count;
}

static guint count_aides(Aides *aides)
{
	guint count = 0;

	for (pid_t *pid = aides->pids; pid < aides->pids + WIRE_MAX_AIDES; pid++) {
		if (*pid && waitpid(*pid, NULL, WNOHANG) != 0)
			*pid = 0;
		count += *pid != 0;
	}
	return count;
}

/* After the worker has run the test at `place`. */
static void staff(Aides *aides, Run *run, guint place)
{
	guint end = aides->last_us < SLOW_TEST_US ? place : end_of_company(aides, place);
	guint count = count_aides(aides);
	guint spare = container_count_aides(run->container, count);

	if (end <= place + 1 || spare == 0 || !map_slots(aides))
		return;
	spare = MIN(spare, count_free(aides, place + 1, end));
	for (guint number = 0; number < WIRE_MAX_AIDES && spare > 0; number++) {
		if (aides->pids[number])
			continue;
		container_count_aides(run->container, ++count);
		aides->pids[number] = start_aide(aides, run, number, place + 2, end);
		spare--;
	}
}

/* An aide that is much slower than the worker may be stuck. */
static gboolean await_result(Aides *aides, const Slot *slot, Result *result)
{
	gint64 give_up_at = g_get_monotonic_time() + aides->last_us * 3 / 2;

	while (g_atomic_int_get(&slot->state) == TAKEN && g_get_monotonic_time() < give_up_at)
		g_usleep(POLL_US);
	if (g_atomic_int_get(&slot->state) == TAKEN)
		dismiss(aides);
	if (g_atomic_int_get(&slot->state) != DONE)
		return FALSE;

	json_t *saved = json_loads(slot->result, JSON_ALLOW_NUL, NULL);

	if (!saved)
		return FALSE;
	json_array_append_new(aides->taken, saved);
	result_restore(saved, result);
	return TRUE;
}

gboolean aides_run(Aides *aides, guint place, Run *run, Result *result, GError **error)
{
	Slot *slot = aides->slots ? &aides->slots[place] : NULL;

	if (slot && !take(slot) && await_result(aides, slot, result))
		return TRUE;

	gint64 started_at = g_get_monotonic_time();

	if (!aides->runner(run, aides->due->pdata[place], result, error))
		return FALSE;
	aides->last_us = g_get_monotonic_time() - started_at;
	staff(aides, run, place);
	return TRUE;
}
