"""usage: compress.py gzip|bgzf FILE > FILE.gz

Compresses on every core, with nothing but Python. `gzip` makes one ordinary deflate stream, as pigz does.
"""
import mmap
import os
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

LEVEL = 4  # bcl2fastq's default
BGZF_BLOCK = 65280
PIECE = 128 * BGZF_BLOCK  # what one thread takes at a time
WINDOW = 32768
RAW_DEFLATE = -15
GZIP_HEADER = b"\x1f\x8b\x08\x00\0\0\0\0\x00\x03"
BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\x00\xff\x06\x00BC\x02\x00"


def bgzf_block(text: bytes) -> bytes:
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE)
    body = deflater.compress(text) + deflater.flush() + struct.pack("<II", zlib.crc32(text), len(text))
    return BGZF_HEADER + struct.pack("<H", len(BGZF_HEADER) + len(body) + 1) + body


def bgzf_piece(text: mmap.mmap, start: int) -> bytes:
    blocks = range(start, min(start + PIECE, len(text)), BGZF_BLOCK)
    return b"".join(bgzf_block(text[block:block + BGZF_BLOCK]) for block in blocks)


def gzip_piece(text: mmap.mmap, start: int) -> bytes:
    """Refers back into the piece before it, so a reader can't start here any more than elsewhere."""
    deflater = zlib.compressobj(LEVEL, wbits=RAW_DEFLATE, zdict=text[max(start - WINDOW, 0):start])
    last = start + PIECE >= len(text)
    return deflater.compress(text[start:start + PIECE]) + deflater.flush(zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH)


def main(kind: str, path: str) -> None:
    with open(path, "rb") as file, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        text = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        starts = range(0, len(text), PIECE)
        out = sys.stdout.buffer
        if kind == "bgzf":
            out.writelines(pool.map(lambda start: bgzf_piece(text, start), starts))
            out.write(bgzf_block(b""))
        else:
            checksum = pool.submit(zlib.crc32, text)
            out.write(GZIP_HEADER)
            out.writelines(pool.map(lambda start: gzip_piece(text, start), starts))
            out.write(struct.pack("<II", checksum.result(), len(text) % 2**32))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("gzip", "bgzf"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
