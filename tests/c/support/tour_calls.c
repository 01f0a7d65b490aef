#include "base/hash.h"
#include "support/tour.h"

#include <string.h>

/* Makes the call unless an earlier one has failed. */
#define THEN(call) (status = status == HORNBEAM_OK ? (call) : status)

static int note_bytes(void *context, const char *bytes, int64_t size)
{
    visitor *guest = context;
    guest->digest = 31 * guest->digest + hb_hash(bytes, size);
    return 0;
}

/* Notes so many results, if the call that wrote them succeeded. */
static hornbeam_status note(visitor *guest, int64_t count, size_t size, hornbeam_status status)
{
    if (status == HORNBEAM_OK)
        (void)note_bytes(guest, (const char *)guest->results, count * (int64_t)size);
    return status;
}

static hornbeam_status note_and_free(visitor *guest, hornbeam_model *model, hornbeam_status status)
{
    THEN(hornbeam_model_to_json(model, note_bytes, guest, &guest->error));
    hornbeam_model_free(model);
    return status;
}

static int64_t n_scores(const visitor *guest)
{
    return guest->tour->rows.n_rows * hornbeam_model_n_outputs(guest->tour->model);
}

static hornbeam_status start(visitor *guest, const hornbeam_dataset *dataset,
                             hornbeam_trainer **trainer)
{
    HB_TRY(hornbeam_trainer_create(guest->params, dataset, trainer, &guest->error));
    return hornbeam_trainer_add_eval_set(*trainer, guest->tour->held_out.training, &guest->error);
}

/* A trainer that has failed still gives its whole rounds. Returns `failure` if this one does. */
static hornbeam_status salvage(visitor *guest, const hornbeam_trainer *trainer,
                               hornbeam_status failure)
{
    hornbeam_model *model = NULL;
    const hornbeam_status status = hornbeam_trainer_model(trainer, &model, &guest->error);
    hornbeam_model_free(model);
    return status == HORNBEAM_OK ? failure : status;
}

static hornbeam_status finish(visitor *guest, hornbeam_trainer *trainer, hornbeam_status status)
{
    hornbeam_model *model = NULL;
    THEN(hornbeam_trainer_step(trainer, INT64_MAX, &guest->error));
    if (status != HORNBEAM_OK && trainer != NULL)
        status = salvage(guest, trainer, status);
    THEN(hornbeam_trainer_model(trainer, &model, &guest->error));
    hornbeam_trainer_free(trainer);
    return note_and_free(guest, model, status);
}

static hornbeam_status fit(visitor *guest)
{
    hornbeam_model *model = NULL;
    const hornbeam_status status =
        hornbeam_train(guest->params, guest->tour->rows.training, &model, &guest->error);
    return note_and_free(guest, model, status);
}

static hornbeam_status resume(visitor *guest)
{
    hornbeam_trainer *trainer = NULL;
    hornbeam_status status = start(guest, guest->tour->dataset, &trainer);
    THEN(hornbeam_trainer_step(trainer, 2, &guest->error));
    THEN(hornbeam_trainer_save_checkpoint(trainer, guest->path, &guest->error));
    hornbeam_trainer_free(trainer);
    trainer = NULL;
    THEN(start(guest, guest->tour->dataset, &trainer));
    THEN(hornbeam_trainer_load_checkpoint(trainer, guest->path, &guest->error));
    return finish(guest, trainer, status);
}

static hornbeam_status add_rounds(visitor *guest)
{
    hornbeam_dataset *dataset = NULL;
    hornbeam_trainer *trainer = NULL;
    hornbeam_status status = hornbeam_dataset_create_for_model(
        guest->params, guest->tour->rows.training, guest->tour->model, &dataset, &guest->error);
    THEN(start(guest, dataset, &trainer));
    status = finish(guest, trainer, status);
    hornbeam_dataset_free(dataset);
    return status;
}

static hornbeam_status cross_validate(visitor *guest)
{
    hornbeam_cv *cv = NULL;
    hornbeam_model *model = NULL;
    hornbeam_status status =
        hornbeam_cv_create(guest->params, guest->tour->dataset, 2, NULL, &cv, &guest->error);
    int32_t *folds = (int32_t *)(guest->results + n_scores(guest));
    THEN(hornbeam_cv_step(cv, INT64_MAX, &guest->error));
    if (status != HORNBEAM_OK && cv != NULL) {
        (void)hornbeam_cv_predictions(cv, folds, guest->results, n_scores(guest), NULL);
        status = salvage(guest, hornbeam_cv_trainer(cv, 1), status);
    }
    THEN(note(guest, n_scores(guest), sizeof(double),
              hornbeam_cv_predictions(cv, folds, guest->results, n_scores(guest), &guest->error)));
    THEN(hornbeam_cv_model(cv, 1, &model, &guest->error));
    hornbeam_cv_free(cv);
    return note_and_free(guest, model, status);
}

static hornbeam_status refit(visitor *guest)
{
    hornbeam_model *model = NULL;
    const hornbeam_status status =
        hornbeam_model_refit(guest->tour->model, guest->params, guest->tour->rows.table, 0.5, NULL,
                             &model, &guest->error);
    return note_and_free(guest, model, status);
}

static hornbeam_status save_and_load_dataset(visitor *guest)
{
    hornbeam_dataset *dataset = NULL;
    hornbeam_model *outline = NULL;
    hornbeam_status status =
        hornbeam_dataset_save(guest->tour->dataset, guest->path, &guest->error);
    THEN(hornbeam_dataset_load(guest->path, &dataset, &guest->error));
    THEN(hornbeam_dataset_describe(dataset, &outline, &guest->error));
    hornbeam_dataset_free(dataset);
    return note_and_free(guest, outline, status);
}

static hornbeam_status score_with(visitor *guest, const hornbeam_model *model)
{
    return note(guest, n_scores(guest), sizeof(double),
                hornbeam_predict(model, guest->tour->rows.table, guest->options, guest->results,
                                 guest->capacity, &guest->error));
}

static hornbeam_status save_load_and_score(visitor *guest)
{
    hornbeam_model *loaded = NULL, *copy = NULL;
    hornbeam_status status = hornbeam_model_save(guest->tour->model, guest->path, &guest->error);
    THEN(hornbeam_model_load(guest->path, &loaded, &guest->error));
    THEN(hornbeam_model_set_attribute(loaded, "key", "value", &guest->error));
    THEN(hornbeam_model_copy(loaded, &copy, &guest->error));
    THEN(score_with(guest, copy));
    hornbeam_model_free(loaded);
    return note_and_free(guest, copy, status);
}

static hornbeam_status score(visitor *guest)
{
    const tour *own = guest->tour;
    HB_TRY(score_with(guest, own->model));
    if (own->rows.layout < COLUMNS)
        HB_TRY(note(guest, 1, sizeof(double),
                    hornbeam_predict_row(own->model, own->rows.rows->numbers, RAW_NUMBERS, NULL,
                                         guest->results, guest->capacity, &guest->error)));
    return note(guest, own->rows.n_rows * hornbeam_model_n_trees(own->model), sizeof(int32_t),
                hornbeam_apply(own->model, own->rows.table, guest->options,
                               (int32_t *)guest->results, guest->capacity, &guest->error));
}

static hornbeam_status score_stages(visitor *guest)
{
    hornbeam_stages *stages = NULL;
    hornbeam_status status = hornbeam_stages_create(guest->tour->model, guest->tour->rows.table,
                                                    guest->options, &stages, &guest->error);
    for (int64_t round = 0; round < hornbeam_model_n_rounds(guest->tour->model); round++)
        THEN(note(guest, n_scores(guest), sizeof(double),
                  hornbeam_stages_next(stages, guest->results, guest->capacity, &guest->error)));
    hornbeam_stages_free(stages);
    return status;
}

/* Intervals, sets or survival curves, whichever suits the model. */
static hornbeam_status predict_spread(visitor *guest)
{
    const tour *own = guest->tour;
    const hornbeam_table *table = own->rows.table;
    if (own->rows.kind == TIME_BOUNDS)
        return note(guest, 2 * own->rows.n_rows, sizeof(double),
                    hornbeam_predict_survival(own->model, table, guest->options, (double[]){2, 3},
                                              2, guest->results, guest->capacity, &guest->error));
    const bool has_quantiles = own->rows.kind == AMOUNTS && n_scores(guest) > own->rows.n_rows;
    if (has_quantiles || own->rows.kind == TWO_FLAGS)
        return HORNBEAM_OK;
    hornbeam_model *model = NULL;
    hornbeam_status status =
        hornbeam_model_calibrate(own->model, guest->params, table, &model, &guest->error);
    if (own->rows.kind <= TWO_AMOUNTS || strcmp(hornbeam_model_link(own->model), "identity") == 0)
        THEN(note(guest, 2 * n_scores(guest), sizeof(double),
                  hornbeam_predict_interval(model, table, guest->options, 0.8, guest->results,
                                            guest->capacity, &guest->error)));
    else
        THEN(note(guest, n_scores(guest), 1,
                  hornbeam_predict_set(model, table, guest->options, 0.8, (uint8_t *)guest->results,
                                       guest->capacity, &guest->error)));
    return note_and_free(guest, model, status);
}

static hornbeam_status explain_rows(visitor *guest)
{
    const tour *own = guest->tour;
    const int64_t side = hornbeam_model_n_columns(own->model) + 1;
    for (int has_background = 0; has_background < 2; has_background++)
        HB_TRY(note(guest, n_scores(guest) * side, sizeof(double),
                    hornbeam_shap_values(own->model, own->rows.table,
                                         has_background ? own->background : NULL, guest->options,
                                         guest->results, guest->capacity, &guest->error)));
    return note(guest, own->held_out.n_rows * side * side, sizeof(double),
                hornbeam_shap_interactions(own->model, own->held_out.table, guest->options,
                                           guest->results, guest->capacity, &guest->error));
}

static hornbeam_status explain_columns(visitor *guest)
{
    const tour *own = guest->tour;
    const int64_t n_columns = hornbeam_model_n_columns(own->model);
    HB_TRY(note(guest, n_columns, sizeof(double),
                hornbeam_model_importance(own->model, "gain", guest->results, guest->capacity,
                                          &guest->error)));
    HB_TRY(note(guest, 2, sizeof(double),
                hornbeam_partial_dependence(own->model, own->rows.table, own->grid, (int64_t[]){0},
                                            guest->options, guest->results, guest->capacity,
                                            &guest->error)));
    return note(guest, n_columns, sizeof(double),
                hornbeam_permutation_importance(own->model, guest->params, own->rows.table, 1,
                                                guest->results, guest->capacity, &guest->error));
}

#define CALL(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

const tour_call TOUR_CALLS[] = {
    CALL(score),
    CALL(explain_rows),
    CALL(fit),
    CALL(resume),
    CALL(add_rounds),
    CALL(cross_validate),
    CALL(refit),
    CALL(save_and_load_dataset),
    CALL(score_stages),
    CALL(save_load_and_score),
    CALL(predict_spread),
    CALL(explain_columns),
};
const int N_TOUR_CALLS = LENGTH(TOUR_CALLS);
