"""The pages in a real browser."""
import contextlib
import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from course import Course, answer
from helpers import ANSWER_GRADER, suite, write_files
from pages import MARKUP, crawl, link, staff_pages, student_pages

pytestmark = pytest.mark.slow

# What sticks out of the window, was given no label, or is a word or a number that has been broken over two lines.
FLAWS = """
    const flaws = [...document.querySelectorAll("input:not([type=hidden]), select")]
        .filter((each) => !each.labels.length).map((each) => `no label: ${each.name}`);
    if (document.documentElement.scrollWidth > innerWidth) flaws.push("too wide");
    for (const cell of document.querySelectorAll(".number")) {
        const range = document.createRange();
        range.selectNodeContents(cell);
        if (range.getBoundingClientRect().height > 30) flaws.push(`broken: ${cell.textContent}`);
    }
    return flaws;"""


@pytest.fixture(scope="module")
def chromium():
    from browser import Browser  # Selenium is installed only for the slow tests
    with Browser() as running:
        yield running


@pytest.fixture
def browser(chromium):
    chromium.emulate()
    chromium.complaints()
    return chromium


@contextlib.contextmanager
def platform(folder, url):
    """Another site, whose page frames `url`."""
    write_files(folder, {"index.html": f'<iframe src="{url}" width="900" height="900"></iframe>'})
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://localhost:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_double_click_in_a_frame_spends_one_attempt(api, browser, tmp_path):
    course = Course(api)
    course.publish("lab", attempts=2)
    work = write_files(tmp_path / "work", answer(40)) / "answer.txt"
    for number, pause in enumerate((0, 10, 30, 80)):
        user = f"student-{number}"
        with platform(tmp_path / "site", link(api, "/assignments/lab/upload-link", course.key, user)) as site:
            browser.get(site)
        browser.switch_to.frame(0)
        browser.field("Files, or a zip").send_keys(str(work))
        # By timers in the page, since the driver repeats its own actions if the first click replaces the page.
        browser.execute_script("const [button, pause] = arguments;"
                               "for (const delay of [200, 200 + pause]) setTimeout(() => button.click(), delay)",
                               browser.shown("button", "Submit for a grade"), pause)
        browser.await_text("40%", frame=0)
        browser.execute_script("document.body.remove(); setTimeout(() => location.reload(), 100)")
        browser.await_text("40%", frame=0)
        assert course.get("/assignments/lab/submissions", user)["attempts_left"] == 1


def test_a_folder_is_dropped_and_handed_in_by_keyboard(api, browser, tmp_path):
    from selenium.webdriver import ActionChains, Keys
    course = Course(api)
    course.publish("lab", due="2099-01-01 12:00")
    folder = write_files(tmp_path / "my work", answer(70) | {"src/a.c": "", ".git/config": ""})
    browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    browser.get(student_pages(course, "sam", "lab").url)
    assert "Thu 1 Jan 2099, 12:00 CET (Thu 20:00 your time)" in browser.text()
    place = browser.execute_script("const picker = document.querySelector('.drop'); picker.scrollIntoView();"
                                   "const box = picker.getBoundingClientRect(); return {x: box.x + 9, y: box.y + 40}")
    for step in ("dragEnter", "dragOver", "drop"):
        browser.execute_cdp_cmd("Input.dispatchDragEvent", place | {
            "type": step, "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1}})
    chosen = browser.await_text("To be sent")
    assert "my work/src/a.c" in chosen and ".git" not in chosen
    for _ in range(9):
        if browser.switch_to.active_element.text != "Submit for a grade":
            ActionChains(browser).send_keys(Keys.TAB).perform()
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    browser.await_text("70%")
    browser.shown("a", "Files").click()
    assert "src/a.c" in browser.await_text("Download unpacked") and browser.complaints() == []


def test_every_page_fits_a_phone_in_the_dark_when_empty_and_with_hostile_names(api, browser):
    course, user = Course(api), MARKUP + "w" * 150
    wide = "-1234567890 " * 20
    task = {"README.md": f"|{wide}|{user}|\n|-|-|\n\n    {wide}"}
    course.publish("a" * 50, suite({"name": user, "stdout": wide}) | task,
                   description=user, due="2099-01-01", close="2099-02-01", attempts=5, late_penalty={"percent": 5})
    browser.emulate(320, 640, "dark")

    def look():
        pages = crawl(staff_pages(course, person=user + "2")) | crawl(student_pages(course, user))
        for url in (url for url, page in pages.items() if page.is_html):
            browser.get(url)
            browser.execute_script("document.querySelectorAll('details').forEach((each) => each.open = true)")
            assert browser.execute_script(FLAWS) == [] and browser.complaints() == [], url
    look()
    course.roster(f"username,name\n{user},{user}")
    for source in ("print(", f"print('{wide}1')"):
        course.grade("a" * 50, user, {f"{user}.py": source})
    course.ctl("adjust", "a" * 50, user, "+1", "--comment", user)
    look()
    assert browser.one("body").value_of_css_property("background-color") == "rgba(16, 20, 24, 1)"


def test_a_live_report_says_when_it_loses_the_server_and_goes_on(own_api, browser):
    api = own_api()
    course = Course(api)
    course.publish("lab", ANSWER_GRADER)
    form = student_pages(course, "sam", "lab")
    api.stack.stop("graderd")
    browser.get(form.send(file=("answer.txt", "300")).url)
    browser.await_text("Waiting: number 1")
    api.stack.stop("api")
    browser.await_text("The server is not answering")

    # What nginx refuses by itself is a page too, and leaves no link in a log.
    refusals = [form.send(file=("a", "1")), form.send(file=("a", bytes(60 << 20))),
                *(form.send(file=("a", "1")) for _ in range(25))]
    assert {page.status for page in refusals} == {503, 413, 429}
    assert all("That did not work" in page.text and page.links == [form.url] for page in refusals)
    api.stack.start_api()
    api.stack.start_graderd()
    browser.await_text("30%")
    api.stack.stop("web")
    signature = form.url.split("/")[-2].partition(".")[2]
    assert [path.name for path in api.stack.folder.glob("*.log") if signature in path.read_text()] == []
