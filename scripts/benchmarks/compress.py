"""usage: compress.py gzip|bgzf FILE > FILE.gz

Compresses on every core, with nothing but Python. `gzip` makes one ordinary deflate stream, as pigz does.
FILE may be a pipe.
"""
import os
import struct
import sys
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

LEVEL = 4  # bcl2fastq's default
BGZF_BLOCK = 65280
PIECE = 128 * BGZF_BLOCK  # what one thread takes at a time
CORES = len(os.sched_getaffinity(0))
WINDOW = 32768
RAW_DEFLATE = -15
GZIP_HEADER = b"\x1f\x8b\x08\x00\0\0\0\0\x00\x03"
LAST_BLOCK = b"\x03\x00"  # an empty one, which ends a deflate stream
BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\x00\xff\x06\x00BC\x02\x00"


def bgzf_block(text: bytes) -> bytes:
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE)
    body = deflater.compress(text) + deflater.flush() + struct.pack("<II", zlib.crc32(text), len(text))
    return BGZF_HEADER + struct.pack("<H", len(BGZF_HEADER) + len(body) + 1) + body


def bgzf_piece(text: bytes, _: bytes) -> bytes:
    return b"".join(bgzf_block(text[block:block + BGZF_BLOCK]) for block in range(0, len(text), BGZF_BLOCK))


def gzip_piece(text: bytes, before: bytes) -> bytes:
    """Refers back into the piece before it, so a reader can't start here any more than elsewhere."""
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE, zdict=before)
    return deflater.compress(text) + deflater.flush(zlib.Z_SYNC_FLUSH)


def main(kind: str, path: str) -> None:
    out, is_gzip = sys.stdout.buffer, kind == "gzip"
    pending: "deque[Future[bytes]]" = deque()
    before, checksum, size = b"", 0, 0
    out.write(GZIP_HEADER * is_gzip)
    with open(path, "rb") as file, ThreadPoolExecutor(CORES) as pool:
        while text := file.read(PIECE):
            pending.append(pool.submit(gzip_piece if is_gzip else bgzf_piece, text, before))
            if is_gzip:
                before, checksum, size = text[-WINDOW:], zlib.crc32(text, checksum), size + len(text)
            if len(pending) > CORES:
                out.write(pending.popleft().result())
        out.writelines(piece.result() for piece in pending)
    out.write(LAST_BLOCK + struct.pack("<II", checksum, size % 2**32) if is_gzip else bgzf_block(b""))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("gzip", "bgzf"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
