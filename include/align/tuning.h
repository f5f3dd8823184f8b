/* The tuning constants. All change records, and all are per read. Scores are in matches: they scale with -A. */
#pragma once

/* Seeding. The first round suits nearly every read; the second is for those it leaves in doubt. */
enum {
    MIN_DISJOINT_SEEDS = 4, /* a read with room for fewer side by side gets overlapping ones too */
    MAX_FIRST_SEEDS = 48,   /* long reads get wider spacing */
    RESEED_SPACING = 3,     /* bases between second-round seeds */
    WELL_PLACED_LOSS = 10,  /* a read whose best place is within two mismatches of perfect */
    WELL_PLACED_STRIDE = 4, /* gets one second-round seed in four */
    MAX_SEEDS = 64,         /* a set of seeds is one word */
    SEED_HITS = 6,          /* a seed grows until it has at most this many hits */
    RESEED_HITS = 48,       /* the same, in the second round */
    SAMPLED_SEEDS = 4, /* seeds a read, or a part of a split one, that stay too frequent and are sampled all the same */
    SEED_SAMPLE = 6,   /* hits taken of each */
    RESEED_SAMPLE = 128,     /* the same, in the second round */
    PAIRED_HITS_DIVISOR = 2, /* a mate takes half as many in the second round, since rescue adds its partner's */
    WHOLE_SEED_HITS = 500,   /* the second round takes its rarest frequent seed whole up to this */
    AMPLE_SEEDS = 4,         /* with this many disjoint rare seeds, the first round samples no frequent one */
    MIN_RESEED_LENGTH = 11,  /* below this a seed says nothing, however small the genome */
    SURE_LEAD = 10,          /* no second round when the best hit leads every unseen place by two mismatches */
    SUPPORTING_SEEDS = 2, /* nor when this many rare seeds hit the best place or pair: a close rival would share one */
    EXHAUSTIVE_HITS = 8192,   /* hits taken of a --max-mismatches search, at least */
    TRIAL_CHANCE_DIVISOR = 2, /* in three letters, half a read may match by chance under either conversion */
};

/* Candidates. */
enum {
    BAND = 16, /* diagonals of the first DP: as many as a SIMD lane has bits, and room for nine indels in ten */
    BAND_REACH = BAND / 2,
    FLANK_BASES = 16,           /* a hit of a short seed is dropped unless, of this many bases on one side of it, */
    FLANK_MATCHES = 10,         /* so many match: one time in 600 by chance, and 99 in 100 at 12% divergence */
    MAX_PROBED_GAP = 4,         /* the greedy extension tries gaps up to this long, */
    GAP_PROBE_BASES = 16,       /* by this many bases beyond them, */
    MIN_GAP_PROBE_BASES = 6,    /* or by what is left of the read, */
    PROBE_MISMATCH_DIVISOR = 5, /* of which a fifth may differ */
    EXTENSION_DROP = 20,        /* it gives up this far below its best */
    MIN_EVIDENCE = 11,          /* a diagonal with no better ungapped score is a seed in filler or across contigs */
    INNER_GAP_EDITS = 2,        /* a gap inside an unclipped alignment has to replace this many mismatches, */
    INNER_GAP_GAIN = 3,         /* and then usually gains this much */
    FULL_EVIDENCE = 64,    /* a diagonal with this ungapped score is no chance hit, and is likely to reach its bound, */
    TRUSTED_EVIDENCE = 48, /* but none is expected to come more than three quarters of the way */
    EXPECTED_SCORE_SLACK = 20,  /* how far DP may better an expected score and still be worth trying */
    UNSEEN_MATE_MISMATCHES = 2, /* a mate that no seed found is ranked this much below its bound */
    MAX_NEIGHBOURS = 64,        /* hits or candidates looked at on either side of one; only tandem repeats have more */
    RIVAL_MARGIN = 14,          /* a place this far behind the best can't lower MAPQ below 60 */
    ENDLESS_MARGIN = 4000,      /* takes in every place, for --report all-valid */
    GAP_ALLOWANCE = 10,         /* a gap is likelier than its score says, so DP reports a little lower */
    MAX_COMPETING = 48,         /* places a read that may win or lower MAPQ */
    MAX_PART_CANDIDATES = 12,   /* places for each other part of a split read */
    MAX_SECONDARY = 7,          /* places a read that only XS and XA report */
};

/* Chains. */
enum {
    LINK_DOUBLING = 2,         /* gap extensions that a link costs more when it is twice as long */
    MIN_DUPLICATION_FLANK = 5, /* with fewer bases beside it, the read ends in the duplication, and can't place it */
    MAX_SEEDED_WAYPOINTS = 4,  /* candidates on either side of a diagonal that its chain may take in */
    MAX_PIECE_SEARCHES = 12,   /* competing places a read whose chains may also take in unseeded diagonals, */
    MAX_PIECE_REACH = 128,     /* so far away: a flank that pays for a longer gap in AS is long enough for a seed */
    PIECE_SPACING = 4,         /* any 11 matching bases hold a piece, and fewer seldom pay for a link */
};

/* Introns; alignments/introns.h has the formula of their costs. */
enum {
    LEARNED_JUNCTION_COST = 2,     /* an annotated one is free */
    NEW_JUNCTION_COST = 6,         /* and half a match more each time that its length doubles */
    GC_AG_COST = 3,                /* one intron in 100 */
    AT_AC_COST = 5,                /* one in 1,000 */
    OTHER_MOTIF_COST = 14,         /* one in 5,000, shared among 250 motifs; and template switches look alike */
    LONGEST_RNA_DELETION = 50,     /* a longer gap with no motif is an intron all the same */
    MIN_EXON = 3,                  /* bases that must match beyond a known junction for it to be tried */
    MAX_EXON_SEARCHES = 3,         /* places a read beside which new exons are sought: a gene and two of its copies */
    MIN_NEW_FLANK = 8,             /* an end with no seed is sought beyond a new junction from this length on, */
    UNSEEDED_FLANK_SEEDS = 3,      /* and up to the length of so many seeds, */
    NEW_FLANK_REACH_BITS = 5,      /* within 2^(its length + 5) bases, where one flank in a thousand fits by chance, */
    MAX_NEW_FLANK_REACH = 1 << 17, /* and within what holds 99% of human introns */
    GENE_REACH = 2000,             /* from a junction; few last exons are longer */
    GENE_PRIOR = 56,               /* in likelihood, for a fragment: a gene has about 100 times its pseudogene's RNA */
    SILENT_COPY_PRIOR = 32,        /* the same, more: see ODDS_OVER_COPIES in src/genes/learning.c */
    KNOWN_HIDDEN_INTRON = 8,       /* the same: mates that a known junction's intron lies between */
    PLACE_MARGIN = 72, /* the same: a place that is behind by less, which is less than a variant, is listed too */
};

/* Mate rescue. */
enum {
    MAX_RESCUES = 32,       /* places a read beside which its mate is sought */
    MAX_WINDOW_DPS = 2,     /* of those, the first that get a DP of the whole window when the filter finds little */
    MAX_SPLIT_RESCUES = 3,  /* a split read's other part gets a rescue when it is among this many first places */
    FOUND_MATE_DIVISOR = 3, /* a diagonal with a third of the perfect score is the mate's, so DP stays near it */
    FOUND_MATE_SCORE = 28,  /* and so is one with this score, which no window gives by chance */
    FILTER_PIECE = 8,       /* bases that must match for a diagonal to be scored: one chance pass in a few windows */
    FILTER_PIECES = 12,     /* pieces a read */
    MAX_SCORED_DIAGONALS = 1024, /* a window; only a microsatellite under a very wide insert passes more */
    TANDEM_TIES = 3, /* this many equal DP ends are a tandem repeat; two are often one path, clipped or not */
};

/* Pairing and MAPQ. Likelihoods are logarithms, in eighths of a bit. */
enum {
    ONE_BIT = 8,
    MATCH_LIKELIHOOD = 16,     /* a base matches by chance one time in four */
    MIN_MISMATCH_PENALTY = 28, /* the lowest qualities are trusted less than they claim */
    MAX_MISMATCH_PENALTY = 88, /* at high quality a mismatch is a variant: one base in 1,000, and one of three */
    WRONG_BASE_PENALTY = 10,   /* a sequencing error gives one of three bases */
    USUAL_MISMATCH_LOSS = 5,   /* those three are for the default scores, where a mismatch loses this against a match */
    GAP_POWER_HALVES = 3,      /* real indels get rarer as their length to the power of 1.5, not exponentially */
    MAX_INSERT_PENALTY = 80,   /* libraries have longer tails than a normal curve, and some have several peaks */
    SAME_LOCUS_DIVISOR = 10,   /* a poorer alignment within a tenth of a read is a slip in a tandem repeat */
    NO_RIVAL_LOG_ODDS = 3840,  /* over rivals, when there is none; enough for MAPQ 60 from a read that fits badly */
    MAPQ_PER_100_UNITS = 32,   /* 37.6 would be exact; real genomes have copies that the reference lacks */
    MAX_LOG_ODDS = 200,        /* more than MAPQ 60 needs */
    UNPAIRED_COST = 24,        /* comes off the log-odds of a read that no proper mate bears out, */
    UNPAIRED_DIVISOR = 3,      /* but leaves a third of them at least */
    REPEAT_COPIES = 80,        /* a large genome has a thousand copies of a short tandem repeat to match by chance */
    CHANCE_MARGIN = 3,         /* bases past the length that a genome has once by chance: 19 for a human one */
    MAX_PERIOD = 6,            /* of a microsatellite */
    ALT_CONTIG_RARITY = 16,    /* a lifted ALT contig is taken to be one haplotype in four */
    MAX_SUPPLEMENTARY = 6,
    SECONDARY_PERCENT = 50,   /* -a lists hits that score this share of the best, as bwa mem does */
    ALTERNATIVE_PERCENT = 80, /* XA lists hits that score this share of the best, as bwa mem's does */
};
