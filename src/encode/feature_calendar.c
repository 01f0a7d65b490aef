/* A calendar part of an instant. Its one number is the hb_calendar_part. */
#include "encode/calendar.h"
#include "encode/feature.h"

#include <math.h>

static const char *calendar_fault(const hb_schema *schema, const hb_feature *feature)
{
    if (!hb_feature_reads_one(schema, feature, HORNBEAM_COLUMN_INSTANT))
        return "must read one column, of instants";
    return hb_feature_picks_one(feature, HB_N_CALENDAR_PARTS) ? NULL : "names no calendar part";
}

static hornbeam_status derive_part(const hb_feature *feature, const hb_source *source, hb_rows rows,
                                   double *values, hornbeam_error *error)
{
    HB_TRY(source->read(source, feature->columns[0], rows, values, error));
    const double origin = hb_schema_column(source->schema, feature->columns[0])->origin;
    const hb_calendar_part part = (hb_calendar_part)feature->numbers[0];
    for (int64_t index = 0; index < rows.count; index++)
        values[index] = hb_calendar_part_of(floor(values[index]) + origin, part);
    return HORNBEAM_OK;
}

const hb_feature_methods hb_calendar_feature = {calendar_fault, derive_part};
