/* RSA keys and JSON Web Tokens, as LTI uses them: RS256 only. Keys are JWKs. */
#pragma once

#include "config/lib/json.h"

/* A new private key, with a `kid`. */
json_t *key_generate(void);
/* Adds the times and a `jti` to the claims. NULL if the key is none. */
char *token_sign(const json_t *key, json_t *claims);

/* The claims, if a key of that key set has signed them. Otherwise NULL. */
json_t *token_verify(const char *token, const json_t *key_set);
/*
 * What is wrong with an ID token's claims at that Unix time, or NULL. `expected` has the `issuer`, the
 * `client_id` and the `nonce`.
 */
const char *token_objection(const json_t *claims, const json_t *expected, double now);
