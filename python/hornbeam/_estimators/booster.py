"""What the four estimators share: their parameters, fitting, explaining and saving."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import DataConversionWarning, NotFittedError

from .._dataset.dataset import as_dataset
from .._input.device import on_host
from .._input.table import convertible
from .._model.dependence import PartialDependence
from .._model.importance import PARAMETERS_OF_PERMUTATION
from .._model.model import Model, Scores
from .._parameters.column_rules import ByColumn, Groups, Points
from .._parameters.peer_arguments import advises
from .._parameters.user_functions import Function, LossFunction
from .._parameters.values import CLASS_LOSSES, NUMBER_LOSSES, RANKING_LOSSES, SURVIVAL_LOSSES
from .._training.checkpoints import Saving
from .._training.cluster import ALONE, Cluster, Transport, joined
from .._training.fitting import fit
from .._training.rounds import Callback, History
from .peer_names import KnowsPeers
from .saving import save_estimator
from .spelt_columns import warn_of_spelt_columns

Auto = Literal["auto"]
_FAMILIES = (NUMBER_LOSSES, CLASS_LOSSES, RANKING_LOSSES, SURVIVAL_LOSSES)


class Booster(KnowsPeers):
    _kind: ClassVar[str]
    _default_loss: ClassVar[str]
    _cluster: Cluster = ALONE
    _n_earlier_rounds = 0  # of the `init_model`, after which the history starts

    def __init__(
        self,
        *,
        loss: str | Function = "auto",
        quantile: float | Sequence[float] | Auto = "auto",
        huber_delta: float | Auto = "auto",
        tweedie_power: float | Auto = "auto",
        focal_gamma: float | Auto = "auto",
        class_weight: Mapping[Any, float] | Sequence[Any] | str | None = None,
        aft_scale: float | Auto = "auto",
        n_estimators: int | Auto = "auto",
        effort: str = "auto",
        learning_rate: float | Callable[[int], float] | Auto = "auto",
        grow_policy: str = "auto",
        max_depth: int | Auto | None = "auto",
        max_leaves: int | Auto | None = "auto",
        max_bins: int | Auto = "auto",
        l2_regularization: float | Auto = "auto",
        l1_regularization: float | Auto = "auto",
        min_child_weight: float | Auto = "auto",
        min_samples_leaf: int | Auto = "auto",
        min_split_gain: float | Auto = "auto",
        sampling: str = "auto",
        subsample: float | Auto = "auto",
        colsample: float | Auto = "auto",
        colsample_per_tree: float | Auto = "auto",
        split_selection: str = "auto",
        alpha: float | Auto = "auto",
        monotone_constraints: ByColumn = None,
        interaction_constraints: Groups = None,
        max_leaf_step: float | Auto | None = None,
        column_weights: ByColumn = None,
        column_penalties: ByColumn = None,
        cut_points: Points = None,
        linear_leaves: bool | Auto = "auto",
        vector_leaves: bool | Auto = "auto",
        boosting: str = "auto",
        drop_rate: float | Auto = "auto",
        drop_frequency: float | Auto = "auto",
        categorical_features: Sequence[str | int] | Auto | None = None,
        text_features: Sequence[str | int] | Auto | None = None,
        embedding_features: Sequence[str | int] | Auto | None = None,
        early_stopping_rounds: int | Auto | None = "auto",
        eval_metric: str | Function | Sequence[str | Function] | None = "auto",
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self.loss = loss
        self.quantile = quantile
        self.huber_delta = huber_delta
        self.tweedie_power = tweedie_power
        self.focal_gamma = focal_gamma
        self.class_weight = class_weight
        self.aft_scale = aft_scale
        self.n_estimators = n_estimators
        self.effort = effort
        self.learning_rate = learning_rate
        self.grow_policy = grow_policy
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.max_bins = max_bins
        self.l2_regularization = l2_regularization
        self.l1_regularization = l1_regularization
        self.min_child_weight = min_child_weight
        self.min_samples_leaf = min_samples_leaf
        self.min_split_gain = min_split_gain
        self.sampling = sampling
        self.subsample = subsample
        self.colsample = colsample
        self.colsample_per_tree = colsample_per_tree
        self.split_selection = split_selection
        self.alpha = alpha
        self.monotone_constraints = monotone_constraints
        self.interaction_constraints = interaction_constraints
        self.max_leaf_step = max_leaf_step
        self.column_weights = column_weights
        self.column_penalties = column_penalties
        self.cut_points = cut_points
        self.linear_leaves = linear_leaves
        self.vector_leaves = vector_leaves
        self.boosting = boosting
        self.drop_rate = drop_rate
        self.drop_frequency = drop_frequency
        self.categorical_features = categorical_features
        self.text_features = text_features
        self.embedding_features = embedding_features
        self.early_stopping_rounds = early_stopping_rounds
        self.eval_metric = eval_metric
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    @advises
    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        eval_set: Any = None,
        baseline: ArrayLike | None = None,
        group: ArrayLike | None = None,
        time: ArrayLike | None = None,
        init_model: Any = None,
        callbacks: Iterable[Callback] | None = None,
        checkpoint: str | PathLike[str] | None = None,
        checkpoint_seconds: float = 60,
    ) -> Self:
        """Fits a new model.

        Args:
            X: An array, a sparse matrix or a data frame. NaN is a missing value. Or a `Dataset`,
                which has the labels and the other fields of the rows.
            sample_weight: Rows of weight zero are dropped, and the rest rescaled to mean 1.
            eval_set: An `(X, y)` pair, a `Dataset`, or a list of them, measured after each round.
            baseline: Raw scores that the model's own are added to. Give them to `predict` too.
            group: An id for each row. Validation keeps a group together, and a row's target
                statistics come from other groups.
            time: A number or a date for each row. Validation holds out the latest rows, and a
                row's target statistics come from earlier ones.
            init_model: A model to add rounds to: a `Model`, a fitted estimator, a model file's
                path, or a model that `convert` takes.
            callbacks: Functions that take a `Progress` after each round, and return True to stop.
            checkpoint: A file that the fit is saved to, every `checkpoint_seconds` and at its end.
                If the file exists, the fit resumes from it, and ends with the same model.
        """
        params = self._training_params()
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        dataset = as_dataset(
            X, y, sample_weight=sample_weight, baseline=baseline, group=group, time=time
        )
        saving = Saving(checkpoint, checkpoint_seconds)
        self._adopt(*fit(params, dataset, eval_set, callbacks, init_model, saving, self._cluster))
        warn_of_spelt_columns(X, self.model_._core, params)
        return self

    @contextmanager
    def _joining(self, transport: Transport) -> Iterator[None]:
        """Within it, `fit` is one worker's share of a fit, and an exception reaches them all."""
        with joined(transport) as self._cluster:
            try:
                yield
            finally:
                del self._cluster

    def refit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        keep: float = 0,
        baseline: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> Self:
        """Keeps the splits, and fits the leaves to these rows: see `Model.refit`."""
        params = self._training_params()
        self.model_ = self._fitted_model().refit(
            X, y, params, keep=keep, sample_weight=sample_weight, baseline=baseline, group=group
        )
        return self

    def _training_params(self) -> dict[str, Any]:
        params: dict[str, Any] = self.get_params(deep=False)
        losses = next(family for family in _FAMILIES if self._default_loss in family)
        if self.loss == "auto":
            params["loss"] = self._default_loss
        elif callable(self.loss):
            params["loss"] = LossFunction(self.loss, self._default_loss)
        elif isinstance(self.loss, str) and self.loss not in losses:
            listed = ", ".join(map(repr, losses))
            raise ValueError(f"a {self._kind} has no loss {self.loss!r}; it takes {listed}")
        return params

    def _adopt(self, model: Model, history: History, n_earlier_rounds: int = 0) -> None:
        self.model_ = model
        self.history_ = history
        self._n_earlier_rounds = n_earlier_rounds
        self.n_estimators_ = model.n_rounds
        self.n_features_in_ = model.n_columns
        self.__dict__.pop("feature_names_in_", None)
        if model.feature_names is not None:
            self.feature_names_in_ = np.array(model.feature_names, object)

    def _fitted_model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.model_

    def _scores(self, X: Any, baseline: ArrayLike | None, raw: bool) -> Scores:
        model = self._fitted_model()
        # The model would refuse it too, but not in the words that scikit-learn's tools look for.
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return model.predict(X, raw=raw, baseline=baseline, device=self.device, n_jobs=self.n_jobs)

    def _stages(self, X: Any, baseline: ArrayLike | None, raw: bool) -> Iterator[Scores]:
        return self._fitted_model().staged_predict(
            X, raw=raw, baseline=baseline, device=self.device, n_jobs=self.n_jobs
        )

    def staged_predict(
        self, X: Any, *, baseline: ArrayLike | None = None
    ) -> Iterator[NDArray[Any]]:
        """What `predict` gives after each round."""
        return self._stages(X, baseline, raw=False)

    def _measure(self, metric: Callable[..., float], X: Any, y: Any, weights: Any) -> float:
        """scikit-learn's metrics read only the host's memory."""
        return metric(convertible(y), on_host(self.predict(X)), sample_weight=on_host(weights))

    def apply(self, X: Any) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree, of shape (rows, trees)."""
        return self._fitted_model().apply(X, device=self.device, n_jobs=self.n_jobs)

    def shap_values(self, X: Any, *, background: Any = None) -> Scores:
        """Each column's part in each raw score, and then the baseline: see `Model.shap_values`."""
        model = self._fitted_model()
        return model.shap_values(X, background=background, device=self.device, n_jobs=self.n_jobs)

    def shap_interactions(self, X: Any) -> Scores:
        """`shap_values` with one more axis of columns + 1, along which they are split by pair."""
        return self._fitted_model().shap_interactions(X, device=self.device, n_jobs=self.n_jobs)

    def importance(
        self, kind: str = "gain", X: Any = None, y: ArrayLike | None = None, **settings: Any
    ) -> Scores:
        """See `Model.importance`. By "permutation", it uses this estimator's loss and metric."""
        own: dict[str, Any] = {}
        if kind == "permutation":
            params = self._training_params()
            own = {name: params[name] for name in PARAMETERS_OF_PERMUTATION}
        return self._fitted_model().importance(kind, X, y, **own | settings)

    def partial_dependence(
        self, X: Any, columns: str | int | Sequence[str | int], **settings: Any
    ) -> PartialDependence:
        """The mean prediction, or chance of a class, by value: see `Model.partial_dependence`."""
        settings.setdefault("n_jobs", self.n_jobs)
        return self._fitted_model().partial_dependence(X, columns, **settings)

    @property
    def feature_importances_(self) -> Scores:
        """Each column's share of the gain of all splits."""
        gains = self._fitted_model().importance("gain")
        return gains / gains.sum() if gains.any() else gains

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a file that `hornbeam.load`, `Model.load` and the C library all read."""
        model = self._fitted_model()
        params = {name: getattr(self, name) for name in Booster._get_param_names()}
        save_estimator(self._kind, params, self.history_, self._n_earlier_rounds, model, path)

    def __str__(self) -> str:
        return f"{self!r}\n{self.model_}" if "model_" in vars(self) else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, the model's summary goes below scikit-learn's diagram."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "model_" in vars(self):
            bundle["text/html"] = bundle.get("text/html", "") + self.model_._repr_html_()
        return bundle

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class Conformal(Booster):
    """An estimator that also gives intervals or sets."""

    def calibrate(self, X: Any, y: ArrayLike, *, baseline: ArrayLike | None = None) -> Self:
        """Prepares intervals or sets, from rows not fitted to. An automatic fit has no need."""
        self.model_ = self._fitted_model().calibrate(X, y, baseline=baseline, n_jobs=self.n_jobs)
        return self
