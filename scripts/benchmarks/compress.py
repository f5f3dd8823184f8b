"""usage: compress.py gzip|bgzf FILE > FILE.gz

Compresses on every core, with nothing but Python. `gzip` makes one ordinary deflate stream, as pigz does.
`bgzf` also reads a pipe.
"""
import mmap
import os
import struct
import sys
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, Iterator

LEVEL = 4  # bcl2fastq's default
BGZF_BLOCK = 65280
PIECE = 128 * BGZF_BLOCK  # what one thread takes at a time
CORES = len(os.sched_getaffinity(0))
WINDOW = 32768
RAW_DEFLATE = -15
GZIP_HEADER = b"\x1f\x8b\x08\x00\0\0\0\0\x00\x03"
BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\x00\xff\x06\x00BC\x02\x00"


def bgzf_block(text: bytes) -> bytes:
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE)
    body = deflater.compress(text) + deflater.flush() + struct.pack("<II", zlib.crc32(text), len(text))
    return BGZF_HEADER + struct.pack("<H", len(BGZF_HEADER) + len(body) + 1) + body


def bgzf_piece(text: bytes) -> bytes:
    return b"".join(bgzf_block(text[block:block + BGZF_BLOCK]) for block in range(0, len(text), BGZF_BLOCK))


def bgzf_pieces(file: BinaryIO, pool: ThreadPoolExecutor) -> Iterator[bytes]:
    pending: "deque[Future[bytes]]" = deque()
    while text := file.read(PIECE):
        pending.append(pool.submit(bgzf_piece, text))
        if len(pending) > CORES:
            yield pending.popleft().result()
    yield from (piece.result() for piece in pending)


def gzip_piece(text: mmap.mmap, start: int) -> bytes:
    """Refers back into the piece before it, so a reader can't start here any more than elsewhere."""
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE, zdict=text[max(start - WINDOW, 0):start])
    last = start + PIECE >= len(text)
    return deflater.compress(text[start:start + PIECE]) + deflater.flush(zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH)


def main(kind: str, path: str) -> None:
    with open(path, "rb") as file, ThreadPoolExecutor(CORES) as pool:
        out = sys.stdout.buffer
        if kind == "bgzf":
            out.writelines(bgzf_pieces(file, pool))
            out.write(bgzf_block(b""))
        else:
            text = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
            starts = range(0, len(text), PIECE)
            checksum = pool.submit(zlib.crc32, text)
            out.write(GZIP_HEADER)
            out.writelines(pool.map(lambda start: gzip_piece(text, start), starts))
            out.write(struct.pack("<II", checksum.result(), len(text) % 2**32))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("gzip", "bgzf"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
