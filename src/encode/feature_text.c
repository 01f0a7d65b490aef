/* Features of a text column: whether it holds one term, whose position is the feature's number; and
 * a linear score, with a number for each term. */
#include "encode/feature.h"

#include <math.h>

typedef double (*document_function)(hb_document document, const double *numbers);

static const char *text_fault(const hb_schema *schema, const hb_feature *feature)
{
    if (!hb_feature_reads_one(schema, feature, HORNBEAM_COLUMN_TEXT))
        return "must read one column, of text";
    const int32_t n_terms = hb_schema_column(schema, feature->columns[0])->vocabulary->count;
    if (feature->kind == HB_FEATURE_TERM)
        return hb_feature_picks_one(feature, n_terms) ? NULL : "names no term of its column";
    return hb_feature_has_coefficients(feature, n_terms) ? NULL
                                                         : "needs a finite number for each term";
}

/* For a reader that has not tokenised its rows ahead. */
static hornbeam_status derive_alone(const hb_binding *binding, int64_t row,
                                    document_function function, const double *numbers,
                                    double *value, hornbeam_error *error)
{
    hb_documents *documents = NULL;
    const hornbeam_status status =
        hb_documents_create(hb_schema_column(binding->schema, binding->column)->vocabulary,
                            &binding->view, row, 1, 1, (hb_cancel){0}, &documents, error);
    if (status == HORNBEAM_OK)
        *value = function(hb_documents_get(documents, row), numbers);
    hb_documents_free(documents);
    return status;
}

static inline hornbeam_status derive_text(const hb_feature *feature, const hb_source *source,
                                          hb_rows rows, document_function function, double *values,
                                          hornbeam_error *error)
{
    const hb_binding *binding = hb_source_binding(source, feature->columns[0], HB_CELL_TEXT);
    if (binding == NULL)
        return source->read(source, feature->columns[0], rows, values, error);
    for (int64_t index = 0; index < rows.count; index++) {
        const int64_t row = hb_row_at(rows, index);
        if (binding->documents != NULL)
            values[index] = function(hb_documents_get(binding->documents, row), feature->numbers);
        else
            HB_TRY(derive_alone(binding, row, function, feature->numbers, &values[index], error));
    }
    return HORNBEAM_OK;
}

/* Terms rise from 0, so term t is among a document's first t + 1. */
static double holds_term(hb_document document, const double *numbers)
{
    if (document.n_terms == 0)
        return isnan(document.scale) ? NAN : 0;
    const int32_t term = (int32_t)numbers[0];
    const uint16_t *found = document.terms;
    for (int32_t left = term < document.n_terms ? term + 1 : document.n_terms; left > 1;
         left -= left / 2)
        found += found[left / 2] <= term ? left / 2 : 0;
    return *found == term;
}

static hornbeam_status derive_term(const hb_feature *feature, const hb_source *source, hb_rows rows,
                                   double *values, hornbeam_error *error)
{
    return derive_text(feature, source, rows, holds_term, values, error);
}

static hornbeam_status derive_score(const hb_feature *feature, const hb_source *source,
                                    hb_rows rows, double *values, hornbeam_error *error)
{
    return derive_text(feature, source, rows, hb_document_score, values, error);
}

const hb_feature_methods hb_term_feature = {text_fault, derive_term};
const hb_feature_methods hb_text_score_feature = {text_fault, derive_score};
