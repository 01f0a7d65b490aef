"""How often split_selection="inference" splits a node of pure noise, in percent.

Usage: python bench/inference_level.py [ALPHA [NODES]]
"""

import sys

import numpy as np

import hornbeam

ROWS = 200
STUMP = {
    "split_selection": "inference",
    "n_estimators": 1,
    "max_depth": 1,
    "learning_rate": 1,
    "min_child_weight": 0,
    "subsample": 1,
    "n_jobs": 1,
    "verbose": False,
}
COLUMNS = {
    "2 values": lambda rng: rng.integers(2, size=ROWS),
    "32 values": lambda rng: rng.integers(32, size=ROWS),
    "Continuous": lambda rng: rng.random(ROWS),
    "30% missing": lambda rng: np.where(rng.random(ROWS) < 0.3, np.nan, rng.random(ROWS)),
    "20 levels": lambda rng: rng.integers(20, size=ROWS),
    "100 levels": lambda rng: rng.integers(100, size=ROWS),
}


def rare_class(rng):
    return {"y": rng.permutation(ROWS) < 0.04 * ROWS}


def uneven_hessians(rng):
    """As in a late round, whose scores are already right."""
    scores = rng.normal(scale=2, size=ROWS)
    return {"y": rng.logistic(size=ROWS) < scores, "baseline": scores}


def uneven_weights(rng):
    return {"y": rng.normal(size=ROWS), "sample_weight": rng.lognormal(size=ROWS)}


LABELS = {
    "Normal": ("squared_error", lambda rng: {"y": rng.normal(size=ROWS)}),
    "Classes, 4% positive": ("log_loss", rare_class),
    "Classes, uneven Hessians": ("log_loss", uneven_hessians),
    "Log-normal": ("squared_error", lambda rng: {"y": rng.lognormal(size=ROWS)}),
    "Normal, log-normal weights": ("squared_error", uneven_weights),
}


def percent_split(labels, column, alpha, n_nodes):
    rng = np.random.default_rng(0)
    loss, draw_labels = LABELS[labels]
    params = STUMP | {"loss": loss, "alpha": alpha}
    if column.endswith("levels"):
        params["categorical_features"] = [0]
    n_split = 0
    for _ in range(n_nodes):
        dataset = hornbeam.Dataset(COLUMNS[column](rng)[:, None], **draw_labels(rng))
        n_split += hornbeam.train(params, dataset).n_leaves > 1
    return 100 * n_split / n_nodes


def main():
    alpha = float(sys.argv[1]) if len(sys.argv) > 1 else 0.05
    n_nodes = int(sys.argv[2]) if len(sys.argv) > 2 else 5000
    print(f"{'':28}", *(f"{column:>11}" for column in COLUMNS))
    for labels in LABELS:
        percents = (percent_split(labels, column, alpha, n_nodes) for column in COLUMNS)
        print(f"{labels:28}", *(f"{percent:11.1f}" for percent in percents), flush=True)


if __name__ == "__main__":
    main()
