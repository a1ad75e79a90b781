"""Measures what a key costs the editor, on an 80x24 pseudo-terminal."""

from __future__ import annotations

import os
import select
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

QUIET_SECONDS = 0.02
PATIENCE_SECONDS = 60


@dataclass
class KeyCost:
    seconds: float  # Of the editor's CPU time, which waiting for its answer does not add to.
    bytes_sent: float


def read_answer(terminal: int, quiet: float = QUIET_SECONDS) -> int:
    """Waits for output, reads until it pauses, and returns its size."""
    size, wait = 0, float(PATIENCE_SECONDS)
    while select.select([terminal], [], [], wait)[0]:
        size += len(os.read(terminal, 1 << 16))
        wait = quiet
    if not size:
        raise TimeoutError("the editor did not answer")
    return size


def cpu_seconds(pid: int) -> float:
    """Reads a process's CPU clock, whose id is made as clock_getcpuclockid() makes it."""
    return time.clock_gettime((~pid << 3) | 2)


def scroll(program: str, model: Path, steps: int) -> KeyCost:
    """Moves the cursor down, one key at a time, from where the list starts to scroll."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    home = str(model.parent)
    env = {
        "TERM": "xterm-256color",
        "LC_ALL": "C.UTF-8",
        "XDG_CONFIG_HOME": home,
        "XDG_STATE_HOME": home,
    }
    with subprocess.Popen(
        [program, model], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    ) as editor:
        try:
            read_answer(ours, quiet=1)
            os.write(ours, b"j" * 30)
            read_answer(ours, quiet=0.5)
            start, sent = cpu_seconds(editor.pid), 0
            for _ in range(steps):
                os.write(ours, b"j")
                sent += read_answer(ours)
            return KeyCost((cpu_seconds(editor.pid) - start) / steps, sent / steps)
        finally:
            editor.kill()
            os.close(ours)
            os.close(theirs)
