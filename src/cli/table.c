#include "table.h"

#include <limits.h>
#include <stddef.h>

const Command COMMANDS[COMMAND_COUNT] = {
    [COMMAND_INDEX] = {"index", "[options] ref.fa", "Index a reference genome",
                       "The FASTA file may be gzipped. The index is one file, and is all that alignment needs.",
                       "aligner index ref.fa", 1, 1},
    [COMMAND_SINGLE] =
        {"single", "[options] reads.fq", "Align single reads",
         "Reads are FASTQ or FASTA, plain or gzipped, or BAM or CRAM, aligned or not; - is standard input.",
         "aligner single -x ref.fa reads.fq.gz -o out.bam", 1, 1},
    [COMMAND_PAIR] =
        {"pair", "[options] r1.fq r2.fq", "Align paired reads",
         "Reads are FASTQ or FASTA, plain or gzipped, or BAM or CRAM, aligned or not; - is standard input.",
         "aligner pair -x ref.fa r1.fq.gz r2.fq.gz -R '@RG\\tID:lane1\\tSM:sample' -o out.bam", 1, 2},
    [COMMAND_MEM] =
        {"mem", "[options] ref.fa r1.fq [r2.fq]", "Align reads with bwa mem's command line",
         "The reference needs this program's index: aligner index ref.fa. bwa's own can't be used.",
         "aligner mem -Y -R '@RG\\tID:lane1\\tSM:sample' ref.fa r1.fq.gz r2.fq.gz | samtools sort -o out.bam", 2, 3},
    [COMMAND_MERGE] =
        {"merge", "[options] in.bam|in.cram ...", "Join aligned files or shards into one sorted, indexed file",
         "The files are BAM or CRAM on this reference, sorted or not, or the shards of one --shard I/N run.",
         "aligner merge -x ref.fa --markdup shard1.bam shard2.bam -o out.bam", 1, INT_MAX},
    [COMMAND_INFO] = {"info", "[options]", "Describe this build, the cards in view and an index",
                      "It needs no driver and no index, and says why when it finds none.", "aligner info -x ref.fa", 0,
                      0},
};

enum {
    INDEX = 1 << COMMAND_INDEX,
    PAIR = 1 << COMMAND_PAIR,
    MEM = 1 << COMMAND_MEM,
    PAIRS = PAIR | MEM,
    NATIVE = 1 << COMMAND_SINGLE | PAIR, /* where bwa's command line doesn't rule */
    ALIGN = NATIVE | PAIRS,
    MERGE = 1 << COMMAND_MERGE,
    WRITE = ALIGN | MERGE, /* those that write records */
    WORK = INDEX | WRITE,  /* those that keep threads or a card busy */
    INFO = 1 << COMMAND_INFO,
    ALL = WORK | INFO,
};

const Option OPTIONS[OPTION_COUNT] = {
#define ROW(id, effect, ...) {__VA_ARGS__},
#include "options.def"
};

const char *const EXIT_MEANINGS[EXIT_STATUS_COUNT] = {
    [EXIT_OK] = "success: the output is whole",
    [EXIT_FAILED] = "the run failed: an input, the index, the output, the GPU or memory",
    [EXIT_USAGE] = "the command line is wrong",
};
