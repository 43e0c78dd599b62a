// A learning platform for the tests. oidc-provider does the registration, the logins, the keys and the access tokens.
// The rest is what LTI adds, with the rules that Moodle's and Canvas's sources have for scores.
//
//     node platform.mjs MODULES FOLDER PORT
//
// Clients, keys and scores lie in FOLDER and outlive the process. Access tokens do not.
import crypto from "node:crypto";
import fs from "node:fs";
import https from "node:https";
import {createRequire} from "node:module";
import {text} from "node:stream/consumers";

const [modules, folder, port] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const {Provider} = require("oidc-provider");
const jose = require("jose");

const SPEC = "https://purl.imsglobal.org/spec/";
const SCORE_SCOPE = `${SPEC}lti-ags/scope/score`;
const ROSTER_SCOPE = `${SPEC}lti-nrps/scope/contextmembership.readonly`;
const TOOL = `${SPEC}lti-tool-configuration`;
const CLAIMS = [
  ..."message_type version deployment_id context resource_link roles custom ext lis".split(" ").map(name => `lti/claim/${name}`),
  "lti-ags/claim/endpoint", "lti-nrps/claim/namesroleservice", "lti-dl/claim/deep_linking_settings"].map(name => SPEC + name);
const issuer = `https://localhost:${port}`;

function journal(name) {
  const path = `${folder}/${name}.jsonl`;
  fs.appendFileSync(path, "");
  const rows = fs.readFileSync(path, "utf8").split("\n").filter(Boolean).map(line => JSON.parse(line));
  return {rows, add(row) {
    fs.appendFileSync(path, `${JSON.stringify(row)}\n`);
    rows.push(row);
  }};
}

function newKey() {
  const {privateKey} = crypto.generateKeyPairSync("rsa", {modulusLength: 2048});
  return {...privateKey.export({format: "jwk"}), kid: crypto.randomUUID(), alg: "RS256", use: "sig"};
}

const [clients, keys, scores] = ["clients", "keys", "scores"].map(journal);
if (!keys.rows.length) keys.add(newKey());
const [key] = keys.rows;
const stranger = {...newKey(), kid: key.kid};
// The tests change these. `refusals` are the next answers to scores.
const state = {launches: {}, members: {}, refusals: [], attempts: null};

const provider = new Provider(issuer, {
  clients: clients.rows,
  jwks: {keys: [key]},
  cookies: {keys: ["for tests"], long: {sameSite: "none"}},
  responseTypes: ["id_token"],
  scopes: ["openid", SCORE_SCOPE, ROSTER_SCOPE],
  claims: {openid: ["sub", "name", "email", ...CLAIMS]},
  extraParams: ["lti_message_hint"],
  extraClientMetadata: {properties: [TOOL], validator(ctx, name, value, client) {
    client[TOOL] = {...value, deployment_id: "1"};
    client.scope += " openid";
  }},
  features: {devInteractions: {enabled: false}, clientCredentials: {enabled: true},
             registration: {enabled: true, initialAccessToken: "registration-token"}},
  ttl: {IdToken: 60, ClientCredentials: 3600, Session: 3600, Grant: 3600},
  // By default it fetches no keys from a loopback address, where the tests' tool is.
  fetch: (url, options) => fetch(url, {...options, dispatcher: undefined}),
  findAccount: (ctx, sub) => ({accountId: sub, claims: () => state.launches[ctx.oidc.params.lti_message_hint].claims}),
  async loadExistingGrant(ctx) {
    const grant = new provider.Grant({clientId: ctx.oidc.client.clientId, accountId: ctx.oidc.session.accountId});
    grant.addOIDCScope("openid");
    await grant.save();
    return grant;
  },
});
provider.on("registration_create.success", (ctx, client) => clients.add(client.metadata()));
provider.on("server_error", (ctx, error) => console.error(error));

// The token that oidc-provider made, with the launch's `flaw`.
function spoil(token, flaw) {
  const encode = value => Buffer.from(JSON.stringify(value)).toString("base64url");
  const header = {...jose.decodeProtectedHeader(token), ...flaw.header};
  const body = `${encode(header)}.${encode({...jose.decodeJwt(token), ...flaw.claims})}`;
  const signer = crypto.createPrivateKey({key: flaw.stranger ? stranger : key, format: "jwk"});
  const publicText = crypto.createPublicKey(signer).export({type: "spki", format: "pem"});
  const signature = {RS256: () => crypto.sign("sha256", Buffer.from(body), signer), none: () => Buffer.alloc(0),
                     HS256: () => crypto.createHmac("sha256", publicText).update(body).digest()}[header.alg]();
  return `${body}.${signature.toString("base64url")}`;
}

async function showActivity(ctx) {
  const {claims} = state.launches[ctx.query.hint];
  const [client] = clients.rows;
  const session = new provider.Session();
  session.loginAccount({accountId: claims.sub});
  await session.save(3600);
  ctx.cookies.set("_session", session.id, {signed: true, sameSite: "none"});
  const fields = {iss: issuer, client_id: client.client_id, login_hint: claims.sub, lti_message_hint: ctx.query.hint};
  ctx.body = `<!doctype html><form method="post" target="tool" action="${client.jwks_uri.replace(/jwks$/, "login")}">
    ${Object.entries(fields).map(([name, value]) => `<input type="hidden" name="${name}" value="${value}">`).join("")}</form>
    <iframe name="tool" width="900" height="700"></iframe>
    <script>document.forms[0].submit()</script>`;
}

function showRegistration(ctx) {
  const url = new URL(ctx.query.url);
  url.searchParams.set("openid_configuration", `${issuer}/.well-known/openid-configuration`);
  url.searchParams.set("registration_token", "registration-token");
  ctx.body = `<!doctype html><script>onmessage = event => document.title = event.data.subject</script>
    <iframe src="${url.href.replaceAll("&", "&amp;")}"></iframe>`;
}

async function takeDeepLink(ctx) {
  const [client] = clients.rows;
  const token = new URLSearchParams(await text(ctx.req)).get("JWT");
  const {payload} = await jose.jwtVerify(token, jose.createRemoteJWKSet(new URL(client.jwks_uri)),
                                         {issuer: client.client_id, audience: issuer, maxTokenAge: 300});
  ctx.body = JSON.stringify({...payload, query: ctx.querystring});
}

async function requireScope(ctx, scope) {
  const token = await provider.ClientCredentials.find(ctx.get("Authorization").replace("Bearer ", ""));
  ctx.assert(token?.scopes.has(scope), 401);
}

async function takeScore(ctx) {
  await requireScope(ctx, SCORE_SCOPE);
  ctx.assert(ctx.get("Content-Type") === "application/vnd.ims.lis.v1.score+json" && ctx.query.type_id === "1", 400);
  const score = {...JSON.parse(await text(ctx.req)), column: ctx.path.split("/")[2]};
  if (state.refusals.length) {
    const {status, body, headers} = state.refusals.shift();
    ctx.set(headers ?? {});
    return Object.assign(ctx, {status, body: body ?? ""});
  }
  const earlier = scores.rows.filter(each => each.column === score.column && each.userId === score.userId);
  const second = each => Math.floor(Date.parse(each.timestamp) / 1000);
  const isAttempt = each => each["https://canvas.instructure.com/lti/submission"]?.new_submission ?? true;
  ctx.assert(!earlier.length || second(score) > second(earlier.at(-1)), 409);
  ctx.assert(!isAttempt(score) || earlier.filter(isAttempt).length < (state.attempts ?? Infinity), 422,
             "The maximum number of allowed attempts has been reached for this submission");
  scores.add(score);
  ctx.body = "";
}

async function showMembers(ctx) {
  await requireScope(ctx, ROSTER_SCOPE);
  ctx.assert(ctx.get("Accept") === "application/vnd.ims.lti-nrps.v2.membershipcontainer+json", 400);
  const members = state.members[ctx.query.context];
  const from = Number(ctx.query.from ?? 0);
  const page = start => `${issuer}/members?context=${ctx.query.context}&from=${start}`;
  ctx.assert(members, 404);
  ctx.set("Link", `<${page(0)}>; rel="first"${from + 50 < members.length ? `,<${page(from + 50)}>; rel="next"` : ""}`);
  ctx.body = {members: members.slice(from, from + 50)};
}

async function control(ctx) {
  const changes = JSON.parse(await text(ctx.req));
  Object.assign(state, changes, {launches: {...state.launches, ...changes.launches}});
  ctx.body = {};
}

const routes = {"/activity": showActivity, "/register": showRegistration, "/deep-link": takeDeepLink,
                "/members": showMembers, "/control": control};
provider.use(async (ctx, next) => {
  const route = /^\/lineitems\/[\w-]+\/lineitem\/scores$/.test(ctx.path) ? takeScore : routes[ctx.path];
  if (route) return route(ctx);
  await next();
  const flaw = state.launches[ctx.query.lti_message_hint]?.flaw;
  if (flaw) ctx.body = ctx.body.replace(/(?<=name="id_token" value=")[^"]+/, token => spoil(token, flaw));
  if (flaw?.state) ctx.body = ctx.body.replace(/(?<=name="state" value=")[^"]+/, flaw.state);
});

https.createServer({key: fs.readFileSync(`${folder}/../key.pem`), cert: fs.readFileSync(`${folder}/../cert.pem`)},
                   provider.callback()).listen(port, "127.0.0.1", () => console.log("listening"));
