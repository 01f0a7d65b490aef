/* A model's handle, and the facts that it gives. The calls that cannot fail take NULL as empty. */
#include "api/model.h"

#include "base/memory.h"
#include "explain/explainer.h"
#include "model/links.h"

#include <string.h>

hornbeam_status hb_model_publish(hb_model *content, hornbeam_model **model, hornbeam_error *error)
{
    *model = hb_allocate(1, sizeof **model);
    if (*model == NULL) {
        hb_model_release(content);
        return HB_OUT_OF_MEMORY(error, "a model");
    }
    (*model)->content = *content;
    *content = (hb_model){0};
    /* Whatever has a handle is safe to score, and loads again once saved. */
    hornbeam_status status = hb_model_check(&(*model)->content, error);
    if (status == HORNBEAM_OK)
        status = hb_scorer_create(&(*model)->content, &(*model)->scorer, error);
    if (status != HORNBEAM_OK) {
        hornbeam_model_free(*model);
        *model = NULL;
    }
    return status;
}

void hornbeam_model_free(hornbeam_model *model)
{
    if (model == NULL)
        return;
    hb_explainer_free(model->explainer);
    if (model->scorer != NULL)
        hb_scorer_free(model->scorer);
    hb_model_release(&model->content);
    hb_free(model);
}

hornbeam_status hornbeam_model_copy(const hornbeam_model *model, hornbeam_model **copy,
                                    hornbeam_error *error)
{
    HB_REQUIRE(copy, error);
    *copy = NULL;
    HB_REQUIRE(model, error);
    hb_model content;
    HB_TRY(hb_model_copy(&model->content, &content, error));
    return hb_model_publish(&content, copy, error);
}

int64_t hornbeam_model_n_columns(const hornbeam_model *model)
{
    return model != NULL ? model->content.schema->n_columns : 0;
}

int64_t hornbeam_model_n_outputs(const hornbeam_model *model)
{
    return model != NULL ? model->content.forest.n_outputs : 0;
}

const char *hornbeam_model_link(const hornbeam_model *model)
{
    return model != NULL ? hb_link_name(model->content.forest.link) : NULL;
}

int64_t hornbeam_model_n_predictions(const hornbeam_model *model)
{
    const bool picks_one = model != NULL && model->content.forest.link == HB_LINK_ARGMAX;
    return picks_one ? 1 : hornbeam_model_n_outputs(model);
}

int64_t hornbeam_model_n_rounds(const hornbeam_model *model)
{
    return model != NULL ? model->content.forest.n_rounds : 0;
}

int64_t hornbeam_model_n_trees(const hornbeam_model *model)
{
    return model != NULL ? model->content.forest.n_trees : 0;
}

/* A binary tree has one more leaf than it has splits. */
int64_t hornbeam_model_n_leaves(const hornbeam_model *model)
{
    return model != NULL ? (model->content.forest.n_nodes + model->content.forest.n_trees) / 2 : 0;
}

hornbeam_column_kind hornbeam_model_column_kind(const hornbeam_model *model, int64_t column)
{
    const bool exists = column >= 0 && column < hornbeam_model_n_columns(model);
    return exists ? hb_schema_column(model->content.schema, column)->kind : HORNBEAM_COLUMN_NONE;
}

const char *hornbeam_model_column_name(const hornbeam_model *model, int64_t column)
{
    return model != NULL ? hb_texts_string(&model->content.schema->names.texts, column) : NULL;
}

hornbeam_status hornbeam_model_find_column(const hornbeam_model *model, const char *name,
                                           int64_t *column, hornbeam_error *error)
{
    HB_REQUIRE(model, error);
    HB_REQUIRE(name, error);
    HB_REQUIRE(column, error);
    return hb_schema_find_column(model->content.schema, hb_text_of(name), column, error);
}

hornbeam_status hornbeam_model_importance(const hornbeam_model *model, const char *kind,
                                          double *importance, int64_t capacity,
                                          hornbeam_error *error)
{
    HB_REQUIRE(model, error);
    HB_REQUIRE(kind, error);
    HB_REQUIRE(importance, error);
    const bool by_gain = strcmp(kind, "gain") == 0;
    if (!by_gain && strcmp(kind, "count") != 0)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "kind must be 'gain' or 'count', not '%s'",
                       kind);
    if (capacity < hornbeam_model_n_columns(model))
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "capacity is %" PRId64 ", but the model has %" PRId64 " columns", capacity,
                       hornbeam_model_n_columns(model));
    hb_model_importance(&model->content, by_gain, importance);
    return HORNBEAM_OK;
}

int64_t hornbeam_model_n_classes(const hornbeam_model *model)
{
    return model != NULL ? model->content.classes.count : 0;
}

const char *hornbeam_model_class_label(const hornbeam_model *model, int64_t index)
{
    return model != NULL ? hb_texts_string(&model->content.classes, index) : NULL;
}

const char *hornbeam_model_class_type(const hornbeam_model *model)
{
    return hornbeam_model_n_classes(model) > 0 ? model->content.class_type : NULL;
}

static hornbeam_status copy_labels(const char *const *labels, int64_t n_labels, hb_texts *classes,
                                   hornbeam_error *error)
{
    for (int64_t index = 0; index < n_labels; index++) {
        HB_REQUIRE(labels, error);
        HB_REQUIRE(labels[index], error);
        if (!hb_texts_append(classes, hb_text_of(labels[index])))
            return HB_OUT_OF_MEMORY(error, "a model's classes");
    }
    return HORNBEAM_OK;
}

hornbeam_status hornbeam_model_set_classes(hornbeam_model *model, const char *const *labels,
                                           int64_t n_labels, const char *type,
                                           hornbeam_error *error)
{
    HB_REQUIRE(model, error);
    if (n_labels < 0 || n_labels > INT32_MAX)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "n_labels is out of range");
    hb_texts classes = {0};
    hornbeam_status status = copy_labels(labels, n_labels, &classes, error);
    if (status == HORNBEAM_OK)
        status = hb_model_set_class_type(&model->content, hb_text_of(type != NULL ? type : "str"),
                                         error);
    if (status != HORNBEAM_OK) {
        hb_texts_release(&classes);
        return status;
    }
    hb_texts_release(&model->content.classes);
    model->content.classes = classes;
    return HORNBEAM_OK;
}

const char *hornbeam_model_attribute(const hornbeam_model *model, const char *key)
{
    return model != NULL && key != NULL ? hb_model_attribute(&model->content, key) : NULL;
}

hornbeam_status hornbeam_model_set_attribute(hornbeam_model *model, const char *key,
                                             const char *value, hornbeam_error *error)
{
    HB_REQUIRE(model, error);
    HB_REQUIRE(key, error);
    return hb_model_set_attribute(&model->content, key, value, error);
}
