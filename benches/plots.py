"""The plots, beside the few lines of matplotlib that draw the same data. Both are saved as PNG."""

import io
from functools import partial

import numpy as np
import patterns
from decisions import Case, with_space
from fits import counter_like
from matplotlib.figure import Figure

import fidcore
from fidcore import plot


def saved(draw, *arguments):
    figure = Figure()
    draw(*arguments, ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def scatter(space, actual, _, other, ax):
    ax.scatter(actual, other, 2, space.weights)


def lines(ax, x, named, scale="linear"):
    for name, y in named.items():
        ax.plot(x, y, marker="o" if len(x) < 100 else None, label=str(name))
    ax.set(xscale=scale, xlabel="setting", ylabel="figure")
    ax.grid()
    ax.legend(loc="upper right")


def bars(ax, names, values):
    ax.barh(list(map(str, names)), values, label="figure")
    ax.set_xlabel("figure")
    ax.legend(loc="upper right")


def observed(model, X, y, ax):
    ax.scatter(model.predict(X), y, 2, model.inliers)


def intervals(comparison, ax):
    names = list(comparison.scores)
    low, high = np.transpose([comparison.interval(name)[-2:] for name in names])
    ax.errorbar((low + high) / 2, names, xerr=(high - low) / 2, fmt="o")
    errors = ax.inset_axes((1.05, 0, 0.3, 1))
    errors.barh(names, [each.mean_error for each in comparison.scores.values()])


def cases():
    spaces = with_space(patterns.continuous)

    def asked(question):
        def make(rng, n):
            space, _, estimated, _ = spaces(rng, n)
            return (question(space, estimated),)

        return make

    def samples(rng, n):
        return counter_like(rng, n, 8)

    def fitted(rng, n):
        X, y = samples(rng, n)
        return fidcore.fit_robust(X, y), X, y

    def summary(rng, n):
        model, X, y = fitted(rng, n)
        return (fidcore.group_summary(y, model.predict(X), model.inliers, np.arange(n) % 20),)

    drawings = {
        "design_space": (spaces, lambda space, *_, ax: plot.design_space(space, ax=ax), scatter),
        "ranks": (spaces, lambda space, _, y, __, ax: plot.ranks(space, y, 0, ax=ax), scatter),
        "fit": (fitted, plot.fit, observed),
        "profile": (
            asked(lambda space, y: space.profile(y, 0)),
            plot.profile,
            lambda each, ax: lines(ax, each.distance, {"τ": each.fm_tau}, "symlog"),
        ),
        "sweep": (
            asked(lambda space, y: space.sweep(y, 0)),
            plot.sweep,
            lambda each, ax: lines(ax, each.s, dict(enumerate(each.wfm_tau.T)), "symlog"),
        ),
        "comparison": (
            asked(lambda space, y: space.compare({"a": y, "b": y.round(1), "c": y.round()}, 0)),
            plot.comparison,
            intervals,
        ),
        "alpha_sweep": (
            lambda rng, n: (fidcore.alpha_sweep(*samples(rng, n), [0.3, 0.6, 1, 2]),),
            plot.alpha_sweep,
            lambda each, ax: lines(
                ax, each.alphas, dict(enumerate([each.ols, each.odm, each.aodm]))
            ),
        ),
        "selection_curve": (
            lambda rng, n: (fidcore.selection_curve(*samples(rng, n), [1, 2, 3, 4]),),
            plot.selection_curve,
            lambda each, ax: lines(ax, each.counts, {"error": each.normalized_error}),
        ),
        "inclusion": (
            lambda rng, n: fitted(rng, n)[:1],
            plot.inclusion,
            lambda model, ax: bars(ax, range(8), model.inclusion),
        ),
        "groups": (summary, plot.groups, lambda each, ax: bars(ax, each.groups, each.set_aside)),
    }
    for name, (make, ours, plain) in drawings.items():
        n = 10**6 if name in ("design_space", "ranks", "fit", "profile") else 10**5
        peers = {"matplotlib": (partial(saved, plain), 1)}
        yield Case(f"plot.{name}", "", n, make, partial(saved, ours), peers)
