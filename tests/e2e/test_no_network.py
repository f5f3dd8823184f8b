"""The program opens no connection, though htslib would for a name like a URL, or for a CRAM file's reference."""
import socket

import pytest

from harness import run, sample_pairs, tool, write_pairs


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_name_like_a_url_is_a_path(reference, listener, tmp_path):
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    folder = tmp_path / url
    folder.mkdir(parents=True)
    write_pairs(folder, sample_pairs(reference.contigs, 20, seed=1))
    (folder / "ref.fa").write_bytes(reference.path.read_bytes())
    tool("samtools", "import", "-1", "r1.fq", "-2", "r2.fq", "-o", "unaligned.cram", cwd=folder)

    def aligner(line, **options):
        environment = {"REF_PATH": url + "/%s", "REF_CACHE": tmp_path / "cache/%s", "no_proxy": "*", "TMPDIR": url}
        return run(*line.replace("URL", url).split(), "--device", "cpu", cwd=tmp_path, env=environment, **options)

    aligner("index URL/ref.fa")
    aligner("pair -x URL/ref.fa URL/r1.fq URL/r2.fq -o URL/plain.cram")
    aligner("pair -x URL/ref.fa URL/unaligned.cram --sort -o URL/sorted.cram")
    aligner("pair -x URL/ref.fa URL/r1.fq URL/r2.fq --shard 1/1 -o URL/shard.bam")
    aligner("merge -x URL/ref.fa URL/shard.bam --tmp-dir URL -o URL/merged.cram")
    for name in ("plain.cram", "sorted.cram", "merged.cram"):
        assert tool("samtools", "view", "-c", "-F", 4, "-T", "ref.fa", name, cwd=folder) == "40\n"
    assert (folder / "sorted.cram.crai").exists() and (folder / "merged.cram.crai").exists()

    tool("samtools", "reheader", "-i", "-c", f"sed 's|UR:.*|UR:{url}/ref.fa|'", "sorted.cram", cwd=folder)
    for name in ("plain.cram", "sorted.cram"):
        assert "--cram-reference" in aligner(f"pair -x URL/ref.fa URL/{name}", status=1).stderr
        assert aligner(f"pair -x URL/ref.fa URL/{name} --cram-reference URL/ref.fa").stdout.count("NM:i:") == 40
    assert aligner("merge -x URL/ref.fa URL/plain.cram").stdout.count("NM:i:") == 40
    assert "No such file" in aligner("single -x URL/ref.fa URL/absent.bam", status=1).stderr
