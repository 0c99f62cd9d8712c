"""Tests the gem5, McPAT and perf readers on logs written the way those tools write them."""

import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidcore.io import read_gem5, read_mcpat, read_perf

BEGIN = "\n---------- Begin Simulation Statistics ----------\n"
END = "\n---------- End Simulation Statistics   ----------\n"
RULE = "*" * 89
COUNTS = st.integers(0, 2**53)
NUMBERS = COUNTS | st.floats(-1e6, 1e6).map(lambda value: round(value, 6))
STATS = st.dictionaries(
    st.sampled_from(
        ["simInsts", "cpu.ipc", "l1d-0.hits::cpu.data", "d::0-9", "d::No Op", "x" * 70]
    ),
    NUMBERS | st.sampled_from([math.nan, math.inf]) | st.lists(COUNTS, min_size=2, max_size=3),
    min_size=1,
)


def rows(read, text, **options):
    """Reads `text` into a dict for each row, leaving out missing cells."""
    table = read(io.StringIO(text), **options).drop("run", "dump", strict=False)
    return [
        {name: cell for name, cell in row.items() if cell is not None} for row in table.to_dicts()
    ]


def gem5_dump(stats, padded=True, tail=" # a | count (Count)"):
    def cell(value):
        text = f"{value:f}" if isinstance(value, float) else str(value)
        return f"{text:>12}     50.00%    100.00%" if padded else text

    lines = [
        f"{name:<{40 * padded}}" + "".join(f" |{cell(each)}" for each in value)
        if isinstance(value, list)
        else f"{name:<{40 * padded}} {cell(value)}"
        for name, value in stats.items()
    ]
    return BEGIN + "".join(f"{line}{tail}\n" for line in lines) + END


def flat(stats):
    cells = {}
    for name, value in stats.items():
        if isinstance(value, list):
            cells |= {f"{name}::{at}": each for at, each in enumerate(value)}
        elif math.isfinite(value):
            cells[name] = value
    return cells


@given(
    st.lists(STATS, min_size=1, max_size=4),
    st.booleans(),
    st.sampled_from(["", " # 3 | 4"]),
    st.booleans(),
)
def test_gem5_round_trip(dumps, padded, tail, crlf):
    text = "".join(gem5_dump(each, padded, tail) for each in dumps)
    assert rows(read_gem5, text.replace("\n", "\r\n") if crlf else text) == list(map(flat, dumps))


@given(st.lists(STATS, min_size=1, max_size=3), st.data())
def test_gem5_cut_anywhere_gives_whole_dumps_or_the_line(dumps, data):
    text = "".join(map(gem5_dump, dumps))
    text = text[: data.draw(st.integers(0, len(text)))]
    if text.rstrip().rstrip("- ").endswith("End Simulation Statistics"):
        assert rows(read_gem5, text) == list(map(flat, dumps))[: text.count("End")]
    else:
        # If the cut leaves blank lines at the end, the line before them may be named.
        last = "|".join(str(max(1, len(each.splitlines()))) for each in (text, text.rstrip()))
        with pytest.raises(ValueError, match=f"the stream: line ({last}): "):
            rows(read_gem5, text)


def test_gem5_edge_cases():
    text = BEGIN + "a 1\na 2\nb no_value\nc -nan\n" + END + BEGIN + "c 0\n" + END
    assert rows(read_gem5, text) == [{"a": 1, "a (2)": 2}, {"c": 0}]
    zeros = rows(read_gem5, text, absent_as_zero=True)
    assert zeros == [{"a": 1, "a (2)": 2}, {"a": 0, "a (2)": 0, "b": 0, "c": 0}]
    for body, message in [
        ("a one\nb 1\n", "line 3: expected"),
        ("a 1" + BEGIN, "line 4: a dump begins"),
    ]:
        with pytest.raises(ValueError, match=message):
            rows(read_gem5, BEGIN + body + END)


def test_gem5_runs_in_old_and_new_spellings_share_columns():
    old = {"sim_ticks": 5, "l2.ReadReq_hits::total": 1, "bytes_read": 3, "bytesRead": 4}
    new = {"simTicks": 6, "l2.ReadReq.hits::total": 2, "bytesRead": 7}
    assert rows(read_gem5, gem5_dump(old)) == [old]
    merged = {"simTicks": 5, "l2.ReadReq.hits::total": 1, "bytes_read": 3, "bytesRead": 4}
    assert rows(read_gem5, gem5_dump(old) + gem5_dump(new)) == [merged, new]


@pytest.mark.parametrize(
    "name", ["gem5/two-dumps.txt", "gem5/old-names.txt", "archpower/runs/boom0_qsort/stats.txt"]
)
def test_real_gem5(data, name):
    text = (data / name).read_text()
    lines = [
        [line.split() for line in dump.splitlines() if "#" in line]
        for dump in text.split(BEGIN)[1:]
    ]
    assert rows(read_gem5, text) == [
        flat({name: float(value) for name, value, *_ in each}) for each in lines
    ]


FIGURES = st.dictionaries(
    st.sampled_from(["Area", "Peak Dynamic", "Leakage with power gating"]), NUMBERS
)
HEADINGS = {
    "Bus: ": "Bus",
    "L2": "L2",
    "ALUs (Mul) (Count: 2 ):": "ALUs (Mul)",
    "RAT with 4 points:": "RAT",
}
PARTS = st.recursive(
    st.just({}),
    lambda below: st.dictionaries(st.sampled_from(list(HEADINGS)), st.tuples(FIGURES, below)),
    max_leaves=6,
)


def mcpat_report(parts):
    """Returns a report's text, and the cells that reading it should give."""
    lines = ["McPAT (version 1.3) is computing the target processor...", "Warning: a = b", ""]
    lines += ["McPAT (version 1.3 of Feb, 2015) results  (current print level is 5)", RULE]
    lines += [
        "  Technology 40 nm",
        "  Interconnect metal projection= aggressive",
        RULE,
        "Processor: ",
    ]
    lines += ["  Total Leakage = 0.5 W", "  Runtime Dynamic = 2e-01 W", "  Total Cores: 2 cores "]
    lines += ["  Device Type= ITRS high", "    Area = -nan mm^2", RULE]
    cells = {"Technology": 40, "Processor.Total Leakage": 0.5, "Processor.Runtime Dynamic": 0.2}

    def write(parts, path, indent):
        for heading, (figures, below) in parts.items():
            own = f"{path}{HEADINGS[heading]}."
            lines.append(" " * indent + heading)
            lines.extend(f"{' ' * indent}  {name} = {value} W" for name, value in figures.items())
            cells.update({own + name: value for name, value in figures.items()})
            write(below, own, indent + 4)
            lines.append("" if path else RULE)

    write(parts, "", 0)
    return "\n".join(lines) + "\n", cells | {"Processor.Runtime Power": 0.7}


@given(st.lists(PARTS, min_size=1, max_size=2), st.data())
def test_mcpat_round_trip_and_cuts(reports, data):
    texts, cells = zip(*map(mcpat_report, reports), strict=True)
    assert rows(read_mcpat, "".join(texts)) == list(cells)
    text = texts[0][: data.draw(st.integers(0, len(texts[0])))]
    if text.rstrip().endswith("*") and "nan mm" in text:
        assert rows(read_mcpat, text)[0].items() <= cells[0].items()
    else:
        with pytest.raises(ValueError, match=f"line {max(1, len(text.splitlines()))}: "):
            rows(read_mcpat, text)


def test_real_mcpat(data):
    arm, xeon = read_mcpat(data / "mcpat").to_dicts()
    assert (arm["run"], arm["Processor.Area"], xeon["Processor.Peak Power"]) == (
        "arm-a9",
        5.39698,
        134.938,
    )
    assert arm["Processor.Runtime Power"] == 2.96053 + 0.108687
    assert xeon["Core.Instruction Fetch Unit.Branch Predictor.L2_Local Predictor.Area"] == 0.0650847
    assert (xeon["Core.L2.Area"], xeon["L3.Area"], arm["L3.Area"]) == (16.0033, 293.281, None)
    figures = (data / "mcpat/xeon.txt").read_text().count(" = ")
    assert sum(cell is not None for cell in xeon.values()) == figures + 5


EVENTS = ["cycles:u", "task-clock", "cha/event=0x34,umask=0x1f,edge/", "cpu/config=1,2/k", "r00c4"]
SCOPES = {
    "": [],
    "cpu": ["CPU{}"],
    "core": ["S0-D0-C{}", "2"],
    "socket": ["S{}", "8"],
    "thread": ["a b-1{}"],
}
READINGS = st.integers(0, 10**12) | st.sampled_from([0.25, "<not counted>", "<not supported>"])


def perf_lines(style, time, scope, cpu, event, value):
    """Returns the line of a count, followed by a line that has only a derived metric."""
    fields = [each.format(cpu) for each in SCOPES[scope]]
    if style != "json":
        start = [f"{time:16.9f}", *fields]
        lines = [
            [*start, str(value), "", event, "4252047", "100.00", "0.043", "K/sec"],
            [*start, *[""] * 4, "0.5", "x"],
        ]
        return "".join(style.join(line) + "\n" for line in lines)
    start = f'{{"interval" : {time:.9f}, ' + f'"{scope}" : "{cpu}", ' * bool(scope)
    start += '"aggregate-number" : 2, ' * (len(fields) > 1)
    count = f'"counter-value" : "{value}", "unit" : "", "event" : "{event}", "event-runtime" : 5, '
    metric = '"metric-value" : 0.030822, "metric-unit" : ""}\n'
    return f'{start}{count}"pcnt-running" : 100.00, {metric}{start}{metric}'


@st.composite
def perf_logs(draw, scopes=tuple(SCOPES)):
    style, scope = (
        draw(st.sampled_from([",", ";", "\t", "|", "json"])),
        draw(st.sampled_from(scopes)),
    )
    events = draw(st.lists(st.sampled_from(EVENTS), min_size=1, max_size=3, unique=True))
    cpus = draw(st.integers(1, 3)) if scope else 1
    text, expected = "# started on Sat Jan  2 09:18:24 2027\n\n", []
    for interval in range(1, draw(st.integers(2, 4))):
        expected.append({"time": interval / 8, "duration": 1 / 8})
        for event in events:
            values = draw(st.lists(READINGS, min_size=cpus, max_size=cpus))
            text += "".join(
                perf_lines(style, interval / 8, scope, cpu, event, each)
                for cpu, each in enumerate(values)
            )
            if not any(isinstance(each, str) for each in values):
                expected[-1][event] = sum(values)
    return text, expected


@given(perf_logs())
def test_perf_round_trip(log):
    text, expected = log
    assert rows(read_perf, text) == expected
    assert rows(read_perf, text + text) == expected * 2


@given(perf_logs(("", "cpu", "core")), st.data())
def test_perf_cut_after_the_first_interval_gives_whole_rows_or_the_line(log, data):
    text, expected = log
    text = text[
        : data.draw(st.integers(min(len(text), (text + "0.25000").index("0.25000")), len(text)))
    ]
    try:
        found = rows(read_perf, text)
    except ValueError as error:
        found = str(error)
    assert f"line {len(text.rstrip().splitlines())}: " in found or found == expected[: len(found)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param(
            ["1.0,CPU0,1,,a,9,100.00", "2.0,CPU0,1,,a,9,100.00", "2.0,CPU1,2,,a,9,100.00"],
            [{}, {"a": 3}],
            id="a CPU has no line",
        ),
        pytest.param(
            ["1.0,5,,a,9,50.00", "1.0,6,,a,9,50.00"], [{"a": 5, "a (2)": 6}], id="two groups"
        ),
        pytest.param(
            [
                "1.0,S0-C0,1,4.5,Joules,power/energy-pkg/,9,100.00",
                "1.0,S0-C1,0,<not counted>,Joules,power/energy-pkg/,0,100.00",
            ],
            [{"power/energy-pkg/": 4.5, "watts-pkg": 4.5}],
            id="a socket's event by core",
        ),
        pytest.param(
            ["1.0,5,,a,9,100.00", "  summary,5,,a,9,100.00", "5,,a,9,100.00,1.0,x"],
            [{"a": 5}],
            id="summaries",
        ),
        pytest.param(
            ["1.0,5,,c/a=1,b=2/,/,0.50%,9,100.00"], [{"c/a=1,b=2/@/": 5}], id="cgroup and variance"
        ),
        pytest.param(
            ["1.000000000;4,25;msec;a;9;100,00;0,043;x"], [{"a": 4.25}], id="decimal commas"
        ),
        pytest.param(
            ["100 files, 3 done", "1.0,5,,a,9,100.00", "done"],
            [{"a": 5}],
            id="the program's output",
        ),
        pytest.param(
            ["0.76,msec,a,9,100.00,0.1,x", "76,,b,9,100.00,,"], [{"a": 0.76, "b": 76}], id="no -I"
        ),
        pytest.param(["CPU0,7,,a,9,100.00", "CPU1,1,,a,9,100.00"], [{"a": 8}], id="no -I, by CPU"),
        pytest.param(
            ['{"interval" : 1.0, "counter-value" : "4,5", "event" : "a", "pcnt-running" : 9,00'],
            [{"a": 4.5}],
            id="no JSON",
        ),
        pytest.param(
            [
                "..     1.000000000,5,,a,9,100.00",
                "50% done     2.000000000,6,,a,9,100.00",
                '.{"interval" : 3.0, "counter-value" : "7", "event" : "a", "pcnt-running" : 9.0}',
                "took 0.123456789 s",
            ],
            [{"a": 5}, {"a": 6}, {"a": 7}],
            id="the program's unfinished lines",
        ),
    ],
)
def test_perf_edge_cases(lines, expected):
    found = rows(read_perf, "\n".join(lines) + "\n")
    assert [
        {name: row[name] for name in row.keys() - {"time", "duration"}} for row in found
    ] == expected


def test_a_log_may_end_its_lines_with_cr():
    assert len(rows(read_perf, "1.0,5,,a,9,100.00\r2.0,6,,a,9,100.00\r")) == 2


def test_a_perf_log_without_its_start_has_no_first_duration():
    text = "".join(f"{second}.000000000,5,,a,9,100.00\n" for second in (101, 102, 103))
    assert [row.get("duration") for row in rows(read_perf, text)] == [None, 1, 1]


@pytest.mark.parametrize(
    "line",
    [
        "  1.000000000   4.25 msec task-clock",
        "1.000000000,4,25,msec,a,9,100,00,,",
        "1.000000000,5x,,a,9,100.00",
    ],
)
def test_perf_refuses_what_it_cannot_read(line):
    with pytest.raises(ValueError, match=r"line 2: expected.*-x.*LC_ALL=C"):
        rows(read_perf, f"# started on\n{line}\n")


def test_real_perf(data):
    lines = [line.split("\t") for line in (data / "perf/per-cpu-tabs.txt").read_text().splitlines()]
    for row in read_perf(data / "perf/per-cpu-tabs.txt").drop("run", "duration").to_dicts():
        sums = {"time": row["time"]}
        for _, _, value, _, event, *_ in (each for each in lines if float(each[0]) == row["time"]):
            sums[event] = sums.get(event, 0) + float(value)
        assert row == pytest.approx(sums, rel=1e-13)
    for name, first in (("not-counted.csv", 350), ("not-counted.jsonl", 349)):
        table = read_perf(data / "perf" / name)
        assert (table["page-faults"][:2].to_list(), table["cycles"].null_count()) == (
            [first, None],
            11,
        )


@given(st.sampled_from([read_gem5, read_mcpat, read_perf]), perf_logs(), st.data())
def test_damage_gives_a_table_or_a_message(read, log, data):
    text = {
        read_gem5: gem5_dump({"a": 1, "b::c": [1, 2]}),
        read_mcpat: mcpat_report({})[0],
        read_perf: log[0],
    }[read]
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + data.draw(st.text('é\n ,"|#=:-.9<', max_size=3))
            + text[at + data.draw(st.integers(0, 9)) :]
        )
    try:
        outcome = len(rows(read, text)) > 0
    except ValueError as error:
        outcome = str(error).startswith("the stream: line ")
    assert outcome
