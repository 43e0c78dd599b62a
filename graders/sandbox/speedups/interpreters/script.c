/*
 * Runs a copy's script with the call that Python would make, in order to know how it ended. Half of a short
 * script's time would go into taking Python apart, which is left out if no output or file can depend on it.
 */
#include "graders/sandbox/speedups/interpreters/python.h"
#include "graders/sandbox/wire.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECK_NAME "is_settled"

static PyObject *is_settled, *get_trace, *get_profile;

static PyObject *keep(const char *name)
{
	PyObject *value = PySys_GetObject(name);

	Py_IncRef(value);
	return value;
}

static bool gives_truth(PyObject *function)
{
	PyObject *answer = PyObject_CallObject(function, NULL);
	bool is_true = answer && PyObject_IsTrue(answer) == 1;

	PyErr_Clear();
	Py_DecRef(answer);
	return is_true;
}

[[noreturn]] static void end_in_success(void)
{
	/* A tracer would see the check run. */
	if (!gives_truth(get_trace) && !gives_truth(get_profile) && gives_truth(is_settled))
		_exit(0);
	Py_Exit(0);
}

[[noreturn]] static void end_in_exception(void)
{
	/* Python would now die of the signal, in a way that differs between its versions. */
	if (PyErr_GivenExceptionMatches(PySys_GetObject("last_type"), PyExc_KeyboardInterrupt))
		_exit(EXIT_COPY_UNSUITED);
	Py_Exit(1);
}

/* The event comes when Python has started, and no frame is on its stack. */
static int run_when_due(const char *event, PyObject *arguments, void *unused)
{
	static bool has_begun;
	struct stat status;

	if (has_begun || strcmp(event, "cpython.run_file") != 0)
		return 0;
	has_begun = true;

	const char *path = PyBytes_AsString(PyUnicode_EncodeFSDefault(PyTuple_GetItem(arguments, 0)));
	bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
	FILE *script = is_file ? fopen(path, "rbe") : NULL;

	/* Python itself says what is wrong. */
	if (!script)
		return 0;
	/* It does not return after a SystemExit. */
	if (PyRun_SimpleFileExFlags(script, path, true, NULL) == 0)
		end_in_success();
	end_in_exception();
}

void script_take_over(void)
{
	is_settled = keep(CHECK_NAME);
	if (!is_settled)
		return;
	PySys_SetObject(CHECK_NAME, NULL);
	get_trace = keep("gettrace");
	get_profile = keep("getprofile");
	PySys_AddAuditHook(run_when_due, NULL);
}
