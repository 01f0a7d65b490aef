#include "loss/loss.h"

#include "base/memory.h"
#include "base/vectorise.h"
#include "loss/formulas.h"
#include "loss/preparations.h"
#include "loss/ranking.h"
#include "loss/survival.h"
#include "loss/user_loss.h"

#define DEFINE_LOSS(loss, metric, ...)                                                             \
    HB_COMPILE_GRADIENTS(loss);                                                                    \
    const hb_loss hb_##loss = {.name = #loss,                                                      \
                               .default_metric = (metric),                                         \
                               .takes_wide_labels = true,                                          \
                               HB_GRADIENTS(loss),                                                 \
                               __VA_ARGS__};
HB_ROW_LOSSES(DEFINE_LOSS)

#define ADDRESS_OF(name, ...) &hb_##name,
/* clang-format off */
static const hb_loss *const losses[] = {
    HB_ROW_LOSSES(ADDRESS_OF)
    &hb_ndcg_loss, &hb_map_loss, &hb_pairwise_loss, &hb_softmax_loss,
    &hb_cox_loss, &hb_aft_losses[0], &hb_aft_losses[1], &hb_aft_losses[2],
};
/* clang-format on */

const hb_loss *hb_loss_at(int64_t index)
{
    return losses[index];
}

const char *hb_loss_name(int64_t index)
{
    return index < (int64_t)(sizeof losses / sizeof(void *)) ? losses[index]->name : NULL;
}

static hornbeam_status check_label_parts(const hb_objective *objective, const hb_row_set *rows,
                                         hornbeam_error *error)
{
    const hb_loss *loss = objective->loss;
    if (rows->label_width != objective->label_width && !loss->takes_wide_labels)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the loss \"%s\" needs one label for each row, not %" PRId64, loss->name,
                       rows->label_width);
    if (rows->label_width != objective->label_width)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "each row has %" PRId64 " labels, but the training rows have %" PRId64,
                       rows->label_width, objective->label_width);
    for (int64_t place = rows->n_rows; place < rows->n_rows * rows->label_width; place++)
        if (isinf(rows->labels[place]) && loss->task != HB_TASK_SURVIVAL)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                           "the label of row %" PRId64 " is inf; it must be finite",
                           hb_row_set_table_row(rows, place % rows->n_rows));
    return HORNBEAM_OK;
}

static hornbeam_status check_baseline(const hb_objective *objective, const hb_row_set *rows,
                                      hornbeam_error *error)
{
    if (rows->baseline_width != 0 && rows->baseline_width != objective->n_outputs)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the baseline has %" PRId64 " values a row, but the model has %" PRId64
                       " outputs",
                       rows->baseline_width, objective->n_outputs);
    return HORNBEAM_OK;
}

hornbeam_status hb_objective_prepare(const hb_loss_settings *settings, const hb_row_set *rows,
                                     hb_reducer reducer, hb_objective *objective,
                                     hornbeam_error *error)
{
    *objective = (hb_objective){
        .loss = losses[settings->index], .settings = *settings, .n_outputs = 1, .gradient_unit = 1};
    objective->label_width = objective->loss->takes_wide_labels ? rows->label_width : 1;
    HB_TRY(check_label_parts(objective, rows, error));
    HB_TRY(objective->loss->prepare(rows, reducer, objective, error));
    HB_TRY(check_baseline(objective, rows, error));
    return settings->user.function != NULL ? hb_adopt_user_loss(rows, reducer, objective, error)
                                           : HORNBEAM_OK;
}

hornbeam_status hb_objective_shape(hb_objective *objective, const hb_row_set *rows,
                                   int64_t n_outputs, hb_link link, hornbeam_error *error)
{
    const hb_loss_settings *settings = &objective->settings;
    objective->n_outputs = n_outputs;
    objective->link = link;
    HB_TRY(check_baseline(objective, rows, error));
    objective->base_scores = hb_allocate(n_outputs, sizeof *objective->base_scores);
    objective->terms = hb_allocate(n_outputs, sizeof *objective->terms);
    if (objective->base_scores == NULL || objective->terms == NULL)
        return HB_OUT_OF_MEMORY(error, "the base scores");
    for (int64_t output = 0; output < n_outputs; output++)
        objective->terms[output] = (hb_terms){
            .inverse_unit = 1,
            .level = settings->n_levels > 0 ? settings->levels[0] : 0.5,
            .delta = settings->huber_delta,
            .power = settings->tweedie_power,
        };
    return HORNBEAM_OK;
}

/* The largest gradient becomes about 2^32, which leaves room both to fall and to rise. */
void hb_objective_choose_unit(hb_objective *objective, double largest_gradient)
{
    objective->gradient_unit = ldexp(1, ilogb(largest_gradient) - 32);
    for (int64_t output = 0; output < objective->n_outputs; output++)
        objective->terms[output].inverse_unit = 1 / objective->gradient_unit;
}

void hb_objective_release(hb_objective *objective)
{
    hb_free(objective->base_scores);
    hb_free(objective->terms);
    hb_free(objective->own_loss);
}

hornbeam_status hb_objective_check(const hb_objective *objective, const hb_row_set *rows,
                                   hornbeam_error *error)
{
    HB_TRY(check_label_parts(objective, rows, error));
    if (objective->loss->check_labels != NULL)
        HB_TRY(objective->loss->check_labels(rows, objective, error));
    return check_baseline(objective, rows, error);
}
