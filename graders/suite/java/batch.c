/*
 * A number is 32 bits with the high byte first, and a text is its size and then its bytes. The runner reads
 * the count of jobs, and for each its limit on output, its count of words, those, and its input. It answers
 * each with the job's number, its exit status, its microseconds, its output, its error output and its report.
 */
#include "graders/suite/java/batch.h"

#include "graders/suite/java/reader.h"

#define MAX_JOB_OUTPUT MIB
#define MAX_ANSWERS (8 * MIB)
#define MAX_REQUEST (8 * MIB)
#define MAX_STATUS 255
#define NUMBER_SIZE 4

static void put_number(GString *request, gsize number)
{
	guint32 ordered = GUINT32_TO_BE(number);

	g_string_append_len(request, (const char *)&ordered, sizeof ordered);
}

static void put_text(GString *request, Span text)
{
	put_number(request, span_size(text));
	g_string_append_len(request, text.start, (gssize)span_size(text));
}

static GBytes *write_request(const JvmJob *jobs, guint count)
{
	GString *request = g_string_new(NULL);

	put_number(request, count);
	/* The runner stops where its input ends. */
	for (guint i = 0; i < count && request->len < MAX_REQUEST; i++) {
		const Test *test = jobs[i].test;

		put_number(request, MIN(test->limits.output, MAX_JOB_OUTPUT));
		put_number(request, jobs[i].words->len);
		EACH (char, word, jobs[i].words)
			put_text(request, span_of_text(word));
		put_text(request, test->input ? span_of_bytes(test->input) : span_of_text(""));
	}
	return g_string_free_to_bytes(request);
}

/* Fails where the answers are cut short, or where the JVM has put in words of its own. */
static gboolean take_answer(Reader *answers, guint expected_number, const Outcome *whole, JvmJob *job)
{
	guint32 number = reader_take_number(answers, NUMBER_SIZE);
	guint32 status = reader_take_number(answers, NUMBER_SIZE);
	guint32 elapsed_us = reader_take_number(answers, NUMBER_SIZE);
	Span out = reader_take_counted(answers, NUMBER_SIZE);
	Span err = reader_take_counted(answers, NUMBER_SIZE);
	Span report = reader_take_counted(answers, NUMBER_SIZE);

	if (answers->has_failed || number != expected_number)
		return FALSE;
	if (status > MAX_STATUS)
		return TRUE;

	g_autoptr(GBytes) content = g_bytes_new(report.start, span_size(report));

	job->outcome = (Outcome){.end = END_EXITED,
	                         .code = (int)status,
	                         .cpu_us = elapsed_us,
	                         .peak_memory = whole->peak_memory,
	                         .out = g_string_new_len(out.start, (gssize)span_size(out)),
	                         .err = g_string_new_len(err.start, (gssize)span_size(err)),
	                         .result = g_string_new(NULL),
	                         .services_log = g_string_new(NULL),
	                         .files = files_new()};
	if (job->report_path)
		files_add(job->outcome.files, job->report_path, MODE_FILE, content);
	return TRUE;
}

/* Each job is charged a share of the JVM's CPU time, by how long it lasted. */
static void share_time(JvmJob *jobs, guint count, guint64 cpu_us)
{
	guint64 elapsed_us = 1;

	for (guint i = 0; i < count; i++)
		elapsed_us += jobs[i].outcome.cpu_us;
	for (guint i = 0; i < count; i++)
		jobs[i].outcome.cpu_us = jobs[i].outcome.cpu_us * cpu_us / elapsed_us;
}

gboolean batch_run(Container *container, Step step, JvmJob *jobs, guint count, guint *answered,
                   guint64 *cpu_us, GError **error)
{
	g_autoptr(GBytes) request = write_request(jobs, count);
	g_auto(Outcome) whole = {};

	step.input = request;
	step.limits.output = MAX_ANSWERS;
	if (!container_run(container, &step, &whole, error))
		return FALSE;
	*answered = 0;
	*cpu_us = whole.cpu_us;
	/* What the JVM itself has to say, as of JAVA_TOOL_OPTIONS, would be part of each test's output. */
	if (whole.err->len)
		return TRUE;
	/* On a busy node, a step may be stopped well past its limit. */
	if (whole.cpu_us / 1000 > step.limits.cpu_ms * 5 / 4)
		return TRUE;

	Reader answers = {span_of_string(whole.out)};

	while (*answered < count && take_answer(&answers, *answered, &whole, &jobs[*answered]))
		*answered += 1;
	share_time(jobs, *answered, whole.cpu_us);
	return TRUE;
}
