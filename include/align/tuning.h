/* The tuning constants. All change records, and all are per read. Scores are in matches: they scale with -A. */
#pragma once

enum {
    /* Seeding. The first round suits nearly every read; the second is for those it leaves in doubt. */
    MIN_DISJOINT_SEEDS = 4, /* a read with room for fewer side by side gets overlapping ones too */
    MAX_FIRST_SEEDS = 48,   /* long reads get wider spacing */
    RESEED_SPACING = 3,     /* bases between second-round seeds */
    MAX_SEEDS = 64,         /* a set of seeds is one word */
    SEED_HITS = 6,          /* a seed grows until it has at most this many hits */
    RESEED_HITS = 48,       /* the same, in the second round; half for pairs, which have rescue too */
    SAMPLED_SEEDS = 4,      /* seeds a read that stay too frequent and are sampled all the same */
    SEED_SAMPLE = 6,        /* hits taken of each */
    RESEED_SAMPLE = 128,    /* the same, in the second round; half for pairs */
    WHOLE_SEED_HITS = 500,  /* the second round takes its rarest frequent seed whole up to this */
    AMPLE_SEEDS = 4,        /* with this many disjoint rare seeds, the first round samples no frequent one */
    MIN_RESEED_LENGTH = 11, /* below this a seed says nothing, however small the genome */
    SURE_LEAD = 10,         /* no second round when the best hit leads every unseen place by two mismatches */
    EXHAUSTIVE_HITS = 8192, /* hits taken from each direction of a --max-mismatches search */

    /* Candidates. */
    MAX_GAP = 56,            /* how far a DP window reaches past the read: indels of 50 bases, and a few more */
    MIN_EVIDENCE = 11,       /* a diagonal with no better ungapped score is a seed in filler or across contigs */
    INNER_GAP_GAIN = 3,      /* what a gap usually gains in an unclipped alignment: it replaces two mismatches */
    FULL_EVIDENCE = 64,      /* a diagonal with this ungapped score is no chance hit, and is likely to reach its hope */
    PROMISE_SLACK = 20,      /* how far DP may better a promise and still be worth trying */
    MAX_NEIGHBOURS = 64,     /* hits or candidates looked at on either side of one; only tandem repeats have more */
    RIVAL_MARGIN = 14,       /* a place this far behind the best can't lower MAPQ below 60 */
    LONG_GAP_ALLOWANCE = 10, /* a long gap is likelier than its affine score says, so DP reports a little lower */
    MAX_CONTENDERS = 48,     /* places a read that may win or lower MAPQ */
    MAX_PARTS = 12,          /* places a read for its other parts, when it is split */
    MAX_BYSTANDERS = 7,      /* places a read that only XS and XA report */
    MAX_DPS = 12,            /* DPs a read for contenders */
    MAX_PART_DPS = 3,        /* and for other parts */

    /* Rescue. */
    MAX_RESCUES = 32,   /* places a read beside which its mate is sought */
    MAX_WINDOW_DPS = 2, /* of those, the first that get a DP of the whole window when the filter finds little */
    FILTER_PIECE = 8,   /* bases that must match for a diagonal to be scored: one chance pass in a few windows */
    FILTER_PIECES = 12, /* pieces a read */
    MAX_SCORED_DIAGONALS = 1024, /* a window; only a microsatellite under a very wide insert passes more */
    TANDEM_TIES = 3, /* this many equal DP ends are a tandem repeat; two are often one path, clipped or not */

    /* Weights are log-likelihoods in eighths of a bit. */
    POINTS_PER_BIT = 8,
    POINTS_PER_MATCH = 16,        /* a base matches by chance one time in four */
    MISMATCH_POINTS_FLOOR = 28,   /* the lowest qualities are trusted less than they claim */
    MISMATCH_POINTS_CEILING = 88, /* at high quality a mismatch is a variant: one base in 1,000, and one of three */
    MAX_INSERT_POINTS = 80,       /* libraries have longer tails than a normal curve, and some have several peaks */
    MAPQ_PER_100_POINTS = 32,     /* 37.6 would be exact; real genomes have copies that the reference lacks */
    ALONE_DOUBT = 36,             /* points off the lead of a read that no proper mate bears out */
    MAX_PERIOD = 6,               /* of a microsatellite */
    MIN_BRIDGE_GAIN = 15,         /* bases that a long indel must explain: by chance, one time in ten million */
    MAX_SUPPLEMENTARY = 6,
    ALTERNATIVE_PERCENT = 80, /* XA lists hits that score this share of the best, as bwa mem's does */
};
