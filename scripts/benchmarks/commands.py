"""Running other programs, and measuring them."""
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Optional, Sequence, Union

Command = Sequence[Union[str, int, float, Path]]
NOWHERE = Path(os.devnull)


class BenchmarkError(Exception):
    """Its message is for the user."""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # resident, of the largest process
    log: str


def run(*commands: Command, output: Path = NOWHERE) -> Cost:
    """Runs the commands as one pipeline, with the last one's stdout in `output`. Any failure raises."""
    lines = [[str(word) for word in command] for command in commands]
    shown = " | ".join(shlex.join(line) for line in lines)
    print(f"+ {shown}", file=sys.stderr, flush=True)
    with ExitStack() as stack:
        log, sink = stack.enter_context(tempfile.TemporaryFile()), stack.enter_context(output.open("wb"))
        started = time.perf_counter()
        processes: list["subprocess.Popen[bytes]"] = []
        for line in lines:
            source = processes[-1].stdout if processes else None
            target = sink.fileno() if line is lines[-1] else subprocess.PIPE
            processes.append(subprocess.Popen(line, stdin=source or subprocess.DEVNULL, stdout=target, stderr=log))
            if source:
                source.close()
        peak_bytes = max(wait(process) for process in processes)
        seconds = time.perf_counter() - started
        log.seek(0)
        messages = log.read().decode(errors="replace")
    if any(process.returncode for process in processes):
        raise BenchmarkError(f"this failed: {shown}\n{messages[-2000:]}")
    return Cost(seconds, peak_bytes, messages)


def wait(process: "subprocess.Popen[bytes]") -> int:
    """Returns the process's peak memory. Linux counts ours at the fork in it, so this script must stay small."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return int(usage.ru_maxrss) * 1024


def capture(*commands: Command) -> str:
    with tempfile.NamedTemporaryFile("r") as file:
        run(*commands, output=Path(file.name))
        return file.read()


def ask(*command: str) -> Optional[str]:
    """What a quick command prints on either stream, or None when it is not installed."""
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    except FileNotFoundError:
        return None
