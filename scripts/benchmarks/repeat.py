"""Long inputs from short lanes. A gzip lane's copies are members of one file, as `cat` would join them."""
import mmap
import os
import shutil
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from .commands import BenchmarkError
from .programs import Reads

PIECE_BYTES = 1 << 28  # what one process copies at a time


def clear(folder: Path, *kept: Path) -> None:
    folder.mkdir(exist_ok=True)
    for path in set(folder.iterdir()) - set(kept):
        path.unlink()


def fill(source: Path, header: int, target: Path, start: int) -> None:
    """Through a mapping, as write() admits one process to a file at a time."""
    body = source.stat().st_size - header
    with source.open("rb", buffering=0) as lane, target.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        at, end = start, min(start + PIECE_BYTES, len(mapping))
        while at < end:
            lane.seek(at if at < header else header + (at - header) % body)
            at += lane.readinto(memoryview(mapping)[at:end]) or 0


def in_files(folder: Path, lane: Reads, copies: int) -> tuple[Path, ...]:
    """Writes over the files that it last left in `folder`, which is much faster than freeing and taking memory."""
    targets = tuple(folder / (f"{mate}.bam" if lane.header else f"r{mate}") for mate in range(1, len(lane.files) + 1))
    clear(folder, *targets)
    sizes = [lane.header + copies * (path.stat().st_size - lane.header) for path in lane.files]
    if sum(sizes) - sum(path.stat().st_size for path in folder.iterdir()) > shutil.disk_usage(folder).free:
        raise BenchmarkError(f"{folder.parent} has no room for {sum(sizes) / 1e9:.0f} GB of reads")
    for target, size in zip(targets, sizes):
        with target.open("ab") as file:
            file.truncate(size)
    pieces = [(source, lane.header, target, start) for start in range(0, max(sizes), PIECE_BYTES)
              for source, target in zip(lane.files, targets)]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(fill, *zip(*pieces)))
    return targets


def in_pipes(folder: Path, lane: Reads, copies: int) -> tuple[Path, ...]:
    """Takes no room, and can be read once."""
    def feed(source: Path, target: Path) -> None:
        with suppress(BrokenPipeError), target.open("wb") as pipe, source.open("rb") as file:
            for _ in range(copies):
                at = 0
                while sent := os.sendfile(pipe.fileno(), file.fileno(), at, PIECE_BYTES):
                    at += sent

    clear(folder)
    for source in lane.files:
        os.mkfifo(folder / source.name)
        threading.Thread(target=feed, args=(source, folder / source.name), daemon=True).start()
    return tuple(folder / source.name for source in lane.files)
