"""Running other programs, and measuring them."""
import fcntl
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence, Union

Command = Sequence[Union[str, int, float, Path]]
NOWHERE = Path(os.devnull)
PIPE_BYTES = 1 << 20  # what the aligner widens its pipes to
STARTED = time.perf_counter()


class BenchmarkError(Exception):
    """Its message is for the user."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the first process
    peak_bytes: int  # resident, of the largest process. Linux counts ours at the fork in it, so this script stays small
    log: str


def run(*commands: Command, output: Path = NOWHERE, timeout: Optional[float] = None) -> Cost:
    """Runs the commands as one pipeline, with the last one's stdout in `output`. Any failure raises."""
    lines = [[str(word) for word in command] for command in commands]
    brief = " | ".join(" ".join(map(os.path.basename, line)) for line in lines)
    sys.stderr.write(f"[{time.perf_counter() - STARTED:.0f} s] {brief.splitlines()[0][:100]}\n")
    with ExitStack() as stack:
        log, sink = stack.enter_context(tempfile.TemporaryFile()), stack.enter_context(output.open("wb"))
        started = time.perf_counter()
        processes: list["subprocess.Popen[bytes]"] = []
        for line in lines:
            source = processes[-1].stdout if processes else None
            target = sink.fileno() if line is lines[-1] else subprocess.PIPE
            processes.append(subprocess.Popen(line, stdin=source or subprocess.DEVNULL, stdout=target, stderr=log))
            if source:
                with source, suppress(OSError):
                    fcntl.fcntl(source, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        if timeout:
            alarm = threading.Timer(timeout, os.kill, (processes[0].pid, 9))
            alarm.start()
            stack.callback(alarm.cancel)
        ends = [os.wait4(process.pid, 0) for process in processes]
        seconds = time.perf_counter() - started
        log.seek(0)
        messages = log.read().decode(errors="replace")
    for process, (_, status, _) in zip(processes, ends):
        process.returncode = os.waitstatus_to_exitcode(status)
    if any(process.returncode for process in processes):
        raise BenchmarkError(f"status {max((process.returncode for process in processes), key=abs)} after "
                             f"{seconds:.0f} s from {' | '.join(map(shlex.join, lines))}\n{messages[-600:]}")
    usages = [usage for _, _, usage in ends]
    return Cost(seconds, usages[0].ru_utime + usages[0].ru_stime, max(u.ru_maxrss for u in usages) * 1024, messages)


@contextmanager
def watching_card(card: Optional[str]) -> Iterator[list[tuple[int, int]]]:
    """After the block, the list has samples of the first GPU's used bytes and its busy percentage."""
    samples: list[tuple[int, int]] = []
    query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.used,utilization.gpu", "--format=csv,noheader,nounits",
             "-lms", "400"]
    with tempfile.TemporaryFile("w+") as file, subprocess.Popen(query if card else ["true"], stdout=file) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
        watcher.wait()
        file.seek(0)
        fields = (line.strip().partition(", ") for line in file)
        samples += [(int(used) << 20, int(busy)) for used, _, busy in fields if used.isdigit() and busy.isdigit()]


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
