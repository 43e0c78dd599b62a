/* Our own keys. The database keeps them, and only this program can read the private halves. */
#include "cgi-bin/lti/lti.h"
#include "cgi-bin/lti/token.h"

#define IDLE_MS 1000

static json_t *call(const char *function, const Texts *texts, GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, LANE_ORDINARY, error);

	return spool ? spool_api_call(spool, function, NULL, texts, error) : NULL;
}

static json_t *public_keys(GError **error)
{
	json_auto_t *answer = call("api_lti_keys", TEXTS(NULL), error);

	if (!json_is_true(json_object_get(answer, "lacks_key")))
		return json_incref(answer);

	json_auto_t *key = key_generate();
	g_autofree char *text = json_to_text(key);

	return call("api_lti_keys", TEXTS(text), error);
}

json_t *lti_keys(Request *request)
{
	g_autoptr(GError) error = NULL;

	return reply_unless_accepted(request, public_keys(&error), &error);
}

/* A courier asks again for as long as it lacks an assertion, so nothing here is retried. */
static void sign_assertions(const ApiSettings *settings, GError **error)
{
	json_auto_t *work = call("api_lti_unsigned", TEXTS(settings->public_url), error);
	const json_t *key = json_object_get(work, "key");
	const json_t *wanted;
	gsize i;

	json_array_foreach (json_object_get(work, "wanted"), i, wanted) {
		if (!json_is_object(key)) {
			json_decref(public_keys(error));
			return;
		}

		g_autofree char *assertion = token_sign(key, json_object_get(wanted, "claims"));
		const Texts *texts =
			TEXTS(json_get_text(wanted, "platform"), json_get_text(wanted, "service"), assertion);
		json_auto_t *stored = call("api_lti_signed", texts, error);

		if (!stored)
			return;
	}
}

/* Only the signer's thread uses it. */
static gboolean is_asked;

static void note_asking(const char *payload)
{
	is_asked = TRUE;
}

static gpointer sign_when_asked(gpointer data)
{
	const ApiSettings *settings = data;
	Spool *listener = spool_new(settings->notifications, SPOOL_CHANNEL_SIGNER);

	for (;;) {
		g_autoptr(GError) error = NULL;

		is_asked = FALSE;
		spool_wait(listener, IDLE_MS, -1, note_asking);
		if (is_asked)
			sign_assertions(settings, &error);
		if (error)
			say("cannot sign for an LTI platform: %s", error->message);
	}
	return NULL;
}

void lti_signer_start(const ApiSettings *settings)
{
	static gsize is_started;

	if (g_once_init_enter(&is_started)) {
		g_thread_unref(g_thread_new("signer", sign_when_asked, (gpointer)settings));
		g_once_init_leave(&is_started, TRUE);
	}
}

void handle_lti_keys(Request *request)
{
	json_auto_t *answer = lti_keys(request);

	if (!answer)
		return;
	/* Plain CGI has no thread that stays, so there a timer must fetch this. */
	if (!request->in) {
		g_autoptr(GError) error = NULL;

		sign_assertions(request->settings, &error);
	}
	json_object_del(answer, "lacks_key");
	reply_json(request, 200, answer);
}
