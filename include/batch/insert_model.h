/* How the mates of a library's proper pairs lie. */
#pragma once
#include <stdbool.h>

typedef enum { ORIENTATION_FR, ORIENTATION_RF, ORIENTATION_FF } Orientation;
enum { ORIENTATIONS = ORIENTATION_FF + 1 };

/* An insert runs from one mate's aligned 5' end to the other's, as TLEN does. Outward mates that overlap have
 * 5' ends that cross, and so a negative insert. */
typedef struct {
    Orientation orientation;
    int min, max;     /* of a proper pair, inclusive */
    int mean, spread; /* a spread of 0 makes all inserts within the bounds equally likely */
    int max_intron;   /* for RNA: mates may lie so much further apart, and the bounds are of the spliced fragment */
    bool is_amplicon; /* nearly all pairs have the ends of many others, and no UMIs tell their molecules apart */
} InsertModel;
