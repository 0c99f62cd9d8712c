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
from fidcore.cli._rows import as_written, deliver, output_style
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
    table, scored, written = in_memory(options).read_for_plan(columns, options.actual)
    if not plan_columns(table.header) and fold(PLAN_ROUNDS) in map(fold, table.header):
        raise ValueError(
            f"the table has a column {PLAN_ROUNDS!r} but none named {PLAN_CODES!r}; "
            "restore that one if there was a plan, and otherwise rename or remove the first"
        )
    arguments = {name: getattr(options, name) for name in _PASSED_ON.split()}
    arguments |= {"others": options.other, "constraints": options.constraint}
    plan = plan_table(scored, **arguments, **estimated_models(options), nan_policy="omit")

    header, rows = [*table.header], as_written(table, written.cells, scored.values(), style)

    def column(name: str, dtype: type[pl.DataType] = pl.Float64) -> pl.Series:
        """Returns the table's own column, or adds a blank one."""
        if fold(name) not in map(fold, header):
            header.append(name)
        position = str([*map(fold, header)].index(fold(name)))
        blank = pl.Series(position, dtype=dtype).extend_constant(None, len(rows))
        return rows.get_column(position, default=blank)

    rows = rows.with_columns(*map(column, options.actual))
    rows = rows.with_columns(_marks(plan, column(PLAN_ROUNDS, pl.Int64), column(PLAN_CODES).name))
    outcome = deliver(options, style, plan._caption(), header, rows, written.separator)
    steps = f"fill in {options.actual[0]} where {PLAN_ROUNDS!r} has a number, and keep every row"
    return outcome._replace(
        notes=[*outcome.notes, *plan.notes, *[steps] * bool(plan.pending.any())]
    )


def _marks(plan: Plan, earlier: pl.Series, codes_name: str) -> list[pl.Series]:
    """Users tick designs off in the column of rounds, so only the pending ones are marked anew."""
    numbers, codes = plan._allocation.codes(plan._problem.groups)
    rounds = pl.Series(plan._allocation.selected, dtype=pl.Int64)
    marks = pl.when(pl.Series(plan.pending)).then(rounds).otherwise(earlier).alias(earlier.name)
    return [pl.select(marks).to_series(), pl.Series(codes_name, codes).gather(numbers)]
