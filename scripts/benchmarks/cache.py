"""Files in the work folder that are made once. An interrupted run leaves none that looks whole."""
import hashlib
import shutil
import threading
from pathlib import Path
from typing import Callable

LOCKS: dict[Path, threading.Lock] = {}


def fingerprint(*paths: Path) -> str:
    """Changes when any of the files does."""
    facts = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:10]


def cached(folder: Path, make: Callable[[Path], object], key: str = "") -> Path:
    """Has `make` fill `folder`, unless it has already done so for the same `key`."""
    done = folder / "done"
    with LOCKS.setdefault(folder, threading.Lock()):
        if not done.exists() or done.read_text() != key:
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir(parents=True)
            make(folder)
            done.write_text(key)
    return folder
