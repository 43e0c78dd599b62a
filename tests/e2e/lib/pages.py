"""Pages as a browser with no JavaScript has them."""
import re
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

MARKUP = "<img src=x onerror=alert(1)>"
INLINE = {"a", "b", "bdi", "code", "mark", "time"}


class Page(HTMLParser):
    """`text` has one space between words, and `forms` each form's hidden and filled fields, by what it does."""

    def __init__(self, api, reply):
        super().__init__()
        self.api, self.url, self.status, self.reply = api, reply.url, reply.status_code, reply
        self.pieces, self.links, self.forms, self.form = [], [], {}, {}
        self.is_html = reply.headers["Content-Type"].startswith("text/html")
        self.feed(reply.text if self.is_html else "")
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        fields = dict(attributes)
        self.pieces.append("" if tag in INLINE else " ")
        if tag == "a":
            self.links.append(urldefrag(urljoin(self.url, fields["href"])).url)
        elif tag == "form":
            self.form = {}
        elif tag == "select":
            self.select = fields["name"]
        elif tag == "option" and ("selected" in fields or self.select not in self.form):
            self.form[self.select] = fields["value"]
        elif tag == "input" and "value" in fields and (fields["type"] != "checkbox" or "checked" in fields):
            self.form[fields["name"]] = fields["value"]

    def handle_endtag(self, tag):
        self.pieces.append("" if tag in INLINE else " ")
        if tag == "form" and "once" in self.form:
            self.forms[self.form.get("do")] = self.form

    def handle_data(self, data):
        self.pieces.append(data)

    def open(self, view):
        """Another view of the same link."""
        return visit(self.api, re.match(r".*?/pages/\w+/[^/?]+", self.url)[0] + "/" + view)

    def send(self, action=None, file=None, **fields):
        """`file` is a name and its content."""
        parts = [(name, (None, str(value))) for name, value in (self.forms[action] | fields).items()]
        return visit(self.api, self.url, "POST", files=parts + [("file", file)] * bool(file))

    def ended(self):
        page = self
        while "<main data-live" in page.reply.text:
            page = visit(self.api, self.url, params={"wait": 10})
        return visit(self.api, self.url)


def visit(api, url, method="GET", **options):
    return Page(api, api.call(method, "", url=url, key=None, user=None, **options))


def link(api, route, key, user=None, person=None):
    reply = api.call("POST", route, key=key, user=user, headers={"X-Person": person})
    assert reply.status_code == 200, reply.text
    return reply.json()["url"]


def student_pages(course, user, assignment=""):
    return visit(course.api, link(course.api, f"/course-link?assignment={assignment}", course.key, user))


def staff_pages(course, assignment="", person="teacher", key=None):
    route = f"/staff-link?assignment={assignment}"
    return visit(course.api, link(course.api, route, key or course.staff_key, person=person))


def crawl(start):
    """Each page that links lead to, by its address. One order of each table is enough."""
    found, waiting = {start.url: start}, list(start.links)
    while waiting:
        url = waiting.pop()
        if url not in found and "sort=" not in url and "/pages/" in url:
            found[url] = visit(start.api, url)
            waiting += found[url].links
    return found
