"""The commands and their flags."""

import re
from argparse import Action, ArgumentParser, Namespace
from itertools import islice
from pathlib import Path
from typing import Any

from fidcore import __version__
from fidcore._diagnosis.diagnosis import DETAILS
from fidcore._display.words import METRIC_NAMES
from fidcore._input.options import METHODS

# The library's messages name options. These are the flags that are not named after their option.
IRREGULAR_FLAGS = {
    "estimated": "--estimate",
    "others": "--other",
    "objectives": "--objective",
    "parameters": "--parameter",
    "constraints": "--constraint",
    "features": "--feature",
    "terms": "--term",
    "fit_robust": "--method robust",
    "to_dicts()": "--format json",
}
_FORMATS = ("table", "csv", "json", "markdown", "latex")


class _Store(Action):
    """Keeps a flag's value, and adds its name to `given`, which lists the flags in their order."""

    def __call__(self, _: ArgumentParser, options: Namespace, value: Any, flag: Any = None) -> None:
        earlier = getattr(options, self.dest)
        if isinstance(self.default, list):
            value = [*earlier, *(value if self.nargs == "+" else [value])]
        elif self.nargs == 0:
            value = True
        elif self.dest in options.given and value != earlier:
            raise ValueError(f"{flag} takes one value, but got both {earlier} and {value}")
        setattr(options, self.dest, value)
        options.given = [*options.given, self.dest]


class _Command(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _Store)
        self.set_defaults(given=[])

    def flag(self, names: str, metavar: str | None, meaning: str, **options: Any) -> None:
        """A flag with a `default` takes values of that type, and its help shows the default."""
        if "default" in options:
            options.setdefault("type", type(options["default"]))
            meaning += " (default: %(default)s)"
        self.add_argument(*names.split(), metavar=metavar, help=meaning, **options)

    def choice(self, name: str, choices: Any, meaning: str, **options: Any) -> None:
        self.flag(name, None, meaning, choices=list(choices), type=str.lower, **options)

    def repeated(self, name: str, metavar: str, meaning: str, **options: Any) -> None:
        options = {"default": [], "metavar": metavar} | options
        self.add_argument(name, help=f"{meaning}; may repeat", **options)

    def switch(self, name: str, meaning: str) -> None:
        self.add_argument(name, nargs=0, default=False, help=meaning)


def build_parser() -> ArgumentParser:
    about = "Does a model put designs in the right order, above all near the Pareto front?"
    parser = ArgumentParser(prog="fidcore", description=about)
    parser.add_argument("--version", action="version", version=f"fidcore {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=_Command
    )
    for add_flags, summary in {
        _score: "say which model orders designs best, and which finds the front soonest",
        _plan: "mark the designs to simulate, so as to find the front and judge the models",
        _front: "list the rows on the Pareto front",
        _fit: "fit a linear model, such as power from counters, that bad samples cannot skew",
        _predict: "add a saved model's prediction to each row, and test it against any readings",
        _export: "write a saved model as a C function, a Python function or a formula",
        _collect: "turn the output of gem5, McPAT or perf stat into one table",
    }.items():
        add_flags(commands.add_parser(add_flags.__name__[1:], help=summary, description=summary))
    return parser


def _score(command: _Command) -> None:
    _add_model_flags(command, "the actual values of an estimated objective")
    meaning = "a design parameter, to learn which one a model gets backwards or ignores"
    command.repeated("--parameter", "GLOB", meaning)
    command.choice("--detail", DETAILS, "give only this table, in full, of where models are wrong")
    _add_space_flags(command)
    _add_file_flags(command, on_clusters=True)
    command.flag("--s", "S", "weights are 1 / (1 + s * distance^k)", default=1000, type=float)
    command.flag("--k", "K", "see --s", default=1, type=float)
    meaning = "allow for tied values, or use the paper's equations"
    command.choice("--ties", ("adjusted", "published"), meaning, default="adjusted")
    command.choice("--metric", METRIC_NAMES, "the metric to rank and gate by", default="wfm_tau")
    command.flag(
        "--to-recall", "SHARE", "count the simulations to this share of the front", default=0.9
    )
    command.flag("--to-adrs", "ADRS", "count the simulations to this ADRS", default=0.01)
    command.flag(
        "--coverage",
        "SHARE",
        "with --by, the share of new workloads that the shortlist serves",
        default=0.9,
    )
    command.switch("--summary", "with --by, give only the summary over the groups")
    command.flag("--min-fidelity", "F", "exit with 1 if the metric is under this", type=float)
    for target in ("recall", "adrs"):
        meaning = f"exit with 1 if --to-{target} takes more simulations than this"
        command.flag(f"--max-to-{target}", "N", meaning, type=int)
    command.flag(
        "--baseline", "COL", "exit with 1 if a model orders worse or costs more than this estimate"
    )
    meaning = "with any gate, exit with 1 if an estimate lacks more rows (default: 0)"
    command.flag("--max-omitted", "N", meaning, type=int)
    _add_report_flags(command)


def _plan(command: _Command) -> None:
    _add_model_flags(command, "the column for an estimated objective's results, added if absent")
    meaning = "the simulations in each design space, including those already planned or run"
    command.flag("--budget", "N", meaning, type=int)
    meaning = "say what budget an interval this wide needs, and without --budget plan that"
    command.flag("--width", "W", meaning, type=float)
    command.choice("--metric", METRIC_NAMES, "the metric of --width", default="wfm_tau")
    _add_chance_flags(command)
    _add_space_flags(command)
    _add_file_flags(command, on_clusters=False, has_format=False)
    _add_table_output_flags(command, "a .csv, .json or .parquet", ("csv", "json"))


def _front(command: _Command) -> None:
    command.repeated("--objective", "COL", "an objective", required=True)
    meaning = "list this many Pareto layers, or 'all', with the front as layer 0"
    command.flag("--layers", "N", meaning, type=_number_or_word)
    _add_space_flags(command)
    _add_file_flags(command, on_clusters=True)


def _fit(command: _Command) -> None:
    command.flag("--target", "COL", "the column to predict", required=True)
    command.repeated("--feature", "GLOB", "a column or a glob to predict from")
    command.repeated("--term", "TERM", "a product to predict from, such as 'ev_* * V^2 / seconds'")
    command.repeated("--exclude", "GLOB", "a column or a glob to leave out")
    command.flag("--select", "N", "use only the best N counters", type=int)
    command.repeated("--keep", "COL", "a counter that must be among those N")
    command.flag("--weight", "COL", "how much each row counts")
    command.flag("--group", "COL", "labels, such as workloads, to hold out and resample whole")
    command.repeated(
        "--by", "COL", "labels, such as frequencies, that each get a model of their own"
    )
    meaning = "features whose coefficients may not be negative, or without a GLOB all of them"
    command.repeated("--nonnegative", "GLOB", meaning, nargs="?", const="*")
    command.choice("--method", METHODS, "how to fit the model", default="robust")
    command.switch("--skip-comparison", "cross-validate only this method, not the other three")
    command.flag("--alpha", "A", "the cut of ODM and AODM", default=0.6)
    command.flag("--folds", "N", "the folds of the cross-validation", default=5)
    meaning = "feature subsets to average over: 'all', 'auto' or a number of samples"
    command.flag("--subsets", "N", meaning, default="auto", type=_number_or_word)
    meaning = "resamples for the coefficients' intervals (default: 200 with --group, if quick)"
    command.flag("--resamples", "N", meaning, type=int)
    command.flag("-o --output", "MODEL", "save the model as JSON", type=Path)
    _add_report_flags(command)
    _add_file_flags(command, on_clusters=True)


def _predict(command: _Command) -> None:
    command.flag("model", "MODEL", "a file from fidcore fit -o", type=Path)
    meaning = "labels to give the errors and the breakdown by (default: the --group of the fit)"
    command.flag("--group", "COL", meaning)
    command.flag("--confidence", "C", "the level of the intervals (default: 0.9)", type=float)
    command.switch("--breakdown", "add a column with each term's part in the prediction")
    command.choice(
        "--detail", ("errors", "breakdown"), "give only this table of the groups, in full"
    )
    command.flag("--html", "PATH", "also write a report with plots, as one page", type=Path)
    _add_file_flags(command, on_clusters=False, has_format=False)
    _add_table_output_flags(command, "a .csv, .json or .parquet", _FORMATS, "table")


def _export(command: _Command) -> None:
    command.flag("model", "MODEL", "a file from fidcore fit -o", type=Path)
    command.flag("-o --output", "PATH", "a file to write, such as power.c or power.py", type=Path)
    meaning = "what to write (default: by -o's suffix, or formula)"
    command.choice("--format", ("c", "python", "formula"), meaning)
    command.flag("--name", "NAME", "the name of the function", default="predict")


def _collect(command: _Command) -> None:
    tools = {"gem5": "stats.txt files", "mcpat": "reports", "perf": "logs of perf stat"}
    for tool, files in tools.items():
        meaning = f"{files}, or folders to search for them"
        command.repeated(f"--{tool}", "PATH", meaning, nargs="+")
    command.flag("--labels", "PATTERN", "columns to cut from run names, as in '{core}_{workload}'")
    command.flag("--dump", "N", "keep only this dump of a run: 1, 2, or -1 for the last", type=int)
    meaning = "for dumps that were never reset, give each interval's counts or the running totals"
    command.choice("--cumulative", ("subtract", "keep"), meaning)
    command.switch("--absent-as-zero", "read an unlisted statistic as 0; gem5 omits many zeros")
    command.switch("--skip-damaged", "name a damaged file and go on without it")
    _add_table_output_flags(command, "a .csv, .json, .md or .parquet", _FORMATS)


def _add_model_flags(command: _Command, actual: str) -> None:
    command.repeated("--actual", "COL", actual, required=True)
    meaning = "a column or a glob with estimates of the --actual before it"
    command.repeated("--estimate", "GLOB", meaning, required=True)
    command.repeated("--other", "COL", "another objective, which is known without simulating")
    command.repeated("--reverse", "GLOB", "an estimate that falls as the actual values rise")


def _add_table_output_flags(
    command: _Command, kinds: str, formats: tuple[str, ...], usual: str = "csv"
) -> None:
    command.flag("-o --output", "PATH", f"{kinds} file to write", type=Path)
    command.choice(
        "--format", formats, f"the output's format (default: by -o's suffix, or {usual})"
    )


def _add_chance_flags(command: _Command) -> None:
    command.flag("--confidence", "C", "the confidence level of intervals", default=0.95)
    command.flag("--seed", "N", "the seed of anything random", default=0)


def _add_report_flags(command: _Command) -> None:
    _add_chance_flags(command)
    command.flag("--html", "PATH", "also write a report with plots, as one page", type=Path)


def _add_space_flags(command: _Command) -> None:
    command.repeated("--maximize", "COL", "an objective where more is better")
    meaning = (
        "a number or word that marks a failed design, 'blank', or 'none' if all values are real"
    )
    command.repeated("--failed", "VALUE", meaning)
    command.repeated(
        "--constraint", "LIMIT", "a limit that a design must keep, as in 'lut <= 50000'"
    )
    command.repeated("--by", "COL", "labels that split the rows into design spaces")


def _add_file_flags(command: _Command, *, on_clusters: bool, has_format: bool = True) -> None:
    meaning = (
        "a text, Parquet, Feather, NumPy, JSON or Excel table, a glob, or - for standard input"
    )
    command.flag("files", "FILE", meaning, nargs="+")
    command.flag("--sheet", "NAME", "the worksheet to read, if several have the columns")
    command.flag("--decimal", "MARK", "'.' or ',', if the numbers do not show it", choices=[*".,"])
    command.flag(
        "--comment",
        "MARK",
        "what the rows to skip start with, such as '#', or 'none' to keep comments and summaries",
    )
    if has_format:
        command.choice("--format", _FORMATS, "the output's format", default="table")
    if on_clusters:
        meaning = "for data larger than memory, work on this Dask cluster, or 'local' for a new one"
        command.flag("--scheduler", "ADDRESS", meaning)


def estimated_models(options: Namespace) -> dict[str, Any]:
    """Gives each estimate to the `--actual` before it, or else pairs the two lists in order."""
    actual, estimated = options.actual, options.estimate
    if len(actual) == 1:
        return {"actual": actual[0], "estimated": estimated}
    flags = "".join(flag[0] for flag in options.given if flag in ("actual", "estimate"))
    if re.fullmatch("(ae+)+", flags):
        names = iter(estimated)
        estimated = [[*islice(names, len(own))] for own in flags.split("a")[1:]]
    elif len(actual) != len(estimated) or not re.fullmatch("a+e+|e+a+|(ea)+", flags):
        raise ValueError("with several --actual, follow each one with its --estimate flags")
    return {"actual": actual, "estimated": estimated}


def _number_or_word(text: str) -> int | str:
    return int(text) if text.isdecimal() else text.lower()
