"""The whole way, as an admin, a teacher and a student go it, inside the platform's frame."""
import contextlib
import json

import pytest
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By

from browser import Browser
from helpers import ECHO, make_zip, suite, write_files
from lms import FLAWS, LTI, SPEC, STUDENT, TEACHER, Platform
from stack import wait_until

pytestmark = pytest.mark.slow


class Person(Browser):
    """Their browser blocks the cookies of third parties."""

    def __init__(self, folder, cookie_rules=None):
        settings = {"cookie_controls_mode": 1, "content_settings": {"exceptions": {"cookies": cookie_rules or {}}}}
        write_files(folder, {"Default/Preferences": json.dumps({"profile": settings})})
        super().__init__(f"--user-data-dir={folder}")

    def text(self, frame=None):
        """Of the platform's frame, if the page has one. Empty while that loads."""
        with contextlib.suppress(WebDriverException):
            self.switch_to.default_content()
            if self.find_elements(By.TAG_NAME, "iframe"):
                self.switch_to.frame(0)
            return self.execute_script("return document.readyState == 'complete' ? document.body.innerText : ''")
        return ""

    def open(self, url, text):
        self.get(url)
        self.await_text(text)

    def send(self, button, text, **fields):
        form = self.shown("button", button).find_element(By.XPATH, "ancestor::form")
        for name, value in fields.items():
            form.find_element(By.NAME, name).send_keys(str(value))
        self.shown("button", button).click()
        self.await_text(text)


def test_from_registration_to_a_regrades_score(api, tmp_path):
    def version(second_answer):
        return make_zip(suite({"stdin": "a", "stdout": "a"}, {"stdin": "b", "stdout": second_answer}))
    write_files(tmp_path, {"first.zip": version("typo"), "second.zip": version("b"), **ECHO})
    with contextlib.closing(Platform(api)) as lms, Person(tmp_path / "usual") as person:
        person.open(f"{lms.url}/register?url={lms.invite()}", "Gradespool is registered")
        wait_until(lambda: person.title == "org.imsglobal.lti.close", "the message to the platform")

        person.open(lms.activity("teacher", TEACHER, "cs101"), "Connect <b>cs101</b>")
        person.send("Make the course", "This course has none yet")
        person.send("Upload", "Use lab", assignment="lab", description="First lab", file=tmp_path / "first.zip")
        person.send("Use lab", "LtiDeepLinkingResponse")
        link = json.loads(person.text().partition("\n")[0])
        [item] = link[f"{SPEC}lti-dl/claim/content_items"]
        assert (link["query"], link[f"{SPEC}lti-dl/claim/data"], link[f"{LTI}deployment_id"], item["title"],
                item["lineItem"]["scoreMaximum"]) == ("sesskey=1&id=2", "opaque", "1", "First lab", 100)
        activity = "cs101", "one", item["custom"]
        person.open(lms.activity("teacher", TEACHER, *activity), "Dates and rules")
        person.find_element(By.NAME, "enabled").click()
        person.send("Save", "Saved")

        person.open(lms.activity("sam", STUDENT, *activity), "Submit for a grade")
        person.send("Submit for a grade", "50%", file=tmp_path / "main.py")
        lms.await_gradebook("cs101-one", sam=50)

        staff = lms.launch("teacher", TEACHER, *activity).url.removesuffix("/assignment?id=lab")
        person.open(f"{staff}/publish?id=lab", "New version")
        person.send("Publish", "is published", file=tmp_path / "second.zip")
        assert lms.browser().post(f"{staff}/assignment?id=lab", files={"do": (None, "regrade")}).ok
        lms.await_gradebook("cs101-one", sam=100)
        person.open(f"{staff}/platform", "What students see")

        for flaw, message in FLAWS:
            person.open(lms.activity("sam", STUDENT, *activity, flaw=flaw), message)

        # This one keeps not even a partitioned cookie in the platform's frame.
        rules = {f"https://127.0.0.1:{api.stack.tls_port},https://localhost:*": {"setting": 2}}
        with Person(tmp_path / "strict", rules) as strict:
            strict.open(lms.activity("sam", STUDENT, *activity), "Open in a new window")
            strict.find_element(By.LINK_TEXT, "Open Gradespool").click()
            strict.switch_to.window(wait_until(lambda: strict.window_handles[1:], "a new window")[0])
            strict.await_text("100%")
