"""Runs platform.mjs beside a stack, and goes through its launches as a browser would."""
import html
import json
import re
import shutil
import uuid

import requests

from stack import BUILD, ROOT, free_ports, wait_until

SCRIPT = ROOT / "tests/e2e/lti/platform.mjs"
SPEC = "https://purl.imsglobal.org/spec/"
LTI = f"{SPEC}lti/claim/"
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEACHER, STUDENT = [f"{MEMBERSHIP}#Instructor"], [f"{MEMBERSHIP}#Learner"]
ASSISTANT = [*TEACHER, f"{MEMBERSHIP}/Instructor#TeachingAssistant"]
# What platform.mjs does to a good launch, and what the refusal then says.
FLAWS = [({"stranger": True}, "signature"),
         ({"stranger": True, "header": {"kid": "unknown"}}, "signature"),
         ({"header": {"alg": "none"}}, "signature"),
         ({"header": {"alg": "HS256"}}, "signature"),
         ({"claims": {"iss": "https://other.example"}}, "another issuer"),
         ({"claims": {"aud": "other"}}, "another audience"),
         ({"claims": {"azp": "other"}}, "another audience"),
         ({"claims": {"exp": 1700000000}}, "has expired"),
         ({"claims": {"iat": 4000000000}}, "not valid yet"),
         ({"claims": {"nonce": "other"}}, "nonce"),
         ({"state": "1.4000000000.ab.forged"}, "another browser"),
         ({"claims": {f"{LTI}deployment_id": "other"}}, "deployment other"),
         ({"claims": {f"{LTI}version": "1.1"}}, "LTI 1.3"),
         ({"claims": {"sub": None}}, "its user")]


def form_of(reply):
    """The address and the hidden fields of a page's first form."""
    fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', reply.text)
    action = re.search(r'<form[^>]* action="([^"]*)"', reply.text)
    assert action, reply.text
    return html.unescape(action[1]), {name: html.unescape(value) for name, value in fields}


def member(name, roles=("Learner",), **more):
    return {"user_id": f"id-{name}", "roles": roles, "ext_user_username": name, "name": name.title(), **more}


class Platform:
    def __init__(self, api):
        self.api, self.stack = api, api.stack
        self.name = f"lms-{uuid.uuid4().hex[:8]}"
        [self.port] = free_ports(1)
        self.url = f"https://localhost:{self.port}"
        self.folder = self.stack.own(self.name, "root")
        self.stack.own(f"{self.name}.log", "root", "")
        self.start()

    def start(self):
        before = self.stack.log(self.name).count("listening")
        self.stack.spawn(self.name, ["env", f"NODE_EXTRA_CA_CERTS={self.stack.certificate}", shutil.which("node"),
                                     SCRIPT, BUILD / "platform", self.folder, str(self.port)])
        self.stack.await_service(self.name, lambda: self.stack.log(self.name).count("listening") > before)

    def close(self):
        self.api.sql("SELECT gradespool.lti_platform_remove(name) FROM gradespool.platforms WHERE name = %s", self.name)
        self.stack.stop(self.name)

    def browser(self):
        session = requests.Session()
        session.trust_env, session.verify = False, str(self.stack.certificate)
        return session

    def control(self, **changes):
        self.browser().post(f"{self.url}/control", json=changes).raise_for_status()

    def invite(self):
        [(path,)] = self.api.sql("SELECT gradespool.lti_invite(%s)", self.name, login="keeper")
        return self.stack.tls_url + path

    def register(self, invitation=None, **changes):
        asked = {"openid_configuration": f"{self.url}/.well-known/openid-configuration",
                 "registration_token": "registration-token"}
        return self.browser().get(invitation or self.invite(), params=asked | changes)

    def activity(self, user, roles, context, link=None, custom=None, claims=None, flaw=None):
        """The address of a page that launches the tool in a frame. With no `link`, it asks for a deep link."""
        usual = {
            "sub": f"id-{user}", "name": user.title(), "email": f"{user}@example.edu",
            f"{LTI}ext": {"user_username": user}, f"{LTI}version": "1.3.0", f"{LTI}deployment_id": "1",
            f"{LTI}roles": roles, f"{LTI}context": {"id": context, "label": context, "title": f"<b>{context}</b>"},
            f"{LTI}custom": {"due_at": "$Canvas.assignment.dueAt.iso8601"} | (custom or {}),
            f"{SPEC}lti-nrps/claim/namesroleservice": {
                "context_memberships_url": f"{self.url}/members?context={context}"}}
        if link:
            usual |= {f"{LTI}message_type": "LtiResourceLinkRequest",
                      f"{LTI}resource_link": {"id": link, "title": link},
                      f"{SPEC}lti-ags/claim/endpoint": {
                          "scope": [f"{SPEC}lti-ags/scope/score"],
                          "lineitem": f"{self.url}/lineitems/{context}-{link}/lineitem?type_id=1"}}
        else:
            usual |= {f"{LTI}message_type": "LtiDeepLinkingRequest", f"{SPEC}lti-dl/claim/deep_linking_settings": {
                "deep_link_return_url": f"{self.url}/deep-link?sesskey=1&id=2", "data": "opaque"}}
        hint = uuid.uuid4().hex
        self.control(launches={hint: {"claims": usual | (claims or {}), "flaw": flaw}})
        return f"{self.url}/activity?hint={hint}"

    def token_form(self, browser, *arguments, **options):
        """What the platform has that browser post to /lti/launch."""
        return form_of(browser.post(*form_of(browser.get(self.activity(*arguments, **options)))))

    def launch(self, *arguments, **options):
        """The page on which a launch ends."""
        browser = self.browser()
        return browser.post(*self.token_form(browser, *arguments, **options))

    def post(self, page, **fields):
        return self.browser().post(page.url, files={name: (None, value) for name, value in fields.items()})

    def connect(self, context, course):
        """Links that course of the platform to one of ours."""
        page = self.post(self.launch("teacher", TEACHER, context), choice="link", key=course.staff_key)
        assert page.ok, page.text

    def scores(self, column):
        lines = (self.folder / "scores.jsonl").read_text().split("\n")[:-1]
        return [score for score in map(json.loads, lines) if score["column"] == column]

    def gradebook(self, column):
        return {score["userId"].removeprefix("id-"): score.get("scoreGiven") for score in self.scores(column)}

    def await_gradebook(self, column, **grades):
        wait_until(lambda: self.gradebook(column) == grades, f"{grades} in {column}")
