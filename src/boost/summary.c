#include "boost/summary.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct json {
    char text[HB_MAX_MEMBERS * 800];
    size_t length;
} json;

__attribute__((format(printf, 2, 3))) static void append(json *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->text + out->length, sizeof out->text - out->length, format, arguments);
    va_end(arguments);
    out->length += strlen(out->text + out->length);
}

/* The locale may spell the decimal point otherwise, and in several bytes. */
static void append_number(json *out, const char *name, double value)
{
    static const char *const plain = "0123456789e+-";
    char digits[40];
    (void)snprintf(digits, sizeof digits, "%.6g", value);
    const size_t whole = strspn(digits, plain);
    const char *fraction = digits + whole + strcspn(digits + whole, plain);
    append(out, ", \"%s\": %.*s%s%s", name, (int)whole, digits, *fraction ? "." : "", fraction);
}

static void append_limit(json *out, hb_param param, int32_t limit)
{
    if (limit < HB_NO_LIMIT)
        append(out, ", \"%s\": %d", hb_param_name(param), limit);
    else
        append(out, ", \"%s\": null", hb_param_name(param));
}

static void append_member(json *out, const hb_member *member, int64_t n_rounds)
{
    const hb_tree_settings *tree = &member->tree;
    append(out, "{\"%s\": \"%s\", \"%s\": \"%s\"", hb_param_name(HB_GROW_POLICY),
           hb_param_choice(HB_GROW_POLICY, tree->policy), hb_param_name(HB_SPLIT_SELECTION),
           hb_param_choice(HB_SPLIT_SELECTION, tree->tests_columns    ? HB_BY_INFERENCE
                                               : tree->cuts_at_random ? HB_BY_RANDOM_CUTS
                                                                      : HB_BY_GAIN));
    append_limit(out, HB_N_ESTIMATORS, (int32_t)hb_min(n_rounds, member->n_rounds));
    append_limit(out, HB_MAX_DEPTH, tree->max_depth);
    append_limit(out, HB_MAX_LEAVES, tree->max_leaves);
    append_number(out, hb_param_name(HB_LEARNING_RATE), member->learning_rate);
    append_number(out, hb_param_name(HB_L2_REGULARIZATION), tree->l2);
    append_number(out, hb_param_name(HB_MIN_CHILD_WEIGHT), tree->min_child_weight);
    append_number(out, hb_param_name(HB_SUBSAMPLE), tree->subsample);
    append_number(out, hb_param_name(HB_COLSAMPLE), tree->colsample);
    append_number(out, "weight", member->weight);
    append(out, "}");
}

hornbeam_status hb_record_recipe(const hb_recipe *recipe, int64_t n_rounds, hb_model *model,
                                 hornbeam_error *error)
{
    json out = {"[", 1};
    for (int64_t member = 0; member < recipe->n_members; member++) {
        append(&out, "%s", member > 0 ? ", " : "");
        append_member(&out, &recipe->members[member], n_rounds);
    }
    append(&out, "]");
    return hb_model_set_attribute(model, "recipe", out.text, error);
}
