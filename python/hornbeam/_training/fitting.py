"""One fit, from the caller's arguments to a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, NamedTuple

from .. import _core
from .._dataset.dataset import Dataset
from .._input.columns import Array
from .._model.model import Model
from .._parameters.class_weights import class_weights_for_core
from .._parameters.peer_arguments import advises
from .._parameters.values import CLASS_LOSSES, CoreParams, check_params, for_core
from .checkpoints import UNSAVED, FilePath, Saving
from .cluster import ALONE, Cluster
from .rounds import Callback, History, run
from .shared_rows import agree_on_columns, share_rows


class Fitted(NamedTuple):
    model: Model
    history: History
    n_earlier_rounds: int  # of the `init_model`, after which the history starts


@advises
def train(
    params: Mapping[str, Any],
    dataset: Dataset,
    *,
    eval_set: Any = None,
    init_model: Any = None,
    callbacks: Iterable[Callback] | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_seconds: float = 60,
) -> Model:
    """Fits a model without scikit-learn.

    Args:
        params: The estimators' parameters, by name. The default loss is "squared_error".
        eval_set: An `(X, y)` pair, a `Dataset`, or a list of them, measured after each round.
        init_model: A model to add rounds to: a `Model`, a fitted estimator, a model file's path, or
            a model that `convert` takes.
        callbacks: Functions that take a `Progress`.
        checkpoint: A file that the fit is saved to, every `checkpoint_seconds` and at its end. If
            the file exists, the fit resumes from it, and ends with the same model.
    """
    check_arguments(params, dataset)
    saving = Saving(checkpoint, checkpoint_seconds)
    return fit(params, dataset, eval_set, callbacks, init_model, saving).model


def check_arguments(params: Mapping[str, Any], dataset: Dataset) -> None:
    check_params(params)
    if not isinstance(dataset, Dataset):
        raise TypeError(f"dataset must be a hornbeam.Dataset, not {type(dataset).__name__}")


def prepare(
    params: Mapping[str, Any],
    dataset: Dataset,
    init_model: Model | None = None,
    cluster: Cluster = ALONE,
) -> tuple[CoreParams, _core.Dataset, Array | None]:
    """The parameters as C takes them, the binned rows, and their classes."""
    dataset._require_columns(None)
    agree_on_columns(dataset, cluster)
    core_params = for_core(params, _column_order(dataset._columns, init_model))
    has_classes = core_params.get("loss") in CLASS_LOSSES
    core_params |= cluster.own_parameters(params, core_params.get("random_state"))
    dataset = share_rows(dataset, cluster, has_classes)
    earlier = () if init_model is None else (init_model._core, init_model.classes)
    bins, classes = dataset._bins(core_params, has_classes, *earlier)
    if "class_weight" in params:
        core_params["class_weight"] = class_weights_for_core(params["class_weight"], classes)
    return core_params, bins, classes


def wrap(core: _core.Model, classes: Array | None) -> Model:
    """Several labels, each a question of its own, are not classes."""
    return Model._wrap(core, classes=None if has_several_labels(core) else classes)


def has_several_labels(core: _core.Model) -> bool:
    return core.link == "sigmoid" and core.n_outputs > 1


def fit(
    params: Mapping[str, Any],
    dataset: Dataset,
    eval_set: Any,
    callbacks: Iterable[Callback] | None,
    init_model: Any = None,
    saving: Saving = UNSAVED,
    cluster: Cluster = ALONE,
) -> Fitted:
    eval_sets = _as_datasets(eval_set)
    cluster.require_same("the number of eval_set", len(eval_sets))
    cluster.require_same("whether there is a checkpoint", saving.path is None)
    earlier = as_model(init_model)
    core_params, bins, classes = prepare(params, dataset, earlier, cluster)
    trainer = _core.Trainer(core_params, bins)
    for index, rows in enumerate(eval_sets):
        rows._require_columns(dataset._columns.names)
        share_rows(rows, cluster)._add_for_evaluation(
            trainer, index, classes, core_params.get("loss")
        )
    history: History = {f"eval_{index}": {} for index in range(len(eval_sets))}
    run(trainer, params, history, callbacks, saving.start(trainer, cluster), cluster)
    return Fitted(wrap(trainer.model(), classes), history, earlier.n_rounds if earlier else 0)


def as_model(init_model: Any) -> Model | None:
    if init_model is None or isinstance(init_model, Model):
        return init_model
    if isinstance(init_model, str | PathLike):
        return Model.load(init_model)
    if hasattr(init_model, "_fitted_model"):
        return as_model(init_model._fitted_model())
    from .._convert import convert

    try:
        return convert(init_model)
    except TypeError as error:
        raise TypeError(f"init_model is not a model: {error}") from None


def _column_order(
    table: _core.Table | _core.Model, init_model: Model | None
) -> _core.Table | _core.Model:
    """What the parameters' positions count: a continued model keeps the order of its columns."""
    if init_model is None or init_model.feature_names is None or table.names is None:
        return table
    places = [init_model._core.find_column(name) for name in table.names]
    return table if places == list(range(len(places))) else init_model._core


def listed_eval_sets(eval_set: Any) -> list[Any]:
    """From none, one, or a list of them."""
    if eval_set is None:
        return []
    is_list = isinstance(eval_set, list | tuple) and all(
        isinstance(item, Dataset | tuple) for item in eval_set
    )
    return list(eval_set) if is_list else [eval_set]


def _as_datasets(eval_set: Any) -> list[Dataset]:
    items = listed_eval_sets(eval_set)
    for item in items:
        # XGBoost's pairs are of a dataset and its name.
        is_pair = isinstance(item, tuple | list) and len(item) == 2
        if not (isinstance(item, Dataset) or (is_pair and not isinstance(item[0], Dataset))):
            raise TypeError("eval_set must be an (X, y) pair, a Dataset, or a list of them")
    return [item if isinstance(item, Dataset) else Dataset(*item) for item in items]
