/* gradectl nodes and gradectl drain */
#include "graderd/ctl/ctl.h"
#include "spool/admin.h"

static gboolean resume, no_wait;

const char *admin_database(void)
{
	return g_getenv("GRADESPOOL_DB") ? g_getenv("GRADESPOOL_DB") : SPOOL_LOCAL;
}

char *describe_labels(const json_t *labels)
{
	GString *text = g_string_new(NULL);
	const json_t *label;
	gsize i;

	json_array_foreach (labels, i, label)
		g_string_append_printf(text, "%s%s", i ? "," : "", json_string_value(label));
	return g_string_free(text, FALSE);
}

static gboolean list_nodes(char **operands, GError **error)
{
	g_autoptr(Spool) spool = spool_new(admin_database(), NULL);
	json_auto_t *state = spool_service_state(spool, error);
	const json_t *node;
	gsize i;

	if (state)
		print_format("%-24s %-9s %5s %6s %13s  %s", "NODE", "STATE", "RUNS", "CORES", "MEMORY, GiB",
		             "LABELS");
	json_array_foreach (json_object_get(state, "nodes"), i, node) {
		g_autofree char *labels = describe_labels(json_object_get(node, "labels"));

		print_format("%-24s %-9s %5.0f %6.0f %5.1f of %4.1f  %s", json_get_text(node, "name"),
		             json_get_text(node, "state"), json_get_number(node, "running"),
		             json_get_number(node, "cores"), json_get_number(node, "memory_reserved") / GIB,
		             json_get_number(node, "memory") / GIB, labels);
		if (json_get_text(node, "trouble"))
			print_format("    %s", json_get_text(node, "trouble"));
	}
	return state != NULL;
}

static gboolean drain(char **operands, GError **error)
{
	g_autoptr(Spool) spool = spool_new(admin_database(), NULL);
	json_auto_t *node = spool_node_drain(spool, operands[0], !resume, error);

	while (!no_wait && json_says(node, "state", "draining")) {
		g_usleep(G_USEC_PER_SEC / 4);
		json_decref(node);
		node = spool_node_drain(spool, operands[0], TRUE, error);
	}
	if (node)
		print_format("%s: %s", operands[0], json_get_text(node, "state"));
	return node != NULL;
}

static const GOptionEntry drain_options[] = {
	{"resume", 0, 0, G_OPTION_ARG_NONE, &resume, "Let it take runs again"},
	{"no-wait", 0, 0, G_OPTION_ARG_NONE, &no_wait, "Return before its runs have ended"},
	{},
};

const Command command_nodes = {
	.name = "nodes",
	.operands = "",
	.summary = "List the grading nodes",
	.run = list_nodes,
};

const Command command_drain = {
	.name = "drain",
	.operands = "NODE",
	.summary = "Let a node end its runs, and take no more",
	.least = 1,
	.most = 1,
	.options = drain_options,
	.run = drain,
};
