#include "boost/checkpoint.h"

#include "base/file.h"
#include "base/limits.h"
#include "bin/dataset_file.h"
#include "bin/whole.h"
#include "boost/mixture.h"
#include "boost/placement.h"
#include "model/file.h"
#include "tree/replay.h"

typedef struct checkpoint {
    hornbeam_trainer *trainer;
    double *scores;    /* room for those of any one set */
    bool is_measuring; /* the scores are only counted */
    /* Fetching scores from a GPU or a cluster can fail, which a section's writer cannot return. */
    hornbeam_status *status;
    hornbeam_error *error;
} checkpoint;

static const hb_row_set *rows_of(const hornbeam_trainer *trainer, int64_t set)
{
    return set == 0 ? &trainer->dataset->rows : &trainer->evaluation.sets[set - 1]->rows;
}

/* The file has the scores of all processes' rows, so any number of them can resume it. */
static void write_scores(const checkpoint *file, const hb_row_set *rows, const double *scores,
                         hb_writer *writer)
{
    const int64_t n_outputs = file->trainer->fit.objective.n_outputs;
    const int64_t n_scores = rows->n_global_rows * n_outputs;
    double *gathered = NULL;
    if (!file->is_measuring && *file->status == HORNBEAM_OK && rows->reducer.combine != NULL) {
        const hb_portion own = hb_rows_portion(rows);
        *file->status = hb_portion_gather_lines(&own, scores, sizeof *scores, n_outputs,
                                                (void *)&gathered, file->error);
        scores = gathered;
    }
    if (writer->bytes != NULL && *file->status == HORNBEAM_OK)
        hb_put_doubles(writer, scores, n_scores);
    else
        writer->size += n_scores * (int64_t)sizeof *scores;
    hb_free(gathered);
}

static void read_scores(hb_cursor *cursor, const checkpoint *file, const hb_row_set *rows,
                        double *scores)
{
    const hb_portion own = hb_rows_portion(rows);
    for (int64_t output = 0; output < file->trainer->fit.objective.n_outputs; output++) {
        hb_take_bytes(cursor, own.first * (int64_t)sizeof *scores);
        for (int64_t row = 0; row < own.count; row++, scores++) {
            *scores = hb_take_double(cursor);
            hb_expect(cursor, isfinite(*scores));
        }
        hb_take_bytes(cursor, (own.total - own.first - own.count) * (int64_t)sizeof *scores);
    }
}

/* ---- Which fit it is ---- */

static bool is_saved(const hornbeam_trainer *trainer, int param)
{
    return param != HB_N_JOBS && trainer->fit.settings.is_given[param];
}

static void write_identity(const void *content, hb_writer *writer)
{
    const hornbeam_trainer *trainer = ((const checkpoint *)content)->trainer;
    int64_t n_saved = 0;
    for (int param = 0; param < HB_N_PARAMS; param++)
        n_saved += is_saved(trainer, param);
    hb_put_count(writer, n_saved);
    for (int param = 0; param < HB_N_PARAMS; param++)
        if (is_saved(trainer, param)) {
            hb_put_text(writer, hb_text_of(hb_param_name(param)));
            hb_put_64(writer, trainer->param_digests[param]);
        }
    hb_put_count(writer, 1 + trainer->evaluation.n_sets);
    for (int64_t set = 0; set <= trainer->evaluation.n_sets; set++)
        hb_put_64(writer, trainer->set_digests[set]);
}

static hornbeam_status refuse(const char *what, hb_text name, hornbeam_error *error)
{
    return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                   "the checkpoint is of a fit with %s%.*s; remove it to start afresh", what,
                   (int)hb_min(name.size, 100), name.bytes);
}

static hornbeam_status compare_params(hb_cursor *cursor, const hornbeam_trainer *trainer,
                                      hornbeam_error *error)
{
    bool is_matched[HB_N_PARAMS] = {false};
    for (int32_t left = hb_take_length(cursor, 9); left > 0; left--) {
        const hb_text name = hb_take_string(cursor);
        const uint64_t digest = hb_take_64(cursor);
        int param = 0;
        while (param < HB_N_PARAMS && hb_text_compare(name, hb_text_of(hb_param_name(param))) != 0)
            param++;
        if (cursor->broken)
            return HORNBEAM_OK;
        if (param == HB_N_PARAMS || !is_saved(trainer, param) ||
            digest != trainer->param_digests[param])
            return refuse("another ", name, error);
        is_matched[param] = true;
    }
    for (int param = 0; param < HB_N_PARAMS && !cursor->broken; param++)
        if (is_saved(trainer, param) && !is_matched[param])
            return refuse("another ", hb_text_of(hb_param_name(param)), error);
    return HORNBEAM_OK;
}

static hornbeam_status read_identity(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    const hornbeam_trainer *trainer = ((checkpoint *)content)->trainer;
    HB_TRY(compare_params(cursor, trainer, error));
    const int32_t n_sets = hb_take_length(cursor, 8);
    if (cursor->broken)
        return HORNBEAM_OK;
    if (hb_take_64(cursor) != trainer->set_digests[0])
        return refuse("other training data", hb_text_of(""), error);
    bool is_same = n_sets == 1 + trainer->evaluation.n_sets;
    for (int32_t set = 1; is_same && set < n_sets; set++)
        is_same = hb_take_64(cursor) == trainer->set_digests[set];
    return is_same ? HORNBEAM_OK : refuse("another ", hb_text_of("eval_set"), error);
}

/* A pass over all the bins, which only the first checkpoint pays for. */
static hornbeam_status take_digests(hornbeam_trainer *trainer, hornbeam_error *error)
{
    const hornbeam_dataset *dataset = trainer->dataset;
    const int64_t n_sets = 1 + trainer->evaluation.n_sets;
    if (!hb_reserve(&trainer->set_digests, &trainer->digests_capacity, n_sets, sizeof(uint64_t)))
        return HB_OUT_OF_MEMORY(error, "the checkpoint");
    HB_TRY(hb_bring_bins_to_host(dataset, error));
    for (int64_t set = trainer->n_digests; set < n_sets; trainer->n_digests = ++set)
        HB_TRY(
            hb_dataset_digest(dataset, rows_of(trainer, set), &trainer->set_digests[set], error));
    return HORNBEAM_OK;
}

/* ---- The plan ---- */

static void write_plan(const void *content, hb_writer *writer)
{
    const hornbeam_trainer *trainer = ((const checkpoint *)content)->trainer;
    const hb_recipe *recipe = &trainer->recipe;
    hb_put_count(writer, recipe->n_folds == 0);
    hb_put_count(writer, trainer->n_trial_rounds);
    hb_put_count(writer, recipe->ample_rounds);
    hb_put_count(writer, recipe->n_members);
    for (const hb_member *member = recipe->members; member < recipe->members + recipe->n_members;
         member++) {
        hb_put_64(writer, member->key);
        hb_put_count(writer, member->n_rounds);
        hb_put_double(writer, member->learning_rate);
        hb_put_double(writer, member->weight);
    }
}

static double take_share(hb_cursor *cursor)
{
    const double share = hb_take_double(cursor);
    return hb_expect(cursor, share >= 0 && share <= 1e6) ? share : 0;
}

static hornbeam_status read_plan(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    (void)error;
    hornbeam_trainer *trainer = ((checkpoint *)content)->trainer;
    const hb_recipe offered = trainer->recipe;
    hb_recipe *recipe = &trainer->recipe;
    /* From here on, a failure leaves the trainer half restored. */
    trainer->has_failed = true;
    recipe->n_folds = hb_take_count(cursor, 1) ? 0 : recipe->n_folds;
    trainer->n_trial_rounds = hb_take_count(cursor, HB_MAX_ROUNDS);
    recipe->ample_rounds = hb_take_count(cursor, HB_MAX_ROUNDS);
    recipe->n_members = hb_take_count(cursor, offered.n_members);
    hb_expect(cursor, recipe->n_members > 0);
    for (hb_member *member = recipe->members; member < recipe->members + recipe->n_members;
         member++) {
        const int64_t place = hb_recipe_find(&offered, hb_take_64(cursor));
        *member = offered.members[hb_expect(cursor, place >= 0) ? place : 0];
        member->n_rounds = hb_take_count(cursor, HB_MAX_ROUNDS);
        member->learning_rate = take_share(cursor);
        member->weight = take_share(cursor);
    }
    return HORNBEAM_OK;
}

/* ---- Boosters ---- */

static void write_booster(const checkpoint *file, const hb_booster *booster, int64_t n_sets,
                          hb_writer *writer)
{
    hb_backend *backend = booster->backend;
    hb_put_double(writer, booster->member.learning_rate);
    hb_write_trees(&booster->forest, writer);
    if (booster->member.boosting.kind == HB_DART)
        hb_put_doubles(writer, booster->kept_shares, booster->n_rounds);
    for (int64_t set = 0; set < n_sets; set++) {
        if (!file->is_measuring && *file->status == HORNBEAM_OK)
            *file->status =
                backend->functions->read_scores(backend, set, file->scores, file->error);
        write_scores(file, rows_of(file->trainer, set), file->scores, writer);
    }
}

static hornbeam_status read_kept_shares(hb_cursor *cursor, hb_booster *booster,
                                        hornbeam_error *error)
{
    if (!hb_reserve(&booster->kept_shares, &booster->kept_shares_capacity, booster->n_rounds,
                    sizeof(double)))
        return HB_OUT_OF_MEMORY(error, "the weights of the rounds");
    for (int64_t round = 0; round < booster->n_rounds; round++)
        booster->kept_shares[round] = take_share(cursor);
    return HORNBEAM_OK;
}

/* A round has a tree for each output in turn, or one for all. Linear leaves divide that one among
 * the outputs. Later rounds read earlier ones by this layout. */
static bool has_whole_rounds(const hb_booster *booster)
{
    const hb_forest *forest = &booster->forest;
    const hb_tree_settings *settings = &booster->member.tree;
    const int64_t width =
        settings->has_vector_leaves && !settings->has_linear_leaves ? forest->n_outputs : 1;
    const int64_t per_round = forest->n_outputs / width;
    bool has = forest->n_trees == booster->n_rounds * per_round;
    for (int64_t index = 0; has && index < forest->n_trees; index++) {
        const hb_tree *tree = &forest->trees[index];
        has = tree->round == index / per_round && tree->output == index % per_round &&
              tree->width == width &&
              (!settings->has_vector_leaves || tree->n_leaves == tree[-tree->output].n_leaves);
    }
    return has;
}

static hornbeam_status read_booster(hb_cursor *cursor, const checkpoint *file, int64_t n_rounds,
                                    int64_t n_sets, hb_booster *booster, hornbeam_error *error)
{
    hb_backend *backend = booster->backend;
    booster->member.learning_rate = take_share(cursor);
    booster->n_rounds = hb_min(n_rounds, booster->member.n_rounds);
    HB_TRY(hb_read_trees(cursor, &booster->forest, error));
    if (cursor->broken)
        return HORNBEAM_OK;
    HB_TRY(hb_forest_check(&booster->forest, error));
    hb_expect(cursor,
              has_whole_rounds(booster) && hb_can_replay(&booster->forest, booster->dataset));
    if (booster->member.boosting.kind == HB_DART && !cursor->broken)
        HB_TRY(read_kept_shares(cursor, booster, error));
    for (int64_t set = 0; set < n_sets; set++) {
        read_scores(cursor, file, rows_of(file->trainer, set), file->scores);
        HB_TRY(backend->functions->write_scores(backend, set, file->scores, error));
    }
    return HORNBEAM_OK;
}

static void write_trial(const void *content, hb_writer *writer)
{
    const checkpoint *file = content;
    const hb_trial *trial = file->trainer->trial;
    hb_put_count(writer, trial != NULL);
    for (int64_t member = 0; trial != NULL && member < trial->recipe.n_members; member++) {
        const hb_standing *standing = &trial->standings[member];
        const int64_t n_folds = trial->holdout.n_folds;
        hb_put_double(writer, standing->best_value);
        hb_put_double(writer, standing->best_loss);
        hb_put_count(writer, standing->best_round);
        if (!file->is_measuring && *file->status == HORNBEAM_OK)
            *file->status =
                hb_read_kept_mixture(&trial->boosters[member * n_folds], &trial->holdout.rows,
                                     trial->best_scores[member], file->error);
        write_scores(file, &trial->holdout.rows, trial->best_scores[member], writer);
        hb_put_count(writer, standing->is_over ? 0 : n_folds);
        for (int64_t fold = 0; !standing->is_over && fold < n_folds; fold++)
            write_booster(file, &trial->boosters[member * n_folds + fold], 1, writer);
    }
}

static hornbeam_status read_standing(hb_cursor *cursor, const checkpoint *file, int64_t member,
                                     hornbeam_error *error)
{
    hb_trial *trial = file->trainer->trial;
    hb_standing *standing = &trial->standings[member];
    standing->best_value = hb_take_double(cursor);
    standing->best_loss = hb_take_double(cursor);
    standing->best_round = hb_take_count(cursor, trial->n_rounds);
    read_scores(cursor, file, &trial->holdout.rows, trial->best_scores[member]);
    const int64_t n_folds = hb_take_count(cursor, HB_MAX_FOLDS);
    standing->is_over = n_folds == 0;
    hb_expect(cursor,
              standing->is_over ? standing->best_round > 0 : n_folds == trial->holdout.n_folds);
    hb_booster *folds = trial->boosters + member * trial->holdout.n_folds;
    for (int64_t fold = 0; fold < trial->holdout.n_folds; fold++)
        if (standing->is_over)
            hb_booster_release(&folds[fold]);
        else
            HB_TRY(read_booster(cursor, file, trial->n_rounds, 1, &folds[fold], error));
    return HORNBEAM_OK;
}

static hornbeam_status read_trial(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    const checkpoint *file = content;
    hornbeam_trainer *trainer = file->trainer;
    const bool is_planned = trainer->recipe.n_folds == 0;
    if (hb_take_count(cursor, !is_planned) == 0) {
        hb_expect(cursor, is_planned || trainer->n_trial_rounds == 0);
        return HORNBEAM_OK;
    }
    HB_TRY(hb_trial_create(&trainer->fit, &trainer->recipe, trainer->evaluation.metrics[0],
                           &trainer->trial, error));
    if (!hb_expect(cursor, trainer->trial != NULL))
        return HORNBEAM_OK;
    trainer->trial->n_rounds = trainer->n_trial_rounds;
    for (int64_t member = 0; member < trainer->recipe.n_members; member++)
        HB_TRY(read_standing(cursor, file, member, error));
    return HORNBEAM_OK;
}

static void write_members(const void *content, hb_writer *writer)
{
    const checkpoint *file = content;
    const hornbeam_trainer *trainer = file->trainer;
    const hb_evaluation *evaluation = &trainer->evaluation;
    hb_put_count(writer, trainer->n_rounds);
    hb_put_count(writer, evaluation->best_round);
    hb_put_doubles(writer, evaluation->history,
                   trainer->n_rounds * evaluation->n_sets * evaluation->n_metrics);
    for (int64_t member = 0; trainer->n_rounds > 0 && member < trainer->n_boosters; member++)
        write_booster(file, &trainer->boosters[member], 1 + evaluation->n_sets, writer);
}

static hornbeam_status read_members(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    const checkpoint *file = content;
    hornbeam_trainer *trainer = file->trainer;
    hb_evaluation *evaluation = &trainer->evaluation;
    const int64_t n_rounds = hb_take_count(cursor, hb_trainer_n_planned_rounds(trainer));
    const int64_t n_values = n_rounds * evaluation->n_sets * evaluation->n_metrics;
    evaluation->best_round = hb_take_count(cursor, hb_max(0, n_rounds - 1));
    if (n_rounds == 0 || !hb_expect(cursor, n_values <= cursor->left / 8))
        return HORNBEAM_OK;
    if (!hb_reserve(&evaluation->history, &evaluation->history_capacity, n_values, sizeof(double)))
        return HB_OUT_OF_MEMORY(error, "the history");
    for (int64_t index = 0; index < n_values; index++)
        evaluation->history[index] = hb_take_double(cursor);
    HB_TRY(hb_trainer_start_boosters(trainer, error));
    for (int64_t member = 0; member < trainer->n_boosters; member++)
        HB_TRY(read_booster(cursor, file, n_rounds, 1 + evaluation->n_sets,
                            &trainer->boosters[member], error));
    trainer->n_rounds = cursor->broken ? 0 : n_rounds;
    return HORNBEAM_OK;
}

static void write_calibration(const void *content, hb_writer *writer)
{
    hb_write_calibration(&((const checkpoint *)content)->trainer->calibration, writer);
}

static hornbeam_status read_calibration(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    hornbeam_trainer *trainer = ((checkpoint *)content)->trainer;
    const hb_objective *objective = &trainer->fit.objective;
    HB_TRY(hb_read_calibration(cursor, trainer->dataset->binning.n_features, &trainer->calibration,
                               error));
    if (!hb_expect(cursor, !cursor->broken && trainer->recipe.n_folds == 0))
        return HORNBEAM_OK;
    return hb_calibration_check(&trainer->calibration, objective->link, objective->n_outputs,
                                error);
}

static const hb_format FORMAT = {
    "\x89HBC\r\n\x1a\n",
    "checkpoint file",
    "give a path where there is no other file",
    HORNBEAM_INVALID_DATA,
    {
        {"FITS", true, write_identity, read_identity},
        {"PLAN", true, write_plan, read_plan},
        {"TRIA", true, write_trial, read_trial},
        {"MEMB", true, write_members, read_members},
        {"CONF", false, write_calibration, read_calibration},
    },
};

/* The caller frees the file's scores, even after a failure. */
static hornbeam_status prepare(checkpoint *file, hornbeam_error *error)
{
    int64_t most = 0;
    for (int64_t set = 0; set <= file->trainer->evaluation.n_sets; set++)
        most = hb_max(most, rows_of(file->trainer, set)->n_rows);
    file->scores = hb_allocate(most * file->trainer->fit.objective.n_outputs, sizeof *file->scores);
    return file->scores != NULL ? take_digests(file->trainer, error)
                                : HB_OUT_OF_MEMORY(error, "the checkpoint");
}

hornbeam_status hb_checkpoint_save(hornbeam_trainer *trainer, const char *path,
                                   hornbeam_error *error)
{
    if (trainer->has_failed)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "this trainer failed or was cancelled within a round, and cannot be saved");
    hornbeam_status status = HORNBEAM_OK;
    checkpoint file = {trainer, NULL, true, &status, error};
    status = prepare(&file, error);
    const int64_t size = status == HORNBEAM_OK ? hb_frame_encode(&FORMAT, &file, NULL) : 0;
    const bool is_writer = trainer->dataset->reducer.rank == 0;
    char *bytes = is_writer ? hb_allocate(size, 1) : NULL;
    if (is_writer && bytes == NULL)
        status = HB_OUT_OF_MEMORY(error, "the checkpoint");
    file.is_measuring = false;
    if (status == HORNBEAM_OK)
        hb_frame_encode(&FORMAT, &file, bytes);
    if (status == HORNBEAM_OK && is_writer)
        status = hb_file_replace(path, bytes, size, error);
    hb_free(bytes);
    hb_free(file.scores);
    return status;
}

/* Only the first process need see the file. */
static hornbeam_status load_together(hb_reducer reducer, const char *path, checkpoint *file,
                                     hornbeam_error *error)
{
    char *own = NULL, *bytes = NULL;
    int64_t size = 0;
    if (reducer.rank == 0)
        HB_TRY(hb_file_read(path, FORMAT.magic, &own, &size, error));
    hb_portion portion;
    hornbeam_status status = hb_portion_find(reducer, size, &portion, error);
    if (status == HORNBEAM_OK)
        status = hb_portion_gather(&portion, own != NULL ? own : "", 1, (void *)&bytes, error);
    hb_free(own);
    if (status == HORNBEAM_OK)
        status = hb_frame_decode(&FORMAT, bytes, portion.total, file, error);
    hb_free(bytes);
    return status;
}

hornbeam_status hb_checkpoint_load(hornbeam_trainer *trainer, const char *path,
                                   hornbeam_error *error)
{
    if (trainer->n_rounds + trainer->n_trial_rounds > 0 || trainer->has_failed)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "a checkpoint must be loaded before the first round");
    checkpoint file = {.trainer = trainer};
    const hb_reducer reducer = trainer->dataset->reducer;
    hornbeam_status status = prepare(&file, error);
    if (status == HORNBEAM_OK)
        status = reducer.combine != NULL ? load_together(reducer, path, &file, error)
                                         : hb_frame_load(&FORMAT, path, &file, error);
    trainer->has_failed &= status != HORNBEAM_OK;
    hb_free(file.scores);
    return status == HORNBEAM_INVALID_MODEL ? HORNBEAM_INVALID_DATA : status;
}
