/* Every long call, on every kind of problem, runs out of memory or is cancelled: at a few points,
 * or with HORNBEAM_THOROUGH set, at each in turn. The sanitizers find what that leaks. */
#include "base/memory.h"
#include "support/tour.h"

#include <stdlib.h>
#include <string.h>

enum { N_ROWS = 64, FEW_POINTS = 8, PLENTY = 1 << 30 };
enum { FIRST_SURVIVAL_PROBLEM = 17, FIRST_AUTOMATIC_PROBLEM = 21 };
enum { NO_MEMORY, CANCELLATION };

static int64_t n_polls_left = -1;

static int count_down(void *unused)
{
    (void)unused;
    return n_polls_left >= 0 && n_polls_left-- == 0;
}

static int64_t cancel_after(int64_t count)
{
    const int64_t n_left = n_polls_left;
    n_polls_left = count;
    return n_left;
}

static const struct {
    int64_t (*strike_after)(int64_t count); /* returns what was left of the last count */
    hornbeam_status status;
} FAULTS[] = {[NO_MEMORY] = {hb_fail_allocation_after, HORNBEAM_OUT_OF_MEMORY},
              [CANCELLATION] = {cancel_after, HORNBEAM_CANCELLED}};

static void strike(visitor *guest, int call, int fault, bool is_thorough)
{
    const char *name = TOUR_CALLS[call].name;
    (void)FAULTS[fault].strike_after(PLENTY);
    ck_assert_msg(make_call(guest, call) == HORNBEAM_OK, "%s: %s", name, guest->error.message);
    const int64_t n_points = PLENTY - FAULTS[fault].strike_after(-1);
    const uint64_t digest = guest->digest;
    const int64_t step = is_thorough ? 1 : 1 + n_points / FEW_POINTS;
    for (int64_t point = random_below(step); point < n_points; point += step) {
        (void)FAULTS[fault].strike_after(point);
        const hornbeam_status status = make_call(guest, call);
        /* What a shared handle compiles is allocated only once. */
        const bool has_struck = FAULTS[fault].strike_after(-1) < 0;
        ck_assert_msg(status == (has_struck ? FAULTS[fault].status : HORNBEAM_OK),
                      "%s, fault %d at point %d: status %d, %s", name, fault, (int)point, status,
                      guest->error.message);
    }
    ck_assert_int_eq(make_call(guest, call), HORNBEAM_OK);
    ck_assert_msg(guest->digest == digest, "%s gives something else after a failure", name);
}

static visitor join_with_countdown(const tour *joined)
{
    visitor guest = join_tour(joined, 1);
    hornbeam_params_set_cancel(guest.params, count_down, NULL);
    hornbeam_options_set_cancel(guest.options, count_down, NULL);
    return guest;
}

static int call_named(const char *name)
{
    int call = 0;
    while (strcmp(TOUR_CALLS[call].name, name) != 0)
        call++;
    return call;
}

START_TEST(a_failure_is_reported_and_leaves_no_trace)
{
    tour own;
    begin_tour(&own, _i, N_ROWS);
    visitor guest = join_with_countdown(&own);
    for (int call = 0; call < N_TOUR_CALLS; call++)
        for (int fault = 0; fault < LENGTH(FAULTS); fault++)
            strike(&guest, call, fault, getenv("HORNBEAM_THOROUGH") != NULL);
    leave_tour(&guest);
    end_tour(&own);
}
END_TEST

/* Calls in which a few points would miss the one that matters. */
static const struct {
    int problem;
    raw_labels labels;
    const char *call;
    int fault;
} DELICATE_CALLS[] = {
    /* A failure to read the model's scale must not pass for a model that has none. */
    {FIRST_SURVIVAL_PROBLEM, TIME_BOUNDS, "refit", NO_MEMORY},
    {FIRST_SURVIVAL_PROBLEM + 1, TIME_BOUNDS, "add_rounds", NO_MEMORY},
    /* This calibrates after its last round, and must not be left with half a calibration. */
    {FIRST_AUTOMATIC_PROBLEM, AMOUNTS, "resume", NO_MEMORY},
    {FIRST_AUTOMATIC_PROBLEM, AMOUNTS, "resume", CANCELLATION},
};

START_TEST(a_delicate_call_fails_cleanly_at_every_point)
{
    tour own;
    begin_tour(&own, DELICATE_CALLS[_i].problem, N_ROWS);
    ck_assert_int_eq(own.rows.kind, DELICATE_CALLS[_i].labels);
    visitor guest = join_with_countdown(&own);
    strike(&guest, call_named(DELICATE_CALLS[_i].call), DELICATE_CALLS[_i].fault, true);
    leave_tour(&guest);
    end_tour(&own);
}
END_TEST

START_TEST(a_refused_eval_set_does_not_take_the_place_of_the_trial)
{
    tour own;
    begin_tour(&own, FIRST_AUTOMATIC_PROBLEM, N_ROWS);
    visitor guest = join_tour(&own, 1);
    hornbeam_trainer *trainer = NULL;
    hornbeam_model *model = NULL;
    ASSERT_OK(hornbeam_trainer_create(guest.params, own.dataset, &trainer, &error));
    ck_assert_int_ne(hornbeam_trainer_add_eval_set(trainer, own.grid, NULL), HORNBEAM_OK);
    ck_assert_int_eq(hornbeam_trainer_n_planned_rounds(trainer), 0);
    ASSERT_OK(hornbeam_trainer_step(trainer, INT64_MAX, &error));
    ASSERT_OK(hornbeam_trainer_model(trainer, &model, &error));
    assert_same_bytes(model, own.model);
    hornbeam_trainer_free(trainer);
    leave_tour(&guest);
    end_tour(&own);
}
END_TEST

void add_tests(TCase *tests)
{
    if (getenv("HORNBEAM_THOROUGH") != NULL)
        tcase_set_timeout(tests, 0);
    tcase_add_loop_test(tests, a_failure_is_reported_and_leaves_no_trace, 0, N_PROBLEMS);
    tcase_add_loop_test(tests, a_delicate_call_fails_cleanly_at_every_point, 0,
                        LENGTH(DELICATE_CALLS));
    tcase_add_test(tests, a_refused_eval_set_does_not_take_the_place_of_the_trial);
}
