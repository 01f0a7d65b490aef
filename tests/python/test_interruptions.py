"""Ctrl-C in every long call, an exception in every callback, and a save that is cut short."""

import os
import signal
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import hornbeam as hb
from cli_support import hornbeam
from training_support import PLAIN, run_python, table

X, y = table(300)
MANY_X, MANY_Y = np.broadcast_to(X[0], (3_000_000, 5)), np.resize(y, 3_000_000)
ENDLESS = PLAIN | {"n_estimators": 10**7}


@contextmanager
def ctrl_c_within_one_call():
    """Python runs a handler once after a call into C, so a third run at one place is inside it."""
    places = []

    def handle(number, frame):
        places.append((frame, frame.f_lasti))
        if len(places) >= 3 and len(set(places[-3:])) == 1:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGVTALRM, handle)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


@pytest.fixture(scope="module")
def model():
    params = PLAIN | {"n_estimators": 3000, "learning_rate": 0.001, "max_depth": 6}
    return hb.train(params, hb.Dataset(X, y)).calibrate(X, y)


def long_survival(_):
    rows = hb.Dataset(X, np.column_stack([np.exp(y), y > -1]))
    return hb.train(PLAIN | {"loss": "cox", "n_estimators": 2000}, rows).predict_survival(MANY_X, 1)


LONG_CALLS = {
    "binning": lambda _: hb.train(
        PLAIN, hb.Dataset(np.broadcast_to(MANY_Y[:, None], (len(MANY_Y), 100)), MANY_Y)
    ),
    "text": lambda _: hb.train(
        PLAIN | {"text_features": [0]},
        hb.Dataset({"text": np.array(["many plain words " * 3000] * 1200, object)}, MANY_Y[:1200]),
    ),
    "plain fit": lambda _: hb.train(ENDLESS, hb.Dataset(X, y), eval_set=(X, y)),
    "automatic fit": lambda _: hb.train({"effort": "best"}, hb.Dataset(*table(50_000))),
    "cv": lambda _: hb.cv(ENDLESS, hb.Dataset(X, y)),
    "init_model": lambda model: hb.train(PLAIN, hb.Dataset(MANY_X, MANY_Y), init_model=model),
    "refit": lambda model: model.refit(MANY_X[:100_000], MANY_Y[:100_000], PLAIN),
    "calibrate": lambda model: model.calibrate(MANY_X, MANY_Y),
    "predict": lambda model: model.predict(MANY_X),
    "apply": lambda model: model.apply(MANY_X[:15_000], kernel="score_scalar"),
    "predict_interval": lambda model: model.predict_interval(MANY_X),
    "predict_survival": long_survival,
    "shap_values": lambda model: model.shap_values(MANY_X),
    "shap_interactions": lambda model: model.shap_interactions(MANY_X[:500_000]),
    "tune": lambda _: hb.tune(),
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer that sends signals")
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call(name, model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    wanted = model.predict(X)
    with pytest.raises(KeyboardInterrupt), ctrl_c_within_one_call():
        LONG_CALLS[name](model)
    assert np.array_equal(model.predict(X), wanted)


class Unusual(BaseException):
    pass


class Fuse:
    """Wraps functions, which raise at one of their calls."""

    def __init__(self, n_allowed):
        self.n_allowed, self.n_calls = n_allowed, 0

    def __call__(self, function):
        def wrapped(*arguments):
            self.n_calls += 1
            if self.n_calls == self.n_allowed + 1:
                raise Unusual
            return function(*arguments)

        return wrapped


def batches(fuse):
    cut = fuse(lambda first: (X[first : first + 100], y[first : first + 100]))
    return hb.Dataset.from_batches(lambda: map(cut, (0, 100, 200)))


def own_loss(fuse):
    return {"loss": fuse(lambda labels, scores: (scores - labels, 1))}


def own_metric(fuse):
    return {"eval_metric": fuse(lambda labels, scores: np.abs(scores - labels).mean())}


def own_rate(fuse):
    return {"learning_rate": fuse(lambda round: 0.7)}


ROWS = hb.Dataset(X, y)
QUICK = {"effort": "fast", "learning_rate": 0.7, "early_stopping_rounds": 1, "max_depth": 2}
USES = {
    "plain": lambda own: hb.train(PLAIN | own, ROWS, eval_set=ROWS),
    "automatic": lambda own: hb.train(QUICK | own, ROWS),
    "cv": lambda own: hb.cv(PLAIN | own, ROWS, 2)["models"][0],
}
CALLBACKS = {
    f"{own.__name__}, {name}": lambda fuse, own=own, use=use: use(own(fuse))
    for own in (own_loss, own_metric, own_rate)
    for name, use in USES.items()
} | {
    "loss, refit": lambda fuse: hb.train(PLAIN, ROWS).refit(X, y, PLAIN | own_loss(fuse)),
    "rate, refit": lambda fuse: hb.train(PLAIN, ROWS).refit(X, y, PLAIN | own_rate(fuse)),
    "metric, permutation": lambda fuse: hb.train(PLAIN, ROWS).importance(
        "permutation", X, y, **own_metric(fuse)
    ),
    "progress": lambda fuse: hb.train(PLAIN, ROWS, callbacks=[fuse(lambda _: None)]),
    "progress, cv": lambda fuse: hb.cv(PLAIN, ROWS, 2, callbacks=[fuse(lambda _: None)])["folds"],
    "batches": lambda fuse: hb.train(PLAIN, batches(fuse)),
    "batches, eval_set": lambda fuse: hb.train(PLAIN, ROWS, eval_set=batches(fuse)),
}


@pytest.mark.parametrize("name", CALLBACKS)
def test_an_exception_in_a_callback_comes_out_as_it_is(name):
    def outcome(fuse):
        result = CALLBACKS[name](fuse)
        return result.to_bytes() if isinstance(result, hb.Model) else result.tobytes()

    whole = Fuse(-1)
    wanted = outcome(whole)
    assert whole.n_calls > 0
    for n_allowed in np.unique(np.linspace(0, whole.n_calls - 1, 10, dtype=int)):
        fuse = Fuse(n_allowed)
        with pytest.raises(Unusual):
            outcome(fuse)
        assert fuse.n_calls == n_allowed + 1
    assert outcome(Fuse(-1)) == wanted


SAVING = """
import errno, os, resource, signal, sys
from pathlib import Path
import hornbeam as hb
from training_support import PLAIN, table

rows = hb.Dataset(*table())
model = hb.train(PLAIN, rows)

def checkpoint(path):
    hb.train(PLAIN, rows, checkpoint=path, callbacks=[lambda _: True])

for save in (model.save, rows.save, checkpoint, model.to_c, model.to_python, model.to_onnx):
    folder = Path(sys.argv[1], save.__qualname__)
    folder.mkdir()
    path = folder / "saved"
    save(path)
    old = path.read_bytes()
    # A write past this size fails, or else kills the process where it stands.
    for reaction in (signal.SIG_IGN, signal.SIG_DFL):
        if os.fork() == 0:
            signal.signal(signal.SIGXFSZ, reaction)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2,) * 2)
            try:
                save(path)
            except OSError as error:
                is_clear = error.errno == errno.EFBIG and str(path) in str(error)
                os._exit(7 if is_clear and os.listdir(folder) == ["saved"] else 1)
            os._exit(0)
        ending = os.waitstatus_to_exitcode(os.wait()[1])
        assert ending == (7 if reaction == signal.SIG_IGN else -signal.SIGXFSZ), (save, ending)
        assert path.read_bytes() == old, save
    save(path)
    print(path.stat().st_size >= len(old))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_save_that_runs_out_of_room_or_is_killed_leaves_the_old_file(tmp_path):
    assert run_python("-c", SAVING, str(tmp_path)).split() == ["True"] * 6


@pytest.mark.skipif(sys.platform == "win32", reason="has no owners of this kind")
@pytest.mark.parametrize("way", ["save", "to_c", "command"])
def test_a_replaced_file_keeps_its_link_mode_and_owner(way, tmp_path):
    model, old, link = hb.train(PLAIN, ROWS), tmp_path / "old.c", tmp_path / "link.c"
    old.touch()
    old.chmod(0o640)
    link.symlink_to(old.name)
    if os.geteuid() == 0:
        os.chown(old, 1234, 4321)
    before = old.stat()
    if way == "command":
        model.save(tmp_path / "m.hbm")
        hornbeam("export", tmp_path / "m.hbm", "-o", link)
    else:
        getattr(model, way)(link)
    after = old.stat()
    assert link.is_symlink()
    assert after.st_size > 0
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)
