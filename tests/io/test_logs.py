"""Tests the gem5 and McPAT readers on logs written the way those tools write them."""

import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidcore.io import IncompleteRunWarning, read_gem5, read_mcpat

BEGIN = "\n---------- Begin Simulation Statistics ----------\n"
END = "\n---------- End Simulation Statistics   ----------\n"
RULE = "*" * 89
COUNTS = st.integers(0, 2**53)
NUMBERS = COUNTS | st.floats(-1e6, 1e6).map(lambda value: round(value, 6))
STATS = st.dictionaries(
    st.sampled_from(
        [
            "simInsts",
            "cpu.ipc",
            "l1d-0.hits::cpu.data",
            "d::0-9",
            "d::No Op",
            "d::L 2",
            "v_a b::c",
            "x" * 70,
        ]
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
    st.sampled_from(["", " # 3 | 4", " (Count)"]),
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


@pytest.mark.parametrize("message", ["after warmup", "End Simulation Statistics", "- # |"])
def test_gem5_dump_with_a_message(message):
    text = gem5_dump({"simInsts": 42}).replace("Statistics -", f"Statistics : {message} -", 1)
    assert rows(read_gem5, text + "--- done") == [{"simInsts": 42}]


def timed_dumps(ticks, stats, names=("finalTick", "simTicks")):
    """`ticks` has each dump's final tick and its ticks since the last reset."""
    dumps = (
        dict(zip(names, each, strict=True)) | own for each, own in zip(ticks, stats, strict=True)
    )
    return "".join(gem5_dump(each, tail="") for each in dumps)


@pytest.mark.parametrize("names", [("finalTick", "simTicks"), ("final_tick", "sim_ticks")])
def test_gem5_running_totals_are_named_and_can_be_subtracted(names):
    insts, ticks = [2_000_000, 2_500_000, 3_500_000, 9], [(15, 10), (25, 20), (35, 30), (45, 10)]
    stats = [{"cpu.insts": each, "cpu.ipc": 0.5} for each in insts]
    text = timed_dumps(ticks, stats, names)
    with pytest.warns(IncompleteRunWarning, match="never reset.*cumulative='subtract'"):
        assert [row["cpu.insts"] for row in rows(read_gem5, text)] == insts
    assert [row["cpu.insts"] for row in rows(read_gem5, text, cumulative="keep")] == insts
    assert read_gem5(io.StringIO(text), cumulative="subtract").drop("run").rows() == [
        (1, 15, 10, 2e6, 0.5),
        (2, 25, 10, 5e5, None),
        (3, 35, 10, 1e6, None),
        (4, 45, 10, 9, 0.5),
    ]
    with pytest.raises(ValueError, match="must be 'subtract' or 'keep'"):
        rows(read_gem5, text, cumulative=True)


def test_gem5_subtracts_only_counts():
    lines = {
        "simSeconds {}": ("0.001000", "0.003000", 0.002),
        "simFreq {}": (1000, 1000, 1000),
        "system.clk_domain.clock {} # Period (Tick)": (500, 500, 500),
        "dram.actEnergy {} # Energy (Joule)": ("1.100000", "3.300000", 2.2),
        "dram.readBytes {} # Size ((Byte/Second))": (10, 20, None),
        "cpu.hitFraction {}": (1, 1, None),
        "cpu.accuracy2 {}": ("0.500000", "0.750000", None),
        "cpu.queued {}": (7, 3, None),
        "cpu.generated::total {}": (7, 9, 2),
        "cpu.lat::samples {}": (2, 5, 3),
        "cpu.lat::max_value {}": (2, 5, None),
        "cpu.lat::0-1 {}": (2, 5, 3),
        "cpu.grown::bucket_size {}": (1, 2, 2),
        "cpu.grown |{}": (1, 4, None),
    }
    dumps = [
        f"{BEGIN}simTicks {at + 1}\nfinalTick {at + 1}\n"
        + "".join(line.format(values[at]) + "\n" for line, values in lines.items())
        + "cpu.late 4\n" * at
        + END
        for at in (0, 1)
    ]
    table = read_gem5(io.StringIO("".join(dumps)), cumulative="subtract", dump=2)
    assert table.row(0)[4:] == (*(values[2] for values in lines.values()), 4)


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
    # Text after a whole section may be anyone's, until it has one of McPAT's headings or figures.
    whole, _, rest = text.rpartition("*")
    if "nan mm" not in whole or "=" in rest or rest.split()[:1] == ["L2"]:
        with pytest.raises(ValueError, match=f"line {max(1, len(text.splitlines()))}: "):
            rows(read_mcpat, text)
    elif not rest.strip():
        assert rows(read_mcpat, text)[0].items() <= cells[0].items()


def test_real_mcpat(data):
    arm, xeon = read_mcpat(data / "mcpat/*.txt").to_dicts()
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


def mcpat_sections(*sections):
    banner = f"McPAT (version 1.3 of Feb, 2015) results  (current print level is 5)\n{RULE}\n"
    return banner + "".join(f"{each}\n{RULE}\n" for each in ("  Technology 45 nm", *sections))


PROCESSOR = "Processor: \n  Area = 30 mm^2\n  Total Leakage = 1 W\n  Runtime Dynamic = 5 W\n"


def test_mcpat_keeps_each_figure_under_its_own_heading():
    unit = "      {} Unit:\n        Runtime Dynamic = {} W\n"
    core = "Core:\n      Area = {} mm^2\n"
    text = mcpat_sections(
        core.format(10) + unit.format("Execution", 0.5),
        core.format(20) + unit.format("Renaming", 1.5) + unit.format("Execution", 2) * 2,
        "L2\nWarning from another stream\n      Area = 7 um^2\nPeak Dynamic = 3 W",
    )
    assert rows(read_mcpat, text) == [
        {
            "Technology": 45,
            "Core.Area": 10,
            "Core.Execution Unit.Runtime Dynamic": 0.5,
            "Core (2).Area": 20,
            "Core (2).Renaming Unit.Runtime Dynamic": 1.5,
            "Core (2).Execution Unit.Runtime Dynamic": 2,
            "Core (2).Execution Unit (2).Runtime Dynamic": 2,
            "L2.Area (um^2)": 7,
            "L2.Peak Dynamic": 3,
        }
    ]


@pytest.mark.parametrize(
    "banner",
    ["McPAT (version 1.3 of Feb, 2015) results", "McPAT-7 (Oct, 2021) results", "McPAT 2 results"],
)
@pytest.mark.parametrize(
    "after",
    [
        "\nreal\t0m3.100s\nuser\t0m3.000s\n",
        "Done",
        "Total power = 9 W\n",
        "Next:\n\tseed = 3\n",
        f"McPAT is done\n{RULE}\n",
    ],
)
def test_mcpat_with_any_banner_and_text_after_it(banner, after):
    text = banner + "\n" + mcpat_sections(PROCESSOR).split("\n", 1)[1] + after
    (expected,) = rows(read_mcpat, mcpat_sections(PROCESSOR))
    assert expected["Processor.Runtime Power"] == 6
    assert rows(read_mcpat, f"{text}\n{text}") == [expected, expected]


def test_the_mcpat_of_gem5():
    figures = {
        "Area": "12 mm^2",
        "Subthreshold Leakage Power": "2 W",
        "Gate Leakage Power": "0.5 W",
    }
    figures |= {"Runtime Dynamic Power": "3 W", "Total Runtime Energy": "11 J"}
    system = "".join(f"    {label} = {figure}\n" for label, figure in figures.items())
    core = "\n      Core 0:\n" + system.replace("    ", " " * 8).replace("12", "8")
    text = f"{mcpat_sections()}  System:\n{system}{core}\n"
    for whole in (text, text + "real 0m3s\n", text.replace("Total Runtime", "Other")):
        (row,) = rows(read_mcpat, whole)
        found = row["System.Area"], row["System.Core 0.Area"], row["Processor.Runtime Power"]
        assert found == (12, 8, 5.5)
    for end in range(text.index("Core 0") + 1, len(text.rstrip())):
        with pytest.raises(ValueError, match="cut short"):
            rows(read_mcpat, text[:end])


def damage(text, data):
    """Replaces a few pieces of `text` with characters that matter to the parsers."""
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        piece = data.draw(st.text('é\n ,"|#=:-.9<*', max_size=3))
        text = text[:at] + piece + text[at + data.draw(st.integers(0, 9)) :]
    return text


def is_read_or_refused(read, text):
    try:
        return len(rows(read, text)) > 0
    except ValueError as error:
        return str(error).startswith("the stream: line ")


@given(st.data())
def test_damage_gives_a_table_or_a_message(data):
    assert is_read_or_refused(read_gem5, damage(gem5_dump({"a": 1, "b::c": [1, 2]}), data))
    assert is_read_or_refused(read_mcpat, damage(mcpat_report({})[0], data))
