/*
 * A platform's key set, a token's header and its claims, each on a line, and then a signature or a whole
 * token. The claims are also signed and read back, since no fuzzer would get past a signature.
 */
#include "cgi-bin/lti/token.h"
#include "tests/fuzz/fuzz.h"

static char *encode(const char *text)
{
	char *encoded = g_base64_encode((const guchar *)text, strlen(text));

	encoded[strcspn(encoded, "=")] = '\0';
	return g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
}

static void check_claims(const char *text, const json_t *key, const json_t *key_set)
{
	json_auto_t *claims = json_loads(text, 0, NULL);
	json_auto_t *expected = json_pack("{s:s, s:s, s:s}", "issuer", "i", "client_id", "c", "nonce", "n");

	if (!token_objection(claims, expected, 1000))
		g_assert(json_says(claims, "iss", "i") && json_says(claims, "nonce", "n"));
	/* Signing is slow, so few are. */
	if (!json_is_object(claims) || g_str_hash(text) % 16)
		return;

	json_auto_t *signed_claims = json_pack("{s:s}", "text", text);
	g_autofree char *token = token_sign(key, signed_claims);
	json_auto_t *verified = token_verify(token, key_set);

	g_assert(json_equal(verified, signed_claims));
}

void fuzz_tokens(const uint8_t *data, size_t size)
{
	static json_t *own_keys;
	g_autoptr(GBytes) input = g_bytes_new(data, size);

	if (!own_keys)
		own_keys = json_pack("{s:[o]}", "keys", key_generate());

	g_autofree char *keys = fuzz_take_line(&input);
	g_autofree char *header = fuzz_take_line(&input);
	g_autofree char *claims = fuzz_take_line(&input);
	g_autofree char *raw = fuzz_take_line(&input);
	g_autofree char *encoded_header = encode(header);
	g_autofree char *encoded_claims = encode(claims);
	g_autofree char *built = g_strjoin(".", encoded_header, encoded_claims, raw, NULL);
	json_auto_t *key_set = json_loads(keys, 0, NULL);

	json_decref(token_verify(built, key_set));
	json_decref(token_verify(raw, key_set));
	g_assert(!token_verify(built, own_keys) && !token_verify(raw, own_keys));
	check_claims(claims, json_array_get(json_object_get(own_keys, "keys"), 0), own_keys);
}
