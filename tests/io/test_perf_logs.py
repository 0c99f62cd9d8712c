"""Tests the perf reader on logs written the way perf's `util/stat-display.c` writes them."""

import io
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_logs import damage, is_read_or_refused, rows

from fidcore.io import read_perf

STARTED = "# started on Sat Jan  2 09:18:24 2027\n\n"
TITLE = "\n Performance counter stats for 'sh -c a\n  1  b' (3 runs):\n\n"
UNITS = {
    "cycles:u": "",
    "sched:sched_switch": "",
    "task-clock": "msec",
    "cha/event=0x34,umask=0x1f,edge/": "",
    "cpu/config=1,2/k": "",
    "cas_count_read [uncore_imc_0]": "MiB",
}
SCOPES = {
    "": "",
    "cpu": "CPU{}",
    "core": "S0-D0-C{}",
    "cache": "S0-D-1-L3-ID{}",
    "cluster": "S0-D0-CLS{}",
    "die": "S0-D{}",
    "socket": "S{}",
    "node": "N{}",
}
THREADS = st.sampled_from(["7z", "io|pool", "S0", "summary", "a-1"]) | st.text(
    'a7 ,;:|-#"{(é', max_size=8
)
# Each has a decimal mark and a separator of thousands.
LOCALES = [(".", ""), (".", ","), (",", "."), (",", "\u202f"), (",", " "), (".", "\u2019")]
NEVER_ENABLED, NEVER_RUN, UNSUPPORTED = "never enabled", "never run", "unsupported"
READINGS = st.integers(0, 10**12) | st.sampled_from([NEVER_ENABLED, NEVER_RUN, UNSUPPORTED])
# The measured program writes these.
CHATTER = ["", "0.250000 seconds\n", "3 threads done 10 0.25\n", '{"loss": 1}\n', "1,ok,a,3,0.50\n"]


class Printer(NamedTuple):
    style: str
    """A separator, `json` or `aligned`."""
    locale: tuple[str, str]
    mode: str
    cgroup: str
    is_repeated: bool

    def number(self, value, decimals):
        marks = {".": self.locale[0], ",": self.locale[1] * (self.style == "aligned")}
        return f"{value:,.{decimals}f}".translate(str.maketrans(marks))

    def lines(self, time, scope, event, reading):
        """Returns the line of a count, and after it a line that has only a derived metric."""
        unit, is_counted = UNITS[event], not isinstance(reading, str)
        value = "<not supported>" if reading == UNSUPPORTED else "<not counted>"
        if is_counted:
            decimals = 6 if self.style == "json" else 2 * bool(unit)
            value = self.number(reading / 4 if unit else reading, decimals)
        share = self.number(0 if reading == NEVER_RUN else 100, 2)
        run_time = str(4252047 * is_counted)
        stamp, variance = f"{time:16.9f}" * bool(time), self.number(1.5, 2)
        cpus = "2" * (self.mode not in ("", "cpu", "thread"))
        if self.style == "json":
            start = "{" + f'"interval" : {stamp.strip()}, ' * bool(time)
            start += f'"{self.mode}" : "{scope}", ' * bool(scope) + '"counters" : 2, ' * len(cpus)
            count = f'"counter-value" : "{value}", "unit" : "{unit}", "event" : "{event}", '
            count += f'"cgroup" : "{self.cgroup}", ' * bool(self.cgroup)
            count += f'"variance" : {variance}, ' * self.is_repeated
            count += f'"event-runtime" : {run_time}, "pcnt-running" : {share}, '
            metric = f'"metric-value" : {variance}, "metric-unit" : "GHz"}}\n'
            return start + count + metric + start + metric
        if self.style == "aligned":
            start = "".join(f"{each} " for each in (stamp, scope and f"{scope:<18}") if each)
            start += f"{cpus:>4} " * len(cpus)
            count = f"{value:>18} {unit:<4} {event:<32} {self.cgroup:<16} #   {variance} GHz"
            count += f"  ( +-  {variance}% )" * self.is_repeated
            count += f"  ({share}%)" * (reading == NEVER_RUN)
            return f"{start}{count}\n{start}{'TopdownL1':>32}     #   {variance} %  tma_retiring\n"
        start = [*filter(None, [stamp, scope, cpus])]
        extras = filter(None, [self.cgroup, f"{variance}%" * self.is_repeated])
        count = [*start, value, unit, event, *extras, run_time, share, "1", "K/sec"]
        return "".join(
            self.style.join(each) + "\n" for each in (count, [*start, *[""] * 4, "1", "x"])
        )


@st.composite
def perf_logs(draw, modes=(*SCOPES, "thread"), timed=(False, True)):
    """Returns a run's text, and the rows that reading it should give."""
    styles = ["aligned", "aligned", "json", ",", ";", "\t", "|", " ", ":", "::", " | "]
    choices = (styles, LOCALES, modes, ["", "/a/b"], [False, True])
    printer = Printer(*(draw(st.sampled_from(each)) for each in choices))
    events = draw(st.lists(st.sampled_from(list(UNITS)), min_size=1, max_size=3, unique=True))
    name = f"{draw(THREADS)}-10@" if printer.mode == "thread" else SCOPES[printer.mode].format("@")
    scopes = [name.replace("@", str(at)) for at in range(draw(st.integers(1, 2)) if name else 1)]
    times = (
        [at / 8 for at in range(1, draw(st.integers(3, 4)))]
        if draw(st.sampled_from(timed))
        else [0]
    )
    has_title = printer.style == "aligned" and times == [0]
    text, expected = "", []
    for time in times:
        text += draw(st.sampled_from(CHATTER)) + TITLE * has_title
        expected.append({"time": time, "duration": 1 / 8} if time else {})
        for event in events:
            readings = [draw(READINGS) for _ in scopes]
            for scope, reading in zip(scopes, readings, strict=True):
                text += printer.lines(time, scope, event, reading)
            if not {NEVER_RUN, UNSUPPORTED} & set(readings):
                total = sum(each for each in readings if each != NEVER_ENABLED)
                column = event + f"@{printer.cgroup}" * bool(printer.cgroup)
                expected[-1][column] = total / 4 if UNITS[event] else total
    if has_title:
        text += (
            f"\n{printer.number(1.5, 3):>18} +- {printer.number(0.1, 3)} seconds time elapsed\n\n"
        )
        expected[-1]["duration"] = 1.5
    return text, expected


@given(perf_logs(), st.sampled_from(["", STARTED]), st.sampled_from(["", "done", "50 files\n"]))
def test_perf_round_trip(log, start, end):
    text, expected = log
    assert rows(read_perf, (start + text) * 2 + end) == expected * 2


@settings(max_examples=settings().max_examples // 2)
@given(perf_logs(tuple(SCOPES), [True]), st.data())
def test_perf_cut_after_the_first_interval_gives_whole_rows_or_the_line(log, data):
    text, expected = log
    text = text[: data.draw(st.integers(text.index("0.250000000"), len(text)))]
    try:
        found = rows(read_perf, text)
    except ValueError as error:
        found = str(error)
    is_refused = f"line {len(text.rstrip().splitlines())}: " in found and "cut short" in found
    assert is_refused or found == expected[: len(found)]


@settings(max_examples=settings().max_examples // 2)
@given(perf_logs(), st.data())
def test_damaged_perf_logs_give_a_table_or_a_message(log, data):
    assert is_read_or_refused(read_perf, damage(log[0], data))


def as_json(value, event="a", unit="", start=""):
    count = f'"counter-value" : "{value}", "unit" : "{unit}", "event" : "{event}"'
    return f'{{{start}{count}, "event-runtime" : 1000, "pcnt-running" : 100.00}}'


EDGE_CASES = {
    "thread names": (
        """main-100,10.00,msec,task-clock,10000000,100.00,,
        7z-101,20.00,msec,task-clock,20000000,100.00,,
        io|pool-102,40.00,msec,task-clock,40000000,100.00,,""",
        [{"task-clock": 70}],
    ),
    "decimal commas": (
        """12,50|Joules|power/energy-pkg/|1000000000|100,00||
        250,75|msec|task-clock|250750000|100,00|0|CPUs utilized
        9000||page-faults|250750000|100,00|35|K/sec""",
        [{"power/energy-pkg/": 12.5, "task-clock": 250.75, "page-faults": 9000}],
    ),
    "a colon as the separator": ("5::page-faults:u:9:100.00::", [{"page-faults:u": 5}]),
    "clocks without a unit": (
        """1000000000,,task-clock,1000000000,100.00
        2000.000000,,cpu-clock:u,2000000000,100.00""",
        [{"task-clock": 1000, "cpu-clock:u": 2000}],
    ),
    "appended runs": (f"{as_json(4)}\n{as_json(5)}", [{"a": 4}, {"a": 5}]),
    "appended runs of other events": (
        "1,,a,100,100.00\n2,,b,100,100.00\n3,,a,200,100.00\n4,,c,200,100.00",
        [{"a": 1, "b": 2}, {"a": 3, "c": 4}],
    ),
    "an event in two groups": (
        "1,,a,100,50.00\n2,,b,100,50.00\n3,,a,120,50.00\n4,,c,120,50.00",
        [{"a": 1, "b": 2, "a (2)": 3, "c": 4}],
    ),
    "an event twice": (f"{STARTED}5,,a,9,100.00\n6,,a,9,100.00", [{"a": 5, "a (2)": 6}]),
    "a hybrid CPU": (
        """1.000000000,CPU0,500,,cpu_core/cycles/,1000000000,100.00,,
        1.000000000,CPU1,<not counted>,,cpu_core/cycles/,0,100.00,,
        1.000000000,CPU0,<not counted>,,cpu_atom/cycles/,0,100.00,,
        1.000000000,CPU1,300,,cpu_atom/cycles/,1000000000,100.00,,""",
        [{"cpu_core/cycles/": 500, "cpu_atom/cycles/": 300}],
    ),
    "an idle core type, and a counter that got no turn": (
        """<not counted>,,cpu_atom/a/,0,0.00
        500,,cpu_core/a/,9,100.00
        <not counted>,,cpu_core/b/,0,0.00""",
        [{"cpu_atom/a/": 0, "cpu_core/a/": 500}],
    ),
    "topdown": (
        """1.001000000,5000,,cycles,1000000000,100.00,,
        1.001000000,,1000000000,100.00,,,,TopdownL1
        1.001000000,,,,,,40.0,%  tma_backend_bound
        2.002000000,6000,,cycles,1000000000,100.00,,""",
        [{"cycles": 5000}, {"cycles": 6000}],
    ),
    "the program's output": ("0.250000 seconds\n50,,a,1000,100.00,,", [{"a": 50}]),
    "the program's unfinished lines": (
        """..1.000000000,5,,a,9,100.00
        50% done     2.000000000,6,,a,9,100.00
        took 0.123456789 s""",
        [{"a": 5}, {"a": 6}],
    ),
    "the program's progress": ("10%\r20%\r5,,a,9,100.00\n6,,b,9,100.00", [{"a": 5, "b": 6}]),
    "progress before JSON": (".." + as_json(7), [{"a": 7}]),
    "only a summary": ("         summary,74,,a,1000,100.00,,", [{"a": 74}]),
    "summaries": ("1.0,5,,a,9,100.00\n  summary,5,,a,9,100.00\n5,,a,9,100.00", [{"a": 5}]),
    "a run after intervals": ("1.0,5,,a,9,100.00\n7,,a,9,100.00", [{"a": 5}, {"a": 7}]),
    "a CPU has no line": (
        "1.0,CPU0,1,,a,9,100.00\n2.0,CPU0,1,,a,9,100.00\n2.0,CPU1,2,,a,9,100.00",
        [{}, {"a": 3}],
    ),
    "a timer of 0 has no line": (
        "1.0,1,,a,9,100.00\n1.0,8,ns,user_time,9,100.00\n2.0,2,,a,9,100.00",
        [{"a": 1, "user_time": 8}, {"a": 2}],
    ),
    "a socket's event by core": (
        """1.0,S0-C0,1,4.5,Joules,power/energy-pkg/,9,100.00
        1.0,S0-C1,0,<not counted>,Joules,power/energy-pkg/,0,0.00""",
        [{"power/energy-pkg/": 4.5, "watts-pkg": 4.5}],
    ),
    "the term percore": ("S0-D0-C0,7,,a,9,100.00\nS0-D0-C1,1,,a,9,100.00", [{"a": 8}]),
    "the root cgroup": ("5,,c/a=1,b=2/,/,0.50%,9,100.00", [{"c/a=1,b=2/@/": 5}]),
}


@pytest.mark.parametrize("case", EDGE_CASES)
def test_perf_edge_cases(case):
    text, expected = EDGE_CASES[case]
    found = rows(read_perf, text + "\n")
    assert [
        {name: row[name] for name in row.keys() - {"time", "duration"}} for row in found
    ] == expected


DEFAULT_OUTPUT = """
12 files  copied
3 seconds system time

 Performance counter stats for './fft':

       2000.000000      task-clock (msec)         #    0.998 CPUs utilized
     1,500,000,000      cpu-clock                 #    0.998 CPUs utilized
             12.50 Joules power/energy-pkg/
      1,23,45,678      cycles                     [50.00%]
                                                  #    0.50  stalled cycles per insn  (50.00%)
     <not counted>      branches                                                      (0.00%)
                  TopdownL1 (cpu_core)            #     40.0 %  tma_backend_bound

       2.500000000 seconds time elapsed

       1.250000000 seconds user
       0.750000000 seconds sys

Some events weren't counted. Try disabling the NMI watchdog:
\techo 0 > /proc/sys/kernel/nmi_watchdog
"""


def test_perfs_default_output():
    counts = {"task-clock": 2000, "cpu-clock": 1500, "power/energy-pkg/": 12.5, "cycles": 12345678}
    seconds = {"duration": 2.5, "seconds-user": 1.25, "seconds-sys": 0.75}
    assert rows(read_perf, DEFAULT_OUTPUT) == [counts | seconds | {"watts-pkg": 5}]
    for end in range(DEFAULT_OUTPUT.index("./fft"), DEFAULT_OUTPUT.index("elapsed")):
        with pytest.raises(ValueError, match="cut short"):
            rows(read_perf, DEFAULT_OUTPUT[:end])


def test_perfs_default_output_with_headers_a_summary_and_a_table():
    header = "#           time             counts unit events\n"
    text = "".join(f"{header}{at:16.9f}              1.000      a     \n" for at in (1, 2))
    text += f"{TITLE}             2.000      a\n\n    # Table of individual measurements:\n"
    text += "    2,01 (-0,01) #\n\n    # Final result:\n    2,02 +- 0,01 seconds time elapsed\n"
    assert rows(read_perf, text) == [{"time": at, "duration": 1, "a": 1000} for at in (1, 2)]


def test_units_that_differ_get_their_own_columns():
    counts = [("2.50", "MiB"), (40960, ""), ("<not supported>", "B")]
    text = "".join(f"{STARTED}{value},{unit},reads,9,100.00\n" for value, unit in counts)
    assert read_perf(io.StringIO(text)).drop("run").to_dict(as_series=False) == {
        "reads (MiB)": [2.5, None, None],
        "reads": [None, 40960, None],
    }
    assert "watts-pkg" not in rows(read_perf, "1.0,5,,power/energy-pkg/,9,100.00\n")[0]


def test_a_log_may_end_its_lines_with_cr():
    assert len(rows(read_perf, "1.0,5,,a,9,100.00\r2.0,6,,a,9,100.00\r")) == 2


def test_a_perf_log_without_its_start_has_no_first_duration():
    text = "".join(f"{second}.000000000,5,,a,9,100.00\n" for second in (101, 102, 103))
    assert [row.get("duration") for row in rows(read_perf, text)] == [None, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.000000000,5,,a,9,100.00\n2.000000000,5x,,a,9,100.00\n", "expected a whole count"),
        ("1.000000000,5,,a,9,100.00\nstep 12.000000000,5,,a,9,100.00\n", "program's output"),
        ("5,,a,9,100.00\ndone50,,b,9,100.00\n", "program's output"),
        ("5,,a,9,100.00\n,,b,9,100.00,,\n", "expected a whole count"),
        ("5,,a,9,100.00\n50,,b\n", "expected a whole count"),
        ("5,,a,9,100.00\n5;;b;9;100.00\n", "another format, separator"),
        ("5;;a;9;100.00\n5;;b;9;100,00\n", "decimal mark"),
        (f"5,,a,9,100.00\n{as_json(5)}\n", "another format"),
        (f"{as_json(5)}\n{as_json('5x')}\n", "expected a whole count"),
        (" time,GHz,insn per cycle,\n     1.000000000,3.1,0.5,\n", "--metric-only"),
        (" Performance counter stats for 'a':\n     3.1     0.5\n", "--metric-only"),
        ("5,,a,9,100.00\n12.50,msec,task-cl", "cut short"),
        (
            "     0.100133990     5      faults\n     0.100133990     94.73 msec task-cl",
            "cut short",
        ),
        (f"{as_json(5)}\n{as_json(5)[:9]}", "cut short"),
    ],
)
def test_perf_refuses_what_it_cannot_read(text, message):
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        rows(read_perf, text)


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
            [first, 0],
            11,
        )


def test_perf_cut_in_its_first_count_is_cut_short():
    with pytest.raises(ValueError, match=r"line 1: .*cut short"):
        rows(read_perf, "137,,page-fau")
