"""The command line: help, mistakes, exit codes, how options combine, and the log."""
import os
import pty
import re
import shutil

import pytest

from harness import Read, run, sample_pairs, substitute, write_fastq, write_pairs

COMMANDS = ("index", "single", "pair", "mem", "merge")


def test_version():
    assert re.fullmatch(r"aligner \d+\.\d+\.\d+\n", run("--version").stdout)


def test_overview_lists_commands_and_exit_codes():
    text = run("--help").stdout
    assert all(f"\n  {word} " in text for word in (*COMMANDS, "info", 0, 1, 2))
    bare = run(status=2)
    assert (bare.stdout, bare.stderr) == ("", text)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_usage_then_example_then_common_options(command):
    text = run(command, "--help" if command == "mem" else "-h").stdout
    assert text.startswith(f"Usage: aligner {command} ")
    assert text.index("Example:") < text.index("Common options:") < text.index("--threads") < text.index("--device")
    assert max(map(len, text.splitlines())) <= 100
    assert run("help", command).stdout == text


@pytest.mark.parametrize("line, message", [
    ("idnex ref.fa", "did you mean 'index'?"),
    ("paired a b", "did you mean 'pair'?"),
    ("frobnicate", "'aligner --help' lists the commands"),
    ("--verison", "did you mean '--version'?"),
    ("version", "did you mean '--version'?"),
    ("--hlep", "did you mean '--help'?"),
    ("help pari", "did you mean 'pair'?"),
    ("-t 4 pair a b", "a command must come before '-t'"),
    ("single --thraeds 2 a", "did you mean '--threads'?"),
    ("single --thread=2 a", "unknown option '--thread'; did you mean '--threads'?"),
    ("single -device cpu a", "did you mean '--device'?"),
    ("single -z a", "unknown option '-z'; see 'aligner single --help'"),
    ("single --insert 1,2 a", "--insert is not an option of 'single'"),
    ("single --phred64=yes a", "--phred64 takes no value"),
    ("single a -o", "-o needs a value"),
    ("single a --output=", "--output was given an empty value"),
    ("single", "usage: aligner single [options] reads.fq"),
    ("pair ref.fa a b", "-x names the reference"),
    ("pair a", "needs two files, or one with --interleaved"),
    ("pair --interleaved a b", "--interleaved takes one file"),
    ("info ref.fa", "usage: aligner info [options] (-x names the reference)"),
    ("merge", "usage: aligner merge"),
    ("index a b", "usage: aligner index"),
    ("index -t 0 a", "-t/--threads takes a whole number from 1 to"),
    ("single -t 2x a", "not '2x'"),
    ("single -t 99999999999999999999 a", "takes a whole number"),
    ("single -B -4 a", "-B/--mismatch takes a small whole number"),
    ("single -A 3000 a", "16"),
    ("single -L 1,2,3 a", "-L/--clip-penalty takes"),
    ("single --device tpu a", "takes auto|gpu|cpu, not 'tpu'"),
    ("single --gpus 0, a", "takes card numbers"),
    ("single --gpus 0 --device cpu a", "contradict"),
    ("single --seeding gpu --device cpu a", "contradict"),
    ("single --gpu-memory 14 a", "a size with its unit"),
    ("single --gpu-memory nanG a", "a size with its unit"),
    ("single --max-clip 5 a", "takes LEFT,RIGHT"),
    ("single --max-clip 5,5 --end-to-end a", "contradict"),
    ("single --max-mismatches 5 a", "from 0 to 4"),
    ("single --max-hits 5 a", "needs --report"),
    ("single --compression-level 10 a", "from 0 to 9"),
    ("pair --insert 500,100 a b", "500 is more than 100"),
    ("pair --insert 0,99999 a b", "from 0 to 20000"),
    ("pair --batch-size 262145 a b", "from 1 to 262144"),
])
def test_a_wrong_command_line_gets_one_line_and_status_2(line, message, tmp_path):
    result = run(*line.split(), status=2, cwd=tmp_path)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == "" and not os.listdir(tmp_path)


def test_an_empty_file_name_is_a_wrong_command_line():
    assert "file name 3 is empty" in run("mem", "ref.fa", "r1.fq", "", status=2).stderr


def test_a_failed_run_has_status_1(reference, tmp_path):
    result = run("single", "-x", reference.path, tmp_path / "new\nline.fq", status=1)
    assert re.search(r"^aligner: error: .*new\?line\.fq", result.stderr, re.MULTILINE)


def test_help_to_a_full_disk_fails():
    with open("/dev/full", "w") as full:
        assert "No space left" in run("--help", stdout=full, status=1).stderr


def test_the_three_commands_work_as_typed(reference, tmp_path):
    shutil.copy(reference.path, tmp_path / "ref.fa")
    write_pairs(tmp_path, sample_pairs(reference.contigs, 50, 1))
    run("index", "ref.fa", cwd=tmp_path)
    single = run("single", "r1.fq", cwd=tmp_path)
    assert single.stdout.count("\tAS:i:") == 50
    pair = run("pair", "r1.fq", "r2.fq", "-o", "out.sam", cwd=tmp_path, env={"POSIXLY_CORRECT": 1})
    assert pair.stdout == "" and (tmp_path / "out.sam").read_text().count("\tAS:i:") == 100
    assert re.match(r"aligner: index: \S*ref\.fa\.alx\naligner: device: [CG]PU", pair.stderr)


def test_a_file_name_may_start_with_a_dash(reference, tmp_path):
    write_fastq(tmp_path / "-t", [Read("a", reference["chr1"][:80])])
    assert "\t80M\t" in run("single", "-x", reference.path, "--device", "cpu", "--", "-t", cwd=tmp_path).stdout


@pytest.mark.parametrize("options, score", [
    ("", 99 - 4),
    ("-B 3", 99 - 3),
    ("-A 2", 2 * 99 - 8),
    ("-B 3 -A 2", 2 * 99 - 3),
    ("--preset soap3", 99 - 2),
    ("--preset soap3 -A 3", 3 * 99 - 6),
    ("-B 5 --preset soap3", 99 - 5),
])
def test_match_scales_what_is_not_given_and_options_override_the_preset(reference, options, score):
    (record,) = reference.single([Read("a", substitute(reference["chr1"][500:600], 50))], *options.split())
    assert (record.cigar, record.tags["AS"]) == ("100M", score)


def test_match_scales_the_threshold(reference):
    read = [Read("a", reference["chr1"][500:525])]
    assert reference.single(read, "-A", 2)[0].unmapped
    assert not reference.single(read, "-A", 2, "-T", 30)[0].unmapped


def test_the_summary_counts_reads(reference):
    pairs = sample_pairs(reference.contigs, 600, 2, substitutions=0) + [(Read("n", "N" * 50), Read("n", "N" * 50))]
    log = reference.pair(pairs, "--insert", "0,1000").log
    assert "insert size: FR, proper from 0 to 1000 (given)" in log
    assert "reads: 1,202 in all, 1,200 mapped (99.83%), 1,200 in proper pairs (99.83%), 0 split" in log
    assert re.search(r"start-up [\d.]+ s; then [\d,]+ pairs/s; peak memory [\d.]+ GiB\n$", log)
    assert "\r" not in log and "\x1b" not in log
    profile = reference.pair(pairs, "--insert", "0,1000", "--profile").log
    assert re.search(r"peak memory .*\n.*encode [\d.]+, write .*\n.*page faults\n.*CPU seconds by stage", profile)


def test_the_proper_share_is_of_the_paired_reads_as_in_flagstat(reference, tmp_path):
    pairs = sample_pairs(reference.contigs, 40, 2, substitutions=0)
    reads = [read for pair in pairs[:10] for read in pair] + [first for first, _ in pairs[10:]]
    log = reference.mem("-p", reads=[write_fastq(tmp_path / "r.fq", reads)]).log
    assert "50 in all, 50 mapped (100.00%), 20 in proper pairs (100.00%)" in log


def test_pipelines_can_read_the_version_from_the_usage():
    version, usage = run("--version").stdout.split()[1], run(status=2).stderr
    assert re.findall(r"(?m)^Version: (.*)", usage) == [version]
    assert usage.split("Version: ")[-1].split("Contact:")[0].strip() == version


def test_bam_is_not_written_to_a_terminal(reference, tmp_path):
    reads = write_fastq(tmp_path / "reads.fq", [])
    master, terminal = pty.openpty()
    try:
        assert "terminal" in run("single", "-x", reference.path, "--format", "bam", reads, stdout=terminal,
                                 status=1).stderr
    finally:
        os.close(master)
        os.close(terminal)


@pytest.mark.parametrize("options, ending", [((), "alx"), (("--bisulfite",), "alxb")])
def test_index_takes_bwas_prefix(reference, tmp_path, options, ending):
    run("index", "-p", "genome", reference.path, "--device", "cpu", *options, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [f"genome.{ending}"]
    assert "SN:chr2" in run("mem", "genome", "/dev/null", "--device", "cpu", *options, cwd=tmp_path).stdout
    assert "drop one" in run("index", "-p", "a", "-o", "b.alx", reference.path, status=2, cwd=tmp_path).stderr
