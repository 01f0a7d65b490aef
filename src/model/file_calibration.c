/* The section that holds the calibration. */
#include "model/file.h"

/* The fewest bytes that these take. */
enum { LEAST_RANKED = 9, LEAST_MISSES = 13 };

static void write_misses(const hb_misses *misses, hb_writer *writer)
{
    hb_put_count(writer, misses->n_ranked);
    for (int64_t index = 0; index < misses->n_ranked; index++) {
        hb_put_count(writer, misses->ranked[index].rank);
        hb_put_double(writer, misses->ranked[index].size);
    }
    hb_put_count(writer, misses->n_knots);
    for (int64_t knot = 0; knot < misses->n_knots; knot++) {
        hb_put_double(writer, misses->predictions[knot]);
        hb_put_double(writer, misses->heights[knot]);
    }
    hb_write_trees(&misses->spread, writer);
}

void hb_write_calibration(const hb_calibration *calibration, hb_writer *writer)
{
    if (calibration->count == 0)
        return;
    hb_put_count(writer, calibration->is_of_classes);
    hb_put_count(writer, calibration->count);
    for (int64_t output = 0; output < calibration->count; output++)
        write_misses(&calibration->outputs[output], writer);
}

static hornbeam_status read_misses(hb_cursor *cursor, hb_misses *misses, hornbeam_error *error)
{
    const int32_t n_ranked = hb_take_length(cursor, LEAST_RANKED);
    misses->ranked = hb_allocate(n_ranked, sizeof *misses->ranked);
    if (misses->ranked == NULL)
        return HB_OUT_OF_MEMORY(error, "the calibration");
    for (; misses->n_ranked < n_ranked; misses->n_ranked++) {
        misses->ranked[misses->n_ranked].rank = hb_take_index(cursor);
        misses->ranked[misses->n_ranked].size = hb_take_double(cursor);
    }
    misses->n_knots = hb_take_count(cursor, HB_MAX_KNOTS);
    for (int64_t knot = 0; knot < misses->n_knots; knot++) {
        misses->predictions[knot] = hb_take_double(cursor);
        misses->heights[knot] = hb_take_double(cursor);
    }
    return hb_read_trees(cursor, &misses->spread, error);
}

hornbeam_status hb_read_calibration(hb_cursor *cursor, int64_t n_features,
                                    hb_calibration *calibration, hornbeam_error *error)
{
    const bool is_of_classes = hb_take_count(cursor, 1) != 0;
    const int32_t count = hb_take_length(cursor, LEAST_MISSES);
    HB_TRY(hb_calibration_init(calibration, is_of_classes, count, n_features, error));
    hb_expect(cursor, count > 0);
    for (int32_t output = 0; output < count; output++)
        HB_TRY(read_misses(cursor, &calibration->outputs[output], error));
    return HORNBEAM_OK;
}
