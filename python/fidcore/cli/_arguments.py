"""The commands and their flags."""

from argparse import ArgumentParser
from pathlib import Path

from fidcore import __version__
from fidcore._display.words import METRIC_NAMES
from fidcore._input.options import METHODS

# The library's messages name options. These are the flags that are not named after their option.
IRREGULAR_FLAGS = {
    "estimated": "--estimate",
    "others": "--other",
    "objectives": "--objective",
    "features": "--feature",
    "terms": "--term",
    "fit_robust": "--method robust",
    "to_dicts()": "--format json",
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="fidcore",
        description="Does a model put designs in the right order, above all near the Pareto front?",
    )
    parser.add_argument("--version", action="version", version=f"fidcore {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _add_score_flags(command("score", "score estimates of one objective against its actual values"))
    front = command("front", "list the rows on the Pareto front")
    _add_columns(front, "--objective", "an objective", required=True)
    _add_space_flags(front)
    summary = "fit a linear model, such as power from counters, that bad samples cannot skew"
    _add_fit_flags(command("fit", summary))
    predict = command("predict", "add a saved model's prediction to each row")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a file from fidcore fit -o")
    _add_file_flags(predict)
    summary = "turn the output of gem5, McPAT or perf stat into one table"
    _add_collect_flags(command("collect", summary))
    return parser


def _add_collect_flags(collect: ArgumentParser) -> None:
    tools = {"gem5": "stats.txt files", "mcpat": "reports", "perf": "logs of perf stat -x or -j"}
    for tool, files in tools.items():
        meaning = f"{files}, or folders to search for them; may repeat"
        collect.add_argument(
            f"--{tool}", action="extend", nargs="+", default=[], metavar="PATH", help=meaning
        )
    collect.add_argument(
        "--labels",
        metavar="PATTERN",
        help="columns to cut out of each run's name, as in '{core}_{workload}'",
    )
    collect.add_argument(
        "--dump",
        type=int,
        metavar="N",
        help="keep only this dump of each run: 1, 2, or -1 for the last",
    )
    collect.add_argument(
        "--absent-as-zero",
        action="store_true",
        help="count a statistic that a dump does not list as 0; gem5 leaves out many zeros",
    )
    collect.add_argument(
        "--skip-damaged", action="store_true", help="name a damaged file and go on without it"
    )
    collect.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="a .csv, .json, .md or .parquet to write"
    )
    _add_format_flag(collect, None)


def _add_score_flags(score: ArgumentParser) -> None:
    score.add_argument(
        "--actual", required=True, metavar="COL", help="the objective's actual values"
    )
    _add_columns(score, "--estimate", "a model's estimates of it", required=True)
    _add_columns(score, "--other", "another objective, which shapes the front")
    _add_columns(score, "--reverse", "an estimate that falls as the actual values rise")
    _add_space_flags(score)
    score.add_argument(
        "--s", type=float, default=1000, help="weights are 1 / (1 + s * distance^k) (default: 1000)"
    )
    score.add_argument("--k", type=float, default=1, help="see --s (default: 1)")
    score.add_argument(
        "--ties",
        choices=("adjusted", "published"),
        default="adjusted",
        type=str.lower,
        help="allow for tied values, or use the paper's equations (default: adjusted)",
    )
    score.add_argument(
        "--metric",
        choices=list(METRIC_NAMES),
        default="wfm_tau",
        type=str.lower,
        help="the metric of the ranking, the verdict and the gate (default: wfm_tau)",
    )
    score.add_argument(
        "--confidence", type=float, default=0.95, help="the confidence level (default: 0.95)"
    )
    score.add_argument("--seed", type=int, default=0, help="the seed of random picks (default: 0)")
    score.add_argument(
        "--min-fidelity",
        type=float,
        metavar="F",
        help="exit with 1 if any value of the metric is under this, or undefined",
    )
    score.add_argument(
        "--max-omitted",
        type=int,
        metavar="N",
        help="with --min-fidelity, exit with 1 if an estimate lacks more rows (default: 0)",
    )
    _add_page_flag(score)


def _add_page_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--html", type=Path, metavar="PATH", help="also write a report with plots, as one page"
    )


def _add_fit_flags(fit: ArgumentParser) -> None:
    fit.add_argument("--target", required=True, metavar="COL", help="the column to predict")
    _add_columns(fit, "--feature", "a column or a glob to predict from", "GLOB")
    _add_columns(fit, "--term", "a product to predict from, such as 'ev_* * V^2 / seconds'", "TERM")
    _add_columns(fit, "--exclude", "a column or a glob to leave out", "GLOB")
    fit.add_argument("--select", type=int, metavar="N", help="use only the best N counters")
    _add_columns(fit, "--keep", "a counter that must be among those N")
    fit.add_argument("--weight", metavar="COL", help="how much each row counts")
    fit.add_argument(
        "--group", metavar="COL", help="labels, such as workloads, to hold out and resample whole"
    )
    fit.add_argument(
        "--method",
        choices=METHODS,
        default="robust",
        type=str.lower,
        help="how to fit the model (default: robust)",
    )
    fit.add_argument(
        "--skip-comparison",
        action="store_true",
        help="cross-validate only this method, and not the other three",
    )
    fit.add_argument(
        "--alpha", type=float, default=0.6, help="the cut of ODM and AODM (default: 0.6)"
    )
    fit.add_argument(
        "--folds", type=int, default=5, help="the folds of the cross-validation (default: 5)"
    )
    fit.add_argument(
        "--subsets",
        type=lambda text: int(text) if text.isdecimal() else text.lower(),
        default="auto",
        help="feature subsets to average over: 'all', a number of samples, or 'auto' (default)",
    )
    fit.add_argument(
        "--resamples",
        type=int,
        metavar="N",
        help="resamples for the coefficients' intervals (default: 200 with --group, if quick)",
    )
    fit.add_argument(
        "--confidence", type=float, default=0.95, help="the confidence level (default: 0.95)"
    )
    fit.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    fit.add_argument("-o", "--output", type=Path, metavar="MODEL", help="save the model as JSON")
    _add_page_flag(fit)
    _add_scheduler_flag(fit)
    _add_file_flags(fit)


def _add_columns(
    command: ArgumentParser,
    flag: str,
    meaning: str,
    metavar: str = "COL",
    *,
    required: bool = False,
) -> None:
    command.add_argument(
        flag,
        action="append",
        default=[],
        required=required,
        metavar=metavar,
        help=f"{meaning}; may repeat",
    )


def _add_space_flags(command: ArgumentParser) -> None:
    _add_columns(command, "--maximize", "an objective where more is better")
    _add_columns(command, "--by", "labels that split the rows into design spaces")
    _add_scheduler_flag(command)
    _add_file_flags(command)


def _add_scheduler_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="work on this Dask cluster, or with 'local' on a new one, for data larger than memory",
    )


def _add_file_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a CSV, TSV, Parquet, JSON Lines or Excel table, a glob, or - for standard input",
    )
    command.add_argument("--sheet", metavar="NAME", help="the worksheet, if several would do")
    command.add_argument(
        "--decimal",
        choices=(".", ","),
        metavar="MARK",
        help="'.' or ',', for files whose numbers do not show which",
    )
    _add_format_flag(command, "table")


def _add_format_flag(command: ArgumentParser, default: str | None) -> None:
    command.add_argument(
        "--format",
        choices=("table", "csv", "json", "markdown"),
        default=default,
        type=str.lower,
        help=f"the output's format (default: {default or 'csv, or as the suffix of -o says'})",
    )
