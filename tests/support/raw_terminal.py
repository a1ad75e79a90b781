"""Drives the editor through a bare pseudo-terminal, to see the very bytes that it sends."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

PATIENCE = 60.0


class RawTerminal:
    """Runs `program WORDS` in `folder`, which also holds its config/, state/ and stderr."""

    def __init__(
        self, program: str, folder: Path, *words: object, env: dict[str, str] | None = None
    ) -> None:
        self.master, self.slave = os.openpty()
        self.shell_mode = termios.tcgetattr(self.slave)
        self.errors = folder / "stderr"
        self.resize(80, 24)
        settings = {
            "TERM": "xterm-256color",
            "LC_ALL": "C.UTF-8",
            "NO_COLOR": "",
            "HOME": str(folder),
            "INPUTRC": os.devnull,
            "XDG_STATE_HOME": f"{folder}/state",
            "XDG_CONFIG_HOME": f"{folder}/config",
        }
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                ["setsid", "--ctty", program, *map(str, words)],
                stdin=self.slave,
                stdout=self.slave,
                stderr=errors,
                cwd=folder,
                env=os.environ | settings | (env or {}),
            )

    def __enter__(self) -> RawTerminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def resize(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def signal(self, number: signal.Signals) -> None:
        self.process.send_signal(number)

    def send(self, keys: str | bytes) -> None:
        os.write(self.master, keys.encode() if isinstance(keys, str) else keys)

    def read(self, wait: float) -> bytes:
        """What arrives within `wait` seconds, returning with the first of it."""
        with contextlib.suppress(OSError):
            if select.select([self.master], [], [], wait)[0]:
                return os.read(self.master, 1 << 16)
        return b""

    def is_busy(self) -> bool:
        stat = Path(f"/proc/{self.process.pid}/stat").read_text()
        return stat.rpartition(")")[2].split()[0] in "RD"

    def drain(self) -> bytes:
        """All that is sent until the editor sleeps."""
        sent = b""
        while self.process.poll() is None:
            was_busy = self.is_busy()
            sent += (more := self.read(0.002))
            if not more and not was_busy:
                break
        return sent

    def press(self, keys: str) -> bytes:
        """Sends keys that change the screen, and returns the frame that answers them."""
        self.send(keys)
        return self.read(PATIENCE) + self.drain()

    def read_until(self, text: str) -> bytes:
        sent = b""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in sent:
            sent += (more := self.read(0.1))
            is_over = not more and self.process.poll() is not None
            assert not is_over and time.monotonic() < deadline, (
                f"no {text!r} after {sent[-2000:]!r}\n{self.errors.read_text()}"
            )
        return sent

    def read_to_exit(self) -> bytes:
        sent = b""
        deadline = time.monotonic() + PATIENCE
        while (more := self.read(0.05)) or self.process.poll() is None:
            sent += more
            assert time.monotonic() < deadline, f"no exit after {sent[-2000:]!r}"
        return sent + self.read(0)
