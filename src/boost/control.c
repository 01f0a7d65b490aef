#include "boost/control.h"

#include "bin/cut_points.h"

static const hb_param RULE_PARAMS[HB_N_RULE_KINDS] = {
    [HB_RULE_DIRECTIONS] = HB_MONOTONE_CONSTRAINTS,
    [HB_RULE_WEIGHTS] = HB_COLUMN_WEIGHTS,
    [HB_RULE_PENALTIES] = HB_COLUMN_PENALTIES,
    [HB_RULE_GROUPS] = HB_INTERACTION_CONSTRAINTS,
};

hb_user_rules hb_user_rules_from(const hornbeam_params *params)
{
    hb_user_rules rules;
    for (int kind = 0; kind < HB_N_RULE_KINDS; kind++) {
        const hb_param_value *value = &params->values[RULE_PARAMS[kind]];
        rules.lists[kind] = (hb_number_list){value->numbers, value->length};
    }
    return rules;
}

hb_boosting hb_boosting_from(const hornbeam_params *params)
{
    return (hb_boosting){
        .kind = (hb_boosting_kind)hb_param_or(params, HB_BOOSTING, HB_PLAIN),
        .drop_rate = hb_param_or(params, HB_DROP_RATE, 0.1),
        .drop_frequency = hb_param_or(params, HB_DROP_FREQUENCY, 0.5),
        .most_dropped = params->values[HB_DROP_RATE].is_set ? INFINITY : 50,
    };
}

static hornbeam_status check_boosting(const hb_fit_settings *settings, hornbeam_error *error)
{
    const hb_tree_settings *tree = &settings->tree;
    for (int param = HB_DROP_RATE; param <= HB_DROP_FREQUENCY; param++)
        if (settings->is_given[param] && settings->boosting.kind != HB_DART)
            return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "%s needs the boosting \"dart\"",
                           hb_param_name(param));
    const bool trees_differ = tree->sampling == HB_BOOTSTRAP || tree->cuts_at_random ||
                              tree->subsample < 1 || tree->colsample < 1 ||
                              tree->colsample_per_tree < 1;
    if (settings->boosting.kind == HB_RANDOM_FOREST && !trees_differ)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "the boosting \"forest\" would grow the same tree in every round; let "
                       "sampling be \"bootstrap\", or subsample or colsample be below 1");
    return HORNBEAM_OK;
}

static hornbeam_status check_lengths(const hb_user_rules *rules, const hb_schema *schema,
                                     hornbeam_error *error)
{
    for (int kind = 0; kind < HB_RULE_GROUPS; kind++) {
        const int64_t length = rules->lists[kind].length;
        if (length > 0 && length != schema->n_columns)
            return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                           "%s has %" PRId64 " numbers, but the table has %" PRId64 " columns",
                           hb_param_name(RULE_PARAMS[kind]), length, schema->n_columns);
    }
    return HORNBEAM_OK;
}

static hornbeam_status check_direction(double direction, const hb_schema *schema, int64_t column,
                                       const hb_objective *objective, hornbeam_error *error)
{
    if (fabs(direction) != 1)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "monotone_constraints gives %s the value %g; it takes 1, -1 or 0",
                       hb_column_label(&schema->names, column).text, direction);
    if (!hb_column_is_ordered(hb_schema_column(schema, column)) &&
        !hb_column_is_blank(hb_schema_column(schema, column)))
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "monotone_constraints names %s, but a category, a text or an embedding has "
                       "no order; pass it as numbers",
                       hb_column_label(&schema->names, column).text);
    if (objective->link == HB_LINK_SOFTMAX)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "monotone_constraints cannot hold for more than two classes, whose chances "
                       "add up to 1; fit one class against the rest");
    return HORNBEAM_OK;
}

static hornbeam_status check_groups(hb_number_list groups, const hb_schema *schema,
                                    hornbeam_error *error)
{
    for (int64_t index = 0; index < groups.length; index++) {
        const double column = groups.numbers[index];
        if (column > floor(column) || column >= (double)schema->n_columns)
            return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                           "interaction_constraints has the position %.15g, but the table has "
                           "%" PRId64 " columns",
                           column, schema->n_columns);
    }
    return HORNBEAM_OK;
}

/* `banned` is the value that keeps a column out of every tree. */
static hornbeam_status check_leaves_some(const hb_user_rules *rules, hb_rule_kind kind,
                                         double banned, hornbeam_error *error)
{
    const hb_number_list list = rules->lists[kind];
    int64_t n_banned = 0;
    for (int64_t index = 0; index < list.length; index++)
        n_banned += list.numbers[index] == banned;
    if (n_banned > 0 && n_banned == list.length)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "%s is %g for every column, which leaves none to split on",
                       hb_param_name(RULE_PARAMS[kind]), banned);
    return HORNBEAM_OK;
}

hornbeam_status hb_check_control(const hb_fit_settings *settings, const hb_schema *schema,
                                 const hb_objective *objective, hornbeam_error *error)
{
    const hb_user_rules *rules = &settings->tree.rules;
    HB_TRY(check_boosting(settings, error));
    HB_TRY(check_lengths(rules, schema, error));
    const hb_number_list directions = rules->lists[HB_RULE_DIRECTIONS];
    for (int64_t column = 0; column < directions.length; column++)
        if (directions.numbers[column] != 0)
            HB_TRY(check_direction(directions.numbers[column], schema, column, objective, error));
    HB_TRY(check_leaves_some(rules, HB_RULE_WEIGHTS, 0, error));
    HB_TRY(check_leaves_some(rules, HB_RULE_PENALTIES, 1, error));
    return check_groups(rules->lists[HB_RULE_GROUPS], schema, error);
}
