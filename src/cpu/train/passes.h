/* The innermost loop of a fit: a pass over a chunk of rows, which adds them to one tile's cells. */
#ifndef HB_CPU_TRAIN_PASSES_H
#define HB_CPU_TRAIN_PASSES_H

#include "cpu/train/kernels.h"

/* A tile's cells, lane by lane. A bin then indexes them unshifted, which makes adding a tenth
 * quicker. The padding keeps the same bin of each lane in a cache set of its own. */
enum { HB_LANE_CELLS = HB_MAX_BINS + 8, HB_CELLS_BY_LANE = HB_TILE_LANES * HB_LANE_CELLS };

/* A pass may read this many entries past the rows of a run that it asks memory for. */
enum { HB_POSITIONS_SLACK = 8 };

/* What the passes over a chunk share. */
typedef struct hb_passes {
    const hb_gathered *gathered;
    const hb_run *in_place; /* if that is NULL: consecutive rows, from the run's first on */
    const hb_packed *values;
    int64_t n_rows;
    int64_t stride; /* the bytes from one row of a block to the next */
    int n_tiles;
    bool is_by_lane; /* as it must be for rows in place */

    /* The next chunk's runs, which each pass asks memory for a share of. */
    const hb_run *next;
    int n_next;
    int n_fetched; /* of the first one's rows */
} hb_passes;

/* `tile` counts from the chunk's first. */
void hb_add_to_tile(hb_passes *passes, int tile, int n_lanes, hb_packed *cells);

/* Adds cells that are by lane to a tile's own, and zeroes them. */
void hb_move_lanes(hb_isa isa, hb_packed *by_lane, const hb_tile *tile, hb_packed *cells);

#endif
