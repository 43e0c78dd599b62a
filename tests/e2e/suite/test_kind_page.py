import pytest

from helpers import detail, suite, verdicts

pytestmark = pytest.mark.slow

SITE = {
    "index.html": """<!doctype html><meta charset=utf-8><link rel=stylesheet href=css/site.css>
        <h1> To   do </h1><form><input id=item><button>Add</button></form><ul></ul><p id=later hidden>Done</p>
        <a href=about.html>About</a><script type=module src=js/app.js></script>""",
    "about.html": "<h1>About us</h1>",
    "css/site.css": "h1 { color: #f00; font-size: 2em; font-weight: 700 }",
    "js/app.js": """
        import {add} from "./list.js";
        document.querySelector("form").onsubmit = (event) => {
            event.preventDefault();
            if (!item.value) alert("empty"); else add(item.value);
            item.value = "";
            setTimeout(() => later.hidden = false, 1500);
        };""",
    "js/list.js": 'export const add = (text) => document.querySelector("ul").innerHTML += `<li>${text}</li>`;',
}


def page(*steps):
    return {"page": "index.html", "steps": steps}


def test_a_site_of_several_files_is_looked_at_and_used(local):
    report = local.grade(suite(
        page({"select": "h1", "text": "To do", "css": {"color": "red", "font-size": "32px", "font-weight": "bold"}},
             {"select": "a", "attributes": {"href": "about.html"}}, {"select": "li", "count": 0}),
        page({"select": "#later", "visible": False}, {"click": "button"}, {"type": "thé", "into": "#item"},
             {"select": "#item", "value": "thé"}, {"click": "button"}, {"type": "milk\n", "into": "#item"},
             {"select": "li", "count": 2, "text": "thé"}, {"wait": "1500ms"}, {"select": "#later", "visible": True}),
        page({"click": "a"}, {"select": "h1", "contains": "About"})), SITE)
    assert verdicts(report) == ["passed"] * 3, report


def test_failures_say_what_was_seen(local):
    broken = SITE | {
        "js/app.js": "document.querySelector('button').onclick = (event) => { event.preventDefault(); oops(); }"}
    tests = local.grade(suite(
        page({"select": "h1", "css": {"color": "blue"}}), page({"click": "#absent"}), page({"click": "#later"}),
        page({"click": "button"}, {"select": "li", "count": 1}), {"page": "other.html", "steps": [{"select": "p"}]}),
                        broken)["tests"]
    assert [test["message"] for test in tests] == [
        'The color of h1 is "rgb(255, 0, 0)", but should be "blue".', "No element matches #absent.",
        "#later should be visible.", "0 elements match li, but 1 should.", "Your submission has no other.html."]
    assert detail(tests[3], "After") == "click button\n" and "oops is not defined" in detail(tests[3], "Your script")


def test_a_page_cannot_lie_and_an_endless_script_loses_its_test(local):
    liar = "<script>document.querySelectorAll = () => [document.createElement('h1')]</script>"
    reports = local.grade_all(suite(page({"select": "h1"}), limits={"time": "1s"}), {"index.html": liar},
                              {"index.html": "<h1></h1><script>for (;;);</script>"})
    assert [verdicts(report) for report in reports] == [["wrong_output"], ["time_limit"]]


@pytest.mark.parametrize("step, message", [
    ({"select": "h1["}, "not a valid selector"),
    ({"select": "h1", "css": {"colour": "red"}}, "no value of a CSS property"),
    ({"type": "x"}, "'type' with 'into'")])
def test_mistakes_in_steps_fail_the_publish(local, step, message):
    assert message in local.refusal(suite(page(step)))
