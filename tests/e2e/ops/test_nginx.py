"""The duties of nginx.conf.example."""
import http.client
import json
import socket
import ssl

import pytest
import requests

from helpers import ECHO


def from_address(stack, address, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", stack.port, source_address=(address, 0))
    connection.request(method, stack.prefix + path,
                       headers={name.replace("_", "-"): value for name, value in headers.items()})
    reply = connection.getresponse()
    assert reply.headers["Content-Type"] == "application/json"
    return reply.status, json.load(reply)


def test_tls_serves_the_api_and_nothing_older_than_1_2(api):
    assert api.get("/version", url=api.stack.tls_url, verify=api.stack.certificate).ok
    with pytest.raises(requests.exceptions.SSLError):
        api.get("/version", url=api.stack.tls_url)
    old = ssl.create_default_context(cafile=api.stack.certificate)
    old.set_ciphers("ALL:@SECLEVEL=0")
    with pytest.warns(DeprecationWarning):
        old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1_1
    with socket.create_connection(("127.0.0.1", api.stack.tls_port)) as plain:
        with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
            old.wrap_socket(plain, server_hostname="localhost")
    assert "plain HTTP" in api.get("/version", url=f"http://127.0.0.1:{api.stack.tls_port}").json()["error"]


@pytest.mark.parametrize("method, path", [("GET", "/version"), ("POST", "/submit"), ("PUT", "/assignments/x")])
def test_strangers_are_refused_whatever_they_claim(stack, method, path):
    assert from_address(stack, "127.0.0.2", path, method, X_API_Key=stack.staff_key, X_Forwarded_For="127.0.0.1",
                        X_Real_IP="127.0.0.1") == (403, {"error": "IP address not allowed"})
    assert from_address(stack, "127.0.0.2", "/health") == (200, {"status": "ok"})


def test_large_bodies_and_headers_are_refused_in_json(api):
    status, body = from_address(api.stack, "127.0.0.1", "/submit", "POST", Content_Length=str(53 << 20))
    assert status == 413 and "too large" in body["error"]
    reply = api.get("/queue", user="x" * 9000)
    assert reply.status_code == 400 and "headers are too large" in reply.json()["error"]


def first_refusal(send, most):
    for count in range(most):
        if (reply := send()).status_code == 429:
            assert reply.json()["error"].startswith("Rate limit exceeded") and reply.headers["Retry-After"]
            return count
    pytest.fail("no request was refused")


def test_submits_and_polls_have_separate_allowances_for_each_student(api):
    assert first_refusal(lambda: api.post("absent", ECHO), 100) >= 20
    assert api.post("absent", ECHO, user="a neighbour").status_code == 400
    assert api.post("absent", ECHO, key=api.new_key(course="another")).status_code == 400
    assert first_refusal(lambda: api.get("/queue"), 500) >= 60
    assert api.get("/queue", user="a neighbour").ok


def test_a_campus_behind_one_address_is_not_limited(api):
    for student in range(300):
        assert api.get("/queue", user=f"{api.user}-{student}").ok and api.get("/version", user=None).ok


def test_bad_keys_are_limited_by_address_and_good_ones_still_work(own_api):
    api = own_api()
    guesses = iter(range(200))
    assert first_refusal(lambda: api.post("x", ECHO, key=f"guess-{next(guesses)}", user=None), 200) >= 30
    assert api.get("/queue").ok


def test_a_stopped_program_is_a_json_503(own_api):
    api = own_api()
    assert api.stack.stop("api") == 0
    reply = api.get("/health")
    assert reply.status_code == 503 and "not answering" in reply.json()["error"]


def test_browsers_may_ask_first(api):
    reply = api.call("OPTIONS", "/submit", key=None, user=None)
    assert (reply.status_code, reply.text, reply.headers["Access-Control-Allow-Origin"]) == (200, "", "*")
    assert "X-Username" in reply.headers["Access-Control-Allow-Headers"]
