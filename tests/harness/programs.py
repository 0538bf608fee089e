"""Child processes. A sanitizer's report from any of them is a failure."""

import os
import random
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SCOII_BUILD", ROOT / "build/debug")).resolve()
PATIENCE_S = 120

SANITIZER_STATUS = 99
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
STRICT = {
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:handle_abort=1",
    "LSAN_OPTIONS": f"suppressions={ROOT}/tests/tools/lsan.supp:print_suppressions=0",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
    "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:suppressions={ROOT}/tests/tools/tsan.supp",
    "G_DEBUG": "fatal-criticals",
    "G_SLICE": "always-malloc",
}

T = TypeVar("T")


def environment(extra: Mapping[str, Any] | None = None) -> dict[str, str]:
    """Ours without the user's own scoii settings."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SCOII_")}
    return STRICT | inherited | {k: str(v) for k, v in (extra or {}).items()}


def assert_no_report(output: str) -> None:
    if report := SANITIZER_REPORT.search(output):
        raise AssertionError(output[max(0, report.start() - 500) :][:8000])


def run(
    *command: object,
    check: bool = True,
    env: Mapping[str, Any] | None = None,
    timeout: float = PATIENCE_S,
    **options: Any,
) -> subprocess.CompletedProcess:
    """Captures the output, as text unless `text=False`. `options` are subprocess.run's."""
    options = {"text": True, "stdout": subprocess.PIPE} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stderr=subprocess.PIPE, env=environment(env), timeout=timeout, **options
    )
    said = done.stderr if options["text"] else done.stderr.decode(errors="replace")
    assert_no_report(said)
    failed = done.returncode != 0 if check else done.returncode < 0
    assert not failed, f"{' '.join(words)} ended with {done.returncode}:\n{said}"
    return done


def scoii(*arguments: object, **options: Any) -> subprocess.CompletedProcess:
    return run(BUILD / "scoii", *arguments, **options)


def wait_until(condition: Callable[[], T | None], timeout: float = PATIENCE_S) -> T:
    """Returns the first true value of `condition`."""
    deadline, pause = time.monotonic() + timeout, 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def free_port(count: int = 1) -> int:
    """The first of `count` consecutive ones, below those that the kernel hands out itself."""
    for _ in range(100):
        first = random.SystemRandom().randrange(20_000, 32_000)
        with ExitStack() as held, suppress(OSError):
            for port in range(first, first + count):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first
    raise OSError("no free port")


class Daemon:
    """A background process that can be started again. Every run appends to `log_path`."""

    def __init__(
        self, command: list[Any], log_path: Path, env: Mapping[str, Any] | None = None
    ) -> None:
        self.command, self.log_path, self.env = command, log_path, env
        self.process: subprocess.Popen | None = None
        self._log_start = 0

    def start(self) -> None:
        assert not self.running
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [str(word) for word in self.command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(self.env),
            )

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    @property
    def log(self) -> str:
        """What the latest run has written."""
        return self.log_path.read_bytes()[self._log_start :].decode(errors="replace")

    def assert_running(self) -> None:
        running, log = self.running, self.log
        assert_no_report(log)
        assert running, f"{self.command[0]} has ended:\n{log[-4000:]}"

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)
        if number == signal.SIGSTOP and self.process.returncode is None:
            # On a busy machine, other threads go on until the one that takes the signal has run.
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def end(self, number: int) -> int:
        """Sends a signal, also to a paused process. Returns the exit status, or 0 if none ran."""
        process, self.process = self.process, None
        if not process:
            return 0
        try:
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            return process.wait(PATIENCE_S)
        finally:
            process.kill()
            assert_no_report(self.log)

    def kill(self) -> None:
        self.end(signal.SIGKILL)
