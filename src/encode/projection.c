/* With the feature that projects a vector. */
#include "encode/projection.h"

#include "base/arithmetic.h"
#include "encode/feature.h"

enum { LANES = 8, STRIP = 32 * LANES };

/* Up to STRIP elements, from `first` on. */
static void read_strip(const hb_view *view, int64_t row, int64_t first, int64_t count,
                       float *elements)
{
    const hb_vector vector = {view->values.data + row * view->values.stride, view->values.type,
                              hb_type_size(view->values.type)};
    if (vector.type == HORNBEAM_FLOAT32) {
        memcpy(elements, vector.data + first * vector.stride, (size_t)count * sizeof *elements);
        return;
    }
    double wide[STRIP];
    hb_vector_read(&vector, (hb_rows){first, count, NULL}, wide);
    for (int64_t index = 0; index < count; index++)
        elements[index] = (float)wide[index];
}

bool hb_read_vector(const hb_view *view, int64_t row, float *elements)
{
    if (hb_view_cell(view, row).kind != HB_CELL_VECTOR)
        return false;
    for (int64_t first = 0; first < view->width; first += STRIP)
        read_strip(view, row, first, hb_min(STRIP, view->width - first), elements + first);
    int64_t n_finite = 0;
    for (int64_t index = 0; index < view->width; index++)
        n_finite += fabsf(elements[index]) < INFINITY;
    return n_finite == view->width;
}

/* Element k goes to sum k modulo LANES, whatever the processor's vectors hold. */
static void add_products(const float *elements, const double *coefficients, int64_t count,
                         double *restrict sums)
{
    int64_t first = 0;
    for (; first + LANES <= count; first += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += elements[first + lane] * coefficients[first + lane];
    for (int lane = 0; lane < count - first; lane++)
        sums[lane] += elements[first + lane] * coefficients[first + lane];
}

static double total_of(const double *sums)
{
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}

static double finite_or_missing(double value)
{
    return isfinite(value) ? value : NAN;
}

double hb_dot(const float *elements, const double *coefficients, int64_t width)
{
    double sums[LANES] = {0};
    add_products(elements, coefficients, width, sums);
    return total_of(sums);
}

double hb_project(const float *elements, const double *numbers, int64_t width)
{
    return finite_or_missing(hb_dot(elements, numbers, width) + numbers[width]);
}

/* The same, a strip at a time, since a vector may be too long for the stack. */
static double project_row(const hb_view *view, int64_t row, const double *numbers)
{
    if (view->missing != NULL && view->missing[row])
        return NAN;
    double sums[LANES] = {0};
    for (int64_t first = 0; first < view->width; first += STRIP) {
        float elements[STRIP];
        const int64_t count = hb_min(STRIP, view->width - first);
        read_strip(view, row, first, count, elements);
        add_products(elements, numbers + first, count, sums);
    }
    return finite_or_missing(total_of(sums) + numbers[view->width]);
}

static const char *projection_fault(const hb_schema *schema, const hb_feature *feature)
{
    if (!hb_feature_reads_one(schema, feature, HORNBEAM_COLUMN_EMBEDDING))
        return "must read one column, an embedding";
    return hb_feature_has_coefficients(feature,
                                       hb_schema_column(schema, feature->columns[0])->width + 1)
               ? NULL
               : "needs a finite number for each element, and one more";
}

static hornbeam_status derive_projection(const hb_feature *feature, const hb_source *source,
                                         hb_rows rows, double *values, hornbeam_error *error)
{
    const hb_binding *binding = hb_source_binding(source, feature->columns[0], HB_CELL_VECTOR);
    if (binding == NULL || binding->view.width != feature->n_numbers - 1)
        return source->read(source, feature->columns[0], rows, values, error);
    for (int64_t index = 0; index < rows.count; index++)
        values[index] = project_row(&binding->view, hb_row_at(rows, index), feature->numbers);
    return HORNBEAM_OK;
}

const hb_feature_methods hb_projection_feature = {projection_fault, derive_projection};
