"""Chromium, driven as a person would, with no way out of this machine."""
import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from stack import wait_until

OPTIONS = ["--headless", "--disable-gpu", "--no-proxy-server", "--disable-background-networking", "--no-first-run",
           "--disable-component-update", "--disable-sync", "--ignore-certificate-errors", "--disable-dev-shm-usage",
           "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]


class Browser(webdriver.Chrome):
    def __init__(self, *arguments):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        for each in (*OPTIONS, *arguments, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(each)
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def emulate(self, width=1200, height=800, scheme="light"):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                             {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def shown(self, tag, text):
        """The first such element with that text that can be seen."""
        found = self.find_elements(By.XPATH, f'//{tag}[normalize-space() = "{text}"]')
        return next(each for each in found if each.is_displayed())

    def field(self, label):
        return self.find_element(By.ID, self.shown("label", label).get_attribute("for"))

    def text(self, frame=None):
        """Empty while one page gives way to the next, which can also make the driver lose a frame."""
        with contextlib.suppress(WebDriverException):
            if frame is not None:
                self.switch_to.default_content()
                self.switch_to.frame(frame)
            return self.one("body").text
        return ""

    def await_text(self, wanted, frame=None):
        try:
            return wait_until(lambda: wanted in (text := self.text(frame)) and text, wanted, 90)
        except TimeoutError:
            raise AssertionError(f"{wanted!r} is not in: {self.text()}") from None

    def complaints(self):
        """What the console has had since the last call: errors of scripts, and what the policy refused."""
        return [entry["message"] for entry in self.get_log("browser")]
