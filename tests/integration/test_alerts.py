"""watch --post: signed deliveries, in order, whatever is killed on the way."""

import base64
import hashlib
import hmac
import json
import ssl
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import shapely

from harness import BUILD, Daemon, Site, run, wait_until
from harness.tokens import write_private
from harness.watcher import Watcher
from reference import DAY, MINUTE, SECOND, Cell, Fix, Options

ROOMS = [
    Cell(name.lower(), shapely.box(10 * i, 0, 10 * i + 10, 10), name=name)
    for i, name in enumerate(["Ward", "Corridor"])
]
WARD, CORRIDOR = 5, 15
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


def now():
    return int(time.time() * 1000)


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, and then with `usual`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Delivery)
        self.statuses, self.usual, self.attempts = [], 204, []
        self.url = f"http://127.0.0.1:{self.server_port}/hook?key=hush"

    def accepted(self, secret=SECRET):
        """The messages as a receiver that follows Standard Webhooks takes them: each id once."""
        key = base64.b64decode(secret.removeprefix("whsec_"))
        found: dict[str, bytes] = {}
        for status, headers, body in list(self.attempts):
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            signature = base64.b64encode(hmac.digest(key, signed, hashlib.sha256)).decode()
            assert headers["webhook-signature"] == f"v1,{signature}"
            assert abs(int(headers["webhook-timestamp"]) - time.time()) < 3600
            assert headers["content-type"] == "application/json"
            if status // 100 == 2:
                assert found.setdefault(headers["webhook-id"], body) == body
        return [json.loads(body) for body in found.values()]


class Delivery(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        status = server.statuses.pop(0) if server.statuses else server.usual
        server.attempts.append((status, self.headers, body))
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as made:
        threading.Thread(target=made.serve_forever, args=[0.05], daemon=True).start()
        yield made
        made.shutdown()


@pytest.fixture
def post(tmp_path):
    """Starts scoii watch --post, with its state in the test's folder."""
    with ExitStack() as started:

        def start(site, url, *arguments, secret=SECRET, **env):
            command = [BUILD / "scoii", "watch", site.name, "--post", url, *arguments]
            if secret:
                command += ["--secret-file", write_private(tmp_path / "secret", f"{secret}\r\n")]
            env |= {"SCOII_SERVER": site.server.address, "XDG_STATE_HOME": tmp_path / "state"}
            poster = Daemon(command, tmp_path / "log", env)
            started.callback(poster.kill)
            poster.start()
            wait_until(lambda: not poster.running or "Watching" in poster.log)
            poster.assert_running()
            return poster

        yield start


def test_killing_either_end_loses_no_event(start_server, new_store, store_kind, receiver, post):
    site = Site(start_server(store=new_store(store_kind)), "clinic")
    site.plan(ROOMS)
    poster = post(site, receiver.url, "--jitter=0s", "--accuracy=0", "--max-gap=1d")
    start = now() - DAY // 2
    want: list[tuple[str, str]] = []

    def cross(times):
        for _ in range(times):
            step = (len(want) + 1) // 2
            site.ingest(
                [Fix('an "ann"', start + step * MINUTE, "1", [WARD, CORRIDOR][step % 2], 5)]
            )
            names = [ROOMS[(step + i) % 2].name for i in (1, 0)]
            want.extend([("exit", names[0]), ("enter", names[1])][step == 0 :])

    def check():
        wait_until(lambda: not poster.running or len(receiver.accepted()) >= len(want))
        assert [(row["event"], row["name"]) for row in receiver.accepted()] == want

    receiver.statuses = [500, 307, 204, 429]
    cross(3)
    check()
    assert "answered 500" in poster.log and "hush" not in poster.log and "ann" not in poster.log
    row = receiver.accepted()[1]
    assert row | {"time": ""} == {
        "site": "clinic",
        "time": "",
        "event": "exit",
        "object": 'an "ann"',
        "cell": "ward",
        "name": "Ward",
        "duration_s": 60,
    }

    for fold in False, True:
        receiver.usual = 503
        cross(2)
        wait_until(lambda: receiver.attempts[-1][0] == 503)
        poster.kill()
        cross(2)
        if fold:
            site.compact()
        site.server.kill()
        site.server.start()
        receiver.usual = 200
        poster.start()
        check()

    site.server.kill()
    site.server.start()
    cross(2)
    check()


def test_over_fires_once_and_clears_once(site, receiver, post):
    site.plan(ROOMS)
    arguments = "--over=1", "--cell=Ward", "--jitter=0s", "--accuracy=0", "--max-gap=1d"
    poster, start = post(site, receiver.url, *arguments, secret=None), now() - 60 * MINUTE
    [secret] = (poster.log_path.parent / "state/scoii").glob("secret-*")
    assert str(secret) in poster.log and secret.stat().st_mode & 0o077 == 0

    def move(name, x, minute):
        site.ingest([Fix(name, start + minute * MINUTE, "1", x, 5)])

    def told(count):
        wait_until(lambda: len(receiver.accepted(secret.read_text().strip())) >= count)
        return [
            (row["event"], row["heads"]) for row in receiver.accepted(secret.read_text().strip())
        ]

    for name in "abc":
        move(name, WARD, 0)
    assert told(1)[0][0] == "over"
    poster.kill()
    # It falls back and passes again at one instant, which gives two rows that are alike.
    for name, x in ("c", CORRIDOR), ("b", CORRIDOR), ("d", WARD), ("a", CORRIDOR):
        move(name, x, 1)
    poster.start()
    assert told(4)[-3:] == [("clear", 1), ("over", 2), ("clear", 1)]


def test_https_is_verified(site, post, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    run(
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-nodes", "-subj", "/CN=hook", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", key, "-out", certificate),
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    site.plan(ROOMS)
    with Receiver() as receiver:
        receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
        threading.Thread(target=receiver.serve_forever, args=[0.05], daemon=True).start()
        url = receiver.url.replace("http:", "https:")
        poster = post(site, url)
        site.ingest([Fix("ann", now(), "1", WARD, 5)])
        wait_until(lambda: "certificate" in poster.log)
        poster.kill()
        assert not receiver.attempts
        post(site, url, CURL_CA_BUNDLE=certificate)
        assert wait_until(receiver.accepted)[0]["object"] == "ann"
        receiver.shutdown()


def test_a_receiver_that_is_gone_ends_it(site, receiver, post):
    site.plan(ROOMS)
    receiver.usual = 410
    poster = post(site, receiver.url)
    site.ingest([Fix("ann", now(), "1", WARD, 5)])
    wait_until(lambda: not poster.running)
    assert poster.process.returncode == 1 and "wants no more" in poster.log


def test_mistakes_are_named(site, receiver, tmp_path):
    short, place = write_private(tmp_path / "short", "hunter2"), tmp_path / "place"
    place.write_text("not a token")
    to_us = ["--post", receiver.url]
    mistakes: list[tuple[list, str]] = [
        (["--post", receiver.url.removeprefix("http://")], "begins with https://"),
        (["--post", f"file://{tmp_path}/out"], "begins with https://"),
        # The receiver's own port, by an address that is not a loopback one.
        (["--post", receiver.url.replace("127.0.0.1", "0.0.0.0")], "--insecure"),
        ([*to_us, "--secret-file", short], "openssl rand -base64"),
        ([*to_us, "--secret-file", tmp_path / "missing"], "missing"),
        ([*to_us, "--positions"], "too quickly"),
        ([*to_us, "--resume", place], f"{place} holds no place"),
        (["--secret-file", short], "needs --post"),
        (["--over", "many"], "not a number"),
        (["--over", "-1"], "not a number"),
        (["--over", "3", "--snapshot"], "leave out --snapshot"),
        (["--count", "--sort", "heads"], "--sort needs a table that ends"),
        ([*to_us, "--top", "3"], "--top needs a table that ends"),
    ]
    for arguments, words in mistakes:
        env = {"XDG_STATE_HOME": tmp_path / "state"}
        done = site.server.scoii("watch", site.name, *arguments, check=False, env=env)
        assert done.returncode == 1 and words in done.stderr, arguments
    assert not receiver.attempts


@pytest.mark.parametrize("error", [0, 1.5])
def test_a_tag_that_leaves_coverage_gives_its_exit_before_max_gap(site, rng, error):
    site.plan(ROOMS)
    site.call("SetLabels", labels=[{"object": n, "key": "kind", "value": "chair"} for n in "abc"])
    settings = ("max_gap", DAY), ("jitter", 2 * SECOND), ("accuracy", error)
    options, start = Options(settings, only=("kind=chair",)), now() - 60 * MINUTE

    def trip(name, xs, first=0):
        spots = [(x + rng.gauss(0, error / 3), 5 + rng.gauss(0, error / 3)) for x in xs]
        return [Fix(name, start + (first + i) * 300, "1", *at) for i, at in enumerate(spots)]

    def told(watcher, name):
        return [(e["kind"], e["presumed"]) for e in watcher.events if e["object"] == name]

    with (
        Watcher(site, options, cells=["Ward"]) as alerts,
        Watcher(site, options, cells=["Ward"], snapshot=True) as listing,
    ):
        listing.until(lambda: listing.resets)
        leaving = [WARD] * 1000 + [19] * 2
        site.ingest(trip("c", [WARD] * 1000 + [10.5] * bool(error)) + trip("staff", leaving))
        site.ingest(trip("a", leaving) + trip("b", leaving))
        alerts.until(lambda: len(alerts.events) >= 5)
        assert told(alerts, "a") == told(alerts, "b") == [("enter", False), ("exit", True)]

        # One is found again where it went, and the other comes straight back.
        site.ingest(trip("b", [WARD] * 400, len(leaving)) + trip("a", [19] * 1000, len(leaving)))
        alerts.until(lambda: len(told(alerts, "b")) == 3)
        listing.until(lambda: len(told(listing, "a")) > 1)
    assert told(alerts, "c") == [("enter", False)] and told(alerts, "b")[2][0] == "enter"
    assert not any(event["presumed"] for event in listing.events) and not listing.misfits
    [presumed], [certain] = (
        [e for e in w.events if (e["object"], e["kind"]) == ("a", "exit")]
        for w in (alerts, listing)
    )
    assert presumed["time"] == start + 300_000
    assert error or presumed | {"presumed": False} == certain
