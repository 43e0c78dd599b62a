/* Decoys as a version stores them, and the chance that comes from their secret. */
#include "graders/suite/decoys/decoys.h"

#include <string.h>

void decoy_free(gpointer data)
{
	Decoy *decoy = data;

	g_free(decoy->path);
	g_free(decoy->case_name);
	change_clear(&decoy->change);
	g_free(decoy);
}

static void decoys_free(gpointer data)
{
	Decoys *decoys = data;

	g_free(decoys->memo);
	g_free(decoys->secret);
	g_ptr_array_unref(decoys->all);
	g_hash_table_unref(decoys->paths);
	g_tree_unref(decoys->with_twins);
	g_clear_pointer(&decoys->drafted, g_ptr_array_unref);
	g_free(decoys);
}

Decoys *decoys_new(Suite *suite, const char *unit_memo)
{
	Decoys *decoys = g_new0(Decoys, 1);

	decoys->memo = g_strconcat(unit_memo, "/decoys", NULL);
	decoys->all = g_ptr_array_new_with_free_func(decoy_free);
	decoys->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	decoys->with_twins = files_new();
	return suite_own(suite, decoys, decoys_free);
}

/* In Base64, since a test file need not be UTF-8. */
static json_t *describe_decoy(const Decoy *decoy)
{
	const Change *change = &decoy->change;
	g_autofree char *text = g_base64_encode((const guchar *)change->text, strlen(change->text));
	json_t *entry = json_object();

	json_set_text(entry, "path", decoy->path, -1);
	json_set_text(entry, "case", decoy->case_name, -1);
	json_set_text(entry, "assertion", change->assertion, -1);
	json_set_text(entry, "text", text, -1);
	json_object_set_new(entry, "kind", json_integer(change->kind));
	json_object_set_new(entry, "start", json_integer((json_int_t)change->start));
	json_object_set_new(entry, "end", json_integer((json_int_t)change->end));
	json_object_set_new(entry, "line", json_integer(change->line));
	json_object_set_new(entry, "ticket", json_integer((json_int_t)decoy->ticket));
	return entry;
}

static json_int_t integer_of(const json_t *entry, const char *key)
{
	return json_integer_value(json_object_get(entry, key));
}

static Decoy *read_decoy(const json_t *entry)
{
	Decoy *decoy = g_new0(Decoy, 1);
	gsize size;
	g_autofree guchar *text = g_base64_decode(json_get_text(entry, "text"), &size);

	decoy->path = g_strdup(json_get_text(entry, "path"));
	decoy->case_name = g_strdup(json_get_text(entry, "case"));
	decoy->ticket = integer_of(entry, "ticket");
	decoy->change = (Change){.kind = (ChangeKind)integer_of(entry, "kind"),
	                         .start = integer_of(entry, "start"),
	                         .end = integer_of(entry, "end"),
	                         .text = g_strndup((const char *)text, size),
	                         .assertion = g_strdup(json_get_text(entry, "assertion")),
	                         .line = integer_of(entry, "line")};
	return decoy;
}

void decoys_remember(Suite *suite, const Decoys *decoys)
{
	json_t *all = json_array();
	json_t *paths = json_object();
	json_auto_t *stored =
		json_pack("{s:s, s:o, s:o}", "secret", decoys->secret, "all", all, "paths", paths);

	EACH (Decoy, decoy, decoys->all)
		json_array_append_new(all, describe_decoy(decoy));
	EACH_KEY (name, decoys->paths)
		json_set_text(paths, name, g_hash_table_lookup(decoys->paths, name), -1);

	g_autofree char *text = json_dumps(stored, JSON_COMPACT);
	g_autofree char *twins_memo = g_strconcat(decoys->memo, "-twins", NULL);

	suite_remember(suite, decoys->memo, text, strlen(text));
	suite_remember_files(suite, twins_memo, decoys->with_twins);
}

Decoys *decoys_recall(Suite *suite, const char *unit_memo)
{
	Decoys *decoys = decoys_new(suite, unit_memo);
	GBytes *bytes = suite_recall(suite, decoys->memo);

	if (!bytes)
		return NULL;

	Span text = span_of_bytes(bytes);
	json_auto_t *stored = json_loadb(text.start, span_size(text), 0, NULL);
	g_autofree char *twins_memo = g_strconcat(decoys->memo, "-twins", NULL);
	g_autoptr(Files) with_twins = suite_recall_files(suite, twins_memo);
	const char *name;
	json_t *value;
	gsize i;

	decoys->secret = g_strdup(json_get_text(stored, "secret"));
	json_array_foreach (json_object_get(stored, "all"), i, value)
		g_ptr_array_add(decoys->all, read_decoy(value));
	json_object_foreach (json_object_get(stored, "paths"), name, value)
		g_hash_table_insert(decoys->paths, g_strdup(name), g_strdup(json_string_value(value)));
	if (with_twins)
		files_add_all(decoys->with_twins, with_twins);
	return decoys;
}

GRand *decoys_random(const Decoys *decoys, const char *purpose)
{
	g_autoptr(GHmac) hmac =
		g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)decoys->secret, strlen(decoys->secret));
	guint32 seed[8];
	gsize size = sizeof seed;

	g_hmac_update(hmac, (const guchar *)purpose, -1);
	g_hmac_get_digest(hmac, (guint8 *)seed, &size);
	return g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
}

/* Of 63 bits, which JSON and Java can both hold. */
guint64 decoys_new_ticket(GRand *random)
{
	guint64 high = g_rand_int(random) >> 1;

	return high << 32 | g_rand_int(random);
}

typedef struct {
	Decoy *decoy;
	guint round; /* how many with the same file and assertion come before it */
} Turn;

static int compare_kinds(gconstpointer a, gconstpointer b)
{
	return (int)((const Turn *)a)->decoy->change.kind - (int)((const Turn *)b)->decoy->change.kind;
}

static int compare_rounds(gconstpointer a, gconstpointer b)
{
	return (int)((const Turn *)a)->round - (int)((const Turn *)b)->round;
}

void decoys_shuffle(GPtrArray *list, GRand *random)
{
	g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(Turn));
	g_autoptr(GHashTable) rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	EACH (Decoy, decoy, list) {
		guint place = g_rand_int_range(random, 0, (gint32)turns->len + 1);

		g_array_insert_vals(turns, place, &(Turn){.decoy = decoy}, 1);
	}
	/* GLib's sort is stable. */
	g_array_sort(turns, compare_kinds);
	for (guint i = 0; i < turns->len; i++) {
		Turn *turn = &g_array_index(turns, Turn, i);
		char *assertion = g_strconcat(turn->decoy->change.assertion, " ", turn->decoy->path, NULL);

		turn->round = GPOINTER_TO_UINT(g_hash_table_lookup(rounds, assertion));
		g_hash_table_insert(rounds, assertion, GUINT_TO_POINTER(turn->round + 1));
	}
	g_array_sort(turns, compare_rounds);
	for (guint i = 0; i < turns->len; i++)
		list->pdata[i] = g_array_index(turns, Turn, i).decoy;
}
