/* The far ends of a sandbox, within this process, where the fuzzer sees their code. */
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <sys/socket.h>

GBytes *fuzz_agent_words;
static SandboxReader reader;

GPtrArray *sandboxes_open(guint count, const SandboxOptions *options, GError **error)
{
	reader = options->reader;
	return NULL;
}

Sandbox *fuzz_sandbox(void)
{
	if (!reader) {
		program_begin("fuzz");
		intake_open_sandboxes(1, (SandboxOptions){}, NULL);
	}
	/* Nothing looks into it. */
	return (Sandbox *)&reader;
}

int sandbox_start_reader(Sandbox *sandbox, int input, GError **error)
{
	int output = memfd_create("unpacked", MFD_CLOEXEC);

	reader(input, output);
	lseek(output, 0, SEEK_SET);
	return output;
}

int sandbox_connect(Sandbox *sandbox, const ContainerSpec *spec, GError **error)
{
	static int ends[2] = {-1, -1};
	gsize size;

	close(ends[1]);
	if (!fuzz_agent_words || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0) {
		fail(error, FAULT_SERVICE, "no container");
		return ends[1] = -1;
	}

	const char *words = bytes_text(fuzz_agent_words, &size);

	wire_write(ends[1], words, size);
	shutdown(ends[1], SHUT_WR);
	return ends[0];
}

void sandbox_warm(Sandbox *sandbox, const ContainerSpec *spec)
{
}

void sandbox_keep(Sandbox *sandbox, int channel)
{
	close(channel);
}

int sandbox_take_precedence(Sandbox *sandbox, GError **error)
{
	return dup(STDIN_FILENO);
}

const char *sandbox_host_image(Sandbox *sandbox)
{
	return "host@sha256:0";
}

void sandbox_set_busy(Sandbox *sandbox, guint count)
{
}

int sandbox_spare_cores(const Sandbox *sandbox)
{
	return 0;
}

gboolean sandbox_has_speedups(Sandbox *sandbox)
{
	return TRUE;
}

gboolean sandbox_cache_has(const Sandbox *sandbox, const char *name)
{
	return FALSE;
}

gboolean sandbox_cache_put(Sandbox *sandbox, const char *name, GBytes *content, GError **error)
{
	return FALSE;
}

gboolean sandbox_has_image(const Sandbox *sandbox, const char *digest)
{
	return FALSE;
}

gboolean sandbox_make_image(Sandbox *sandbox, const ImageRecipe *recipe, const ImageFiles *files,
                            GError **error)
{
	return fail(error, FAULT_SERVICE, "no images");
}

gboolean sandbox_install_image(Sandbox *sandbox, const char *digest, int archive, GError **error)
{
	return fail(error, FAULT_SERVICE, "no images");
}

gboolean image_name_is_valid(const char *name)
{
	return FALSE;
}

char *fuzz_take_line(GBytes **input)
{
	g_autoptr(GBytes) whole = *input;
	gsize size;
	const char *text = bytes_text(whole, &size), *end = memchr(text, '\n', size);
	gsize length = end ? (gsize)(end - text) : size, taken = MIN(length + 1, size);

	*input = g_bytes_new(text + taken, size - taken);
	return g_strndup(text, length);
}

void fuzz_check_report(const json_t *report)
{
	g_autofree char *stored = json_to_text(report), *shown = report_render(report, FALSE);

	g_assert(stored && g_utf8_validate(shown, -1, NULL) && !strchr(shown, '\033'));
	g_assert(!report_is_our_fault(report) || json_is_null(json_object_get(report, "score")));
}
