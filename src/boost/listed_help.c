#include "boost/listed_help.h"

#include "loss/metric.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { HELP_SIZE = 2048 };
static char loss_help[HELP_SIZE];
static char metric_help[HELP_SIZE];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void append(char *help, const char *text)
{
    (void)snprintf(help + strlen(help), HELP_SIZE - strlen(help), "%s", text);
}

/* Name number `place` of `count`, in a list such as `"a", "b" or "c"`. */
static void append_name(char *help, const char *name, int64_t place, int64_t count,
                        const char *last_joint)
{
    if (place > 0)
        append(help, place == count - 1 ? last_joint : ", ");
    append(help, "\"");
    append(help, name);
    append(help, "\"");
}

static void list_losses(const char *lead, hb_task_kind task)
{
    int64_t count = 0;
    for (int64_t index = 0; hb_loss_name(index) != NULL; index++)
        count += hb_loss_at(index)->task == task;
    append(loss_help, lead);
    for (int64_t index = 0, place = 0; place < count; index++)
        if (hb_loss_at(index)->task == task)
            append_name(loss_help, hb_loss_name(index), place++, count, " or ");
}

static void list_metrics(const char *lead, bool only_with_cut_offs)
{
    int64_t count = 0;
    for (int64_t index = 0; hb_metric_at(index) != NULL; index++)
        count += !only_with_cut_offs || hb_metric_at(index)->takes_cut_off;
    append(metric_help, lead);
    for (int64_t index = 0, place = 0; place < count; index++)
        if (!only_with_cut_offs || hb_metric_at(index)->takes_cut_off)
            append_name(metric_help, hb_metric_name(index), place++, count, " and ");
}

static void write_help(void)
{
    list_losses("What is minimised. For numbers: ", HB_TASK_NUMBERS);
    list_losses(". For classes: ", HB_TASK_CLASSES);
    list_losses(". For ranking: ", HB_TASK_RANKING);
    list_losses(". For survival: ", HB_TASK_SURVIVAL);
    append(loss_help, ". Auto: squared error, or in an estimator the first of its kind.");

    list_metrics("One or more of ", false);
    list_metrics(". A cut-off, as in \"ndcg@10\", may follow ", true);
    append(metric_help, ". Auto: the loss's own.");
}

const char *hb_loss_help(void)
{
    (void)pthread_once(&once, write_help);
    return loss_help;
}

const char *hb_metric_help(void)
{
    (void)pthread_once(&once, write_help);
    return metric_help;
}
