/* An assignment.yaml, an assignment.json or a registry, by the first line. */
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static gboolean find_no_image(const Host *host, const char *inputs, json_t **image, GError **error)
{
	return fail(error, FAULT_SERVICE, "no images");
}

static void read_registry(GBytes *content)
{
	g_auto(Fd) file = memfd_create("registry", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
	g_autoptr(GError) error = NULL;

	wire_write(file, g_bytes_get_data(content, NULL), g_bytes_get_size(content));

	g_autoptr(Registry) registry = registry_load(path, &error);

	g_assert(!registry == !!error);
	for (guint i = 0; registry && i < registry->entries->len; i++) {
		json_t *policy = ((RegistryEntry *)registry->entries->pdata[i])->policy;

		g_assert(policy && policy_json_is_valid(policy, NULL));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const others[] = {"tests/1.in", "tests/1.out", "solution/main.c", "main.py"};
	Sandbox *sandbox = fuzz_sandbox();
	g_autoptr(GBytes) content = g_bytes_new(data, size);
	g_autofree char *kind = fuzz_take_line(&content);
	g_autoptr(Files) files = files_new();
	g_autoptr(GError) error = NULL;

	if (*kind == 'r') {
		read_registry(content);
		return 0;
	}
	files_add(files, *kind == 'j' ? "assignment.json" : "assignment.yaml", MODE_FILE, content);
	for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
		files_add_text(files, others[i], "1\n");

	g_autoptr(GBytes) bundle = files_pack(files, NULL);
	g_autoptr(Assignment) assignment =
		assignment_open(sandbox, &(Host){find_no_image}, &(AssignmentSource){bundle}, &error);

	g_assert(!assignment == !!error);
	return 0;
}
