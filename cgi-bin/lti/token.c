#include "cgi-bin/lti/token.h"

#include <cjose/cjose.h>
#include <string.h>

#define KEY_BITS 2048
#define MOST_KEYS 32
/* In seconds. Moodle's tokens last a minute, and clocks differ. */
#define CLOCK_SKEW 60
#define OLDEST_TOKEN 600
/* Moodle refuses a token from its future, and Canvas one that is five minutes old. */
#define BACKDATING 30
#define LIFETIME 300

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cjose_jwk_t, cjose_jwk_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cjose_jws_t, cjose_jws_release)

json_t *key_generate(void)
{
	g_autoptr(cjose_jwk_t) key = cjose_jwk_create_RSA_random(KEY_BITS, NULL, 0, NULL);
	g_autofree char *text = key ? cjose_jwk_to_json(key, true, NULL) : NULL;
	g_autofree char *id = g_uuid_string_random();

	if (!text)
		g_error("OpenSSL made no RSA key");

	json_t *fields = json_loads(text, 0, NULL);

	json_object_set_new(fields, "kid", json_string(id));
	return fields;
}

static cjose_jwk_t *key_import(const json_t *fields)
{
	g_autofree char *text = json_to_text(fields);

	return text ? cjose_jwk_import(text, strlen(text), NULL) : NULL;
}

char *token_sign(const json_t *key, json_t *claims)
{
	json_int_t now = g_get_real_time() / G_USEC_PER_SEC;
	g_autofree char *id = g_uuid_string_random();

	json_object_update_new(claims, json_pack("{s:I, s:I, s:s}", "iat", now - BACKDATING, "exp",
	                                         now + LIFETIME, "jti", id));

	json_auto_t *header =
		json_pack("{s:s, s:s, s:s*}", "alg", "RS256", "typ", "JWT", "kid", json_get_text(key, "kid"));
	g_autofree char *payload = json_to_text(claims);
	g_autoptr(cjose_jwk_t) signer = key_import(key);
	g_autoptr(cjose_jws_t) token =
		cjose_jws_sign(signer, header, (const uint8_t *)payload, strlen(payload), NULL);
	const char *compact = NULL;

	return token && cjose_jws_export(token, &compact, NULL) ? g_strdup(compact) : NULL;
}

/* A field that is absent allows anything. */
static gboolean allows(const json_t *object, const char *key, const char *text)
{
	return !json_object_get(object, key) || json_says(object, key, text);
}

/* cjose aborts the process if padding follows a lone character. */
static gboolean is_base64url(const char *text)
{
	const char *pattern = "^(?:[\\w-]{4})*+(?:[\\w-]{2}(?:==)?|[\\w-]{3}=?)?\\z";

	return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static gboolean is_signed_by(cjose_jws_t *token, const json_t *key)
{
	const char *id = json_get_text(cjose_jws_get_protected(token), "kid");

	if (!json_says(key, "kty", "RSA") || !allows(key, "use", "sig") || !allows(key, "alg", "RS256"))
		return FALSE;
	if (id && !allows(key, "kid", id))
		return FALSE;
	if (!is_base64url(json_get_text(key, "n")) || !is_base64url(json_get_text(key, "e")))
		return FALSE;

	/* Only the two numbers reach the library. */
	json_auto_t *numbers = json_pack("{s:s, s:s, s:s}", "kty", "RSA", "n", json_get_text(key, "n"), "e",
	                                 json_get_text(key, "e"));
	g_autoptr(cjose_jwk_t) imported = key_import(numbers);

	return imported && cjose_jwk_get_keysize(imported, NULL) >= KEY_BITS &&
	       cjose_jws_verify(token, imported, NULL);
}

static json_t *claims_of(const cjose_jws_t *token)
{
	uint8_t *payload = NULL;
	size_t size = 0;

	if (!cjose_jws_get_plaintext(token, &payload, &size, NULL))
		return NULL;
	return json_loadb((const char *)payload, size, JSON_REJECT_DUPLICATES, NULL);
}

json_t *token_verify(const char *text, const json_t *key_set)
{
	if (!g_regex_match_simple("^[\\w-]++\\.[\\w-]++\\.[\\w-]++\\z", text, G_REGEX_RAW, 0))
		return NULL;

	g_autoptr(cjose_jws_t) token = cjose_jws_import(text, strlen(text), NULL);
	const json_t *header = token ? cjose_jws_get_protected(token) : NULL;
	const json_t *keys = json_object_get(key_set, "keys");

	/* The sender does not choose the algorithm. */
	if (!json_says(header, "alg", "RS256") || json_object_get(header, "crit"))
		return NULL;
	for (gsize i = 0; i < MIN(json_array_size(keys), MOST_KEYS); i++)
		if (is_signed_by(token, json_array_get(keys, i)))
			return claims_of(token);
	return NULL;
}

static gboolean is_addressed_to(const json_t *claims, const json_t *client)
{
	const json_t *audience = json_object_get(claims, "aud"), *party = json_object_get(claims, "azp");
	const json_t *each;
	gsize i;

	if (party ? !json_equal(party, client) : json_array_size(audience) > 1)
		return FALSE;
	json_array_foreach (audience, i, each)
		if (json_equal(each, client))
			return TRUE;
	return json_equal(audience, client);
}

const char *token_objection(const json_t *claims, const json_t *expected, double now)
{
	double issued = json_get_number(claims, "iat");

	if (!json_equal(json_object_get(claims, "iss"), json_object_get(expected, "issuer")))
		return "it is from another issuer";
	if (!is_addressed_to(claims, json_object_get(expected, "client_id")))
		return "it is for another audience";
	if (json_get_number(claims, "exp") < now - CLOCK_SKEW || issued < now - OLDEST_TOKEN)
		return "it has expired, or a clock is wrong";
	if (MAX(issued, json_get_number(claims, "nbf")) > now + CLOCK_SKEW)
		return "it is not valid yet, or a clock is wrong";
	if (!json_equal(json_object_get(claims, "nonce"), json_object_get(expected, "nonce")))
		return "its nonce is not that of this login";
	return NULL;
}
