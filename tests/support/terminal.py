"""Drives the editor in a real terminal: a private tmux server."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import PROGRAM

PATIENCE = 20.0


def eventually(condition: Callable[[], object]) -> bool:
    """Waits for a condition: briefly as a rule, long enough on a busy machine."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


class Terminal:
    """Runs `onnxed WORDS` in `folder`, which also holds its config/ and state/."""

    def __init__(
        self,
        folder: Path,
        *words: object,
        locale: str = "C.UTF-8",
        size: tuple[int, int] = (80, 24),
        env: dict[str, str] | None = None,
    ) -> None:
        self.sockets = Path(tempfile.mkdtemp())  # A test's folder is too long a path for a socket.
        settings = {
            "LC_ALL": locale,
            "XDG_STATE_HOME": f"{folder}/state",
            "XDG_CONFIG_HOME": f"{folder}/config",
        } | (env or {})
        command = ["env", *(f"{k}={v}" for k, v in settings.items()), PROGRAM, *map(str, words)]
        self.tmux(
            *("start-server", ";", "set", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(folder)),
            "exec " + shlex.join(command),
        )
        self.pid = int(self.ask("pane_pid"))

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        shutil.rmtree(self.sockets)

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.sockets / "tmux"), *words]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    def ask(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def is_running(self) -> bool:
        try:
            return Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    def hang_up(self) -> None:
        """Gives the editor what a dropped connection does, and waits for it to end."""
        self.tmux("kill-server")
        assert eventually(lambda: not self.is_running()), "the editor outlived its terminal"

    def exit_status(self) -> int:
        assert eventually(lambda: not self.is_running()), "no exit:\n" + self.screen()
        os.kill(int(self.ask("pid")), signal.SIGCHLD)  # Our tmux can miss the one that it is sent.
        assert eventually(lambda: self.ask("pane_dead_status")), "no exit:\n" + self.screen()
        return int(self.ask("pane_dead_status"))

    def press(self, *keys: str) -> None:
        """Sends keys by their tmux names: j, Enter, C-r, Escape."""
        for key in keys:
            self.tmux("send-keys", "--", key)
            if key == "Escape":
                time.sleep(0.15)  # Or it and the next key would read as one sequence.

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def enter(self, text: str) -> None:
        self.type(text)
        self.press("Enter")

    def paste(self, text: str) -> None:
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def expect(self, *texts: str, absent: tuple[str, ...] = ()) -> str:
        """Waits until the screen shows all of `texts` and none of `absent`, and returns it."""
        screen = ""

        def is_shown() -> bool:
            nonlocal screen
            screen = self.screen()
            # Where a message wraps depends on the length of the temporary folder's path.
            seen = screen + screen.replace("\n", " ") + screen.replace("\n", "")
            return all(t in seen for t in texts) and not any(t in screen for t in absent)

        assert eventually(is_shown), f"wanted {texts} without {absent} on the screen:\n{screen}"
        return screen

    def save(self, path: Path) -> Path:
        self.enter(f":save {path.name}")
        assert eventually(path.exists), "nothing saved:\n" + self.screen()
        return path
