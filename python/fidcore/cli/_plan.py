"""`fidcore plan`."""

from argparse import Namespace

import polars as pl

from fidcore import Plan, plan_table
from fidcore._input.failures import as_failure_rules
from fidcore._input.frames import PLAN_CODES, PLAN_ROUNDS, plan_columns
from fidcore._input.names import fold
from fidcore.cli._arguments import estimated_models
from fidcore.cli._files import check_outputs, in_memory
from fidcore.cli._output import Outcome
from fidcore.cli._rows import deliver, output_style, typed
from fidcore.io._columns import ScoredColumns
from fidcore.io._files import find_files

_PASSED_ON = "budget width by maximize reverse metric confidence seed failed"


def run(options: Namespace) -> Outcome:
    style = output_style(options, (".csv", ".json", ".parquet"))
    check_outputs(find_files(options.files), {"-o": options.output})
    failures = as_failure_rules(options.failed, options.constraint)
    columns = ScoredColumns(
        [*options.actual, *options.other], options.estimate, options.by, failures
    )
    table, scored = in_memory(options).read_for_plan(columns, options.actual)
    if not plan_columns(table.header) and fold(PLAN_ROUNDS) in map(fold, table.header):
        raise ValueError(f"the plan needs the column name {PLAN_ROUNDS!r}; rename or remove yours")
    arguments = {name: getattr(options, name) for name in _PASSED_ON.split()}
    arguments |= {"others": options.other, "constraints": options.constraint}
    plan = plan_table(scored, **arguments, **estimated_models(options), nan_policy="omit")

    header, rows = [*table.header], table.with_words(typed(table, scored.values(), style))
    nulls = pl.repeat(None, len(rows), dtype=pl.Float64, eager=True)
    blanks = {name: nulls for name in options.actual if name not in scored}
    for name, column in (blanks | _marks(plan)).items():
        if fold(name) not in map(fold, header):
            header.append(name)
        rows = rows.with_columns(column.alias(str([*map(fold, header)].index(fold(name)))))
    outcome = deliver(options, style, plan._caption(), header, rows)
    steps = f"fill in {options.actual[0]} where {PLAN_ROUNDS!r} has a number, and keep every row"
    return outcome._replace(
        notes=[*outcome.notes, *plan.notes, *[steps] * bool(plan.pending.any())]
    )


def _marks(plan: Plan) -> dict[str, pl.Series]:
    numbers, codes = plan._allocation.codes(plan._problem.groups)
    rounds = pl.Series(plan._allocation.selected, dtype=pl.Int64).replace(0, None)
    return {PLAN_ROUNDS: rounds, PLAN_CODES: pl.Series(codes).gather(numbers)}
