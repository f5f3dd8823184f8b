"""What end-to-end tests share. Needs only the standard library and pytest.

    def test_exact_read(reference):
        (record,) = reference.single([Read("a", reference["chr1"][1000:1100])])
        assert (record.contig, record.start, record.cigar) == ("chr1", 1000, "100M")

The environment may set ALIGNER (the program; default build/aligner) and TEST_DEVICE (where a Reference indexes and
aligns; default cpu).
"""
from .program import ALIGNER, ROOT, SIMULATORS, Reference, fails, has_card, run, shared, simulator, tool
from .sam import OLD_SAM, Record, Sam, check_sam, parse_sam
from .sequences import (Read, fastq_text, fasta_text, make_pair, mutate, random_dna, read_fasta, read_fastq,
                        reverse_complement, sample_pairs, substitute, write_fasta, write_fastq, write_pairs)

__all__ = [
    "ALIGNER", "OLD_SAM", "ROOT", "SIMULATORS", "Read", "Record", "Reference", "Sam", "check_sam", "fails",
    "fasta_text", "fastq_text", "has_card", "make_pair", "mutate", "parse_sam", "random_dna", "read_fasta",
    "read_fastq", "reverse_complement", "run", "sample_pairs", "shared", "simulator", "substitute", "tool",
    "write_fasta", "write_fastq", "write_pairs",
]
