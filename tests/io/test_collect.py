"""Tests how logs are found, named and joined, in Python and by `fidcore collect`."""

import gzip
import json
import lzma
import shutil
from pathlib import Path

import pytest
from test_logs import gem5_dump, mcpat_report, timed_dumps

from fidcore.cli import _progress
from fidcore.io import IncompleteRunWarning, collect, read_gem5, read_perf, read_table


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a gem5 dump for each instruction count, or a McPAT report if given `leakage`."""
    monkeypatch.chdir(tmp_path)

    def write(name, *counts, leakage=None):
        text = "".join(gem5_dump({"simInsts": count}) for count in counts)
        if leakage is not None:
            text = mcpat_report({})[0].replace("= 0.5 W", f"= {leakage} W")
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def cells(table):
    return table.select("run", "simInsts", "Processor.Total Leakage").rows()


@pytest.mark.parametrize(
    ("stats", "report", "gem5", "mcpat"),
    [
        ("runs/{}/stats.txt", "runs/{}/power.log", "runs", "runs"),
        ("runs/{}/m5out/stats.txt", "runs/{}/mcpat.txt", "runs/*", "runs/*/mcpat.txt"),
        ("runs/{}/gem5/stats.txt", "runs/{}/mcpat/out", ".", "runs/"),
        ("sim/{}/stats.txt", "power/{}/report.txt", "sim", "power"),
        ("sim/{}/stats.txt", "power/{}.txt", "sim", "power"),
    ],
)
def test_gem5_and_mcpat_join_by_run_folder(write, stats, report, gem5, mcpat):
    for number, run in enumerate(["a", "b", "c"]):
        write(stats.format(run), number)
        write(report.format(run), leakage=number + 10)
    assert cells(collect(gem5=gem5, mcpat=mcpat)) == [("a", 0, 10), ("b", 1, 11), ("c", 2, 12)]


def test_a_run_that_lacks_one_tools_log_is_named_and_kept(write, cli):
    write("runs/a/stats.txt", 1)
    write("runs/b/stats.txt", 2)
    write("runs/b/mcpat.txt", leakage=20)
    write("runs/c/mcpat.txt", leakage=30)
    with pytest.warns(IncompleteRunWarning) as caught:
        assert cells(collect(gem5="runs", mcpat="runs")) == [
            ("a", 1, None),
            ("b", 2, 20),
            ("c", None, 30),
        ]
    notes = [
        "no stats.txt for 1 run, whose cells are blank: c",
        "no McPAT report for 1 run, whose cells are blank: a",
    ]
    assert [str(each.message) for each in caught] == notes
    code, output, printed = cli("collect --gem5 runs --mcpat runs --format json")
    assert (code, [row["simInsts"] for row in json.loads(output)]) == (0, [1, 2, None])
    assert all(note in printed for note in notes)
    with pytest.raises(ValueError, match=r"no run has both a stats\.txt and a McPAT report"):
        collect(gem5="runs/a", mcpat="runs/c")


def test_one_report_for_several_dumps_needs_the_dump_to_be_chosen(write, cli):
    write("a/stats.txt", 1, 2)
    write("a/mcpat.txt", leakage=3)
    code, _, message = cli("collect --gem5 a --mcpat a")
    assert code == 2
    assert "'a' has 2 dumps but 1 McPAT report" in message
    assert "--dump -1" in message
    assert cells(collect(gem5="a", mcpat="a", dump=-1)) == [("a", 2, 3)]
    assert read_gem5("a", dump=1).select("dump", "simInsts").rows() == [(1, 1)]
    for dump, message in ((3, "no dump 3"), (0, "from 1"), ("last", "whole number")):
        with pytest.raises(ValueError, match=message):
            read_gem5("a", dump=dump)


def test_a_damaged_file_is_an_error_or_is_skipped(write, cli, tmp_path):
    write("runs/a/stats.txt", 1)
    write("runs/b/stats.txt").write_text(
        gem5_dump({"simInsts": 2}) + gem5_dump({"lost": 1, "x": 2})[:-70]
    )
    write("runs/c/stats.txt", 3)
    write("runs/d/stats.txt")
    code, _, message = cli("collect --gem5 runs -o table.csv")
    assert (code, "runs/b/stats.txt: line 9: the file ends inside a dump" in message) == (2, True)
    assert not (tmp_path / "table.csv").exists()
    code, output, notes = cli("collect --gem5 runs --skip-damaged")
    assert output == "run,dump,simInsts\na,1,1\nc,1,3\n"
    assert "skipped runs/d/stats.txt: line 1: it is empty" in notes
    assert cli("collect --gem5 runs/d --skip-damaged")[0] == 2


def test_labels_come_from_the_names_of_runs(write):
    for run in ("big/boom0_qsort_v2", "small/boom1_007"):
        write(f"runs/{run}/stats.txt", 1)
    table = read_gem5("runs", labels="{size}/boom{core}_{workload*}")
    assert table.select("size", "core", "workload").rows() == [
        ("big", "0", "qsort_v2"),
        ("small", "1", "007"),
    ]
    for labels, message in (
        ("{a}-{b}", "'big/boom0_qsort_v2' does not match"),
        ("{a}{b}", "text between"),
        ("a", "braces"),
        ("{a}_{b}", r"'boom0', 'qsort_v2'.* or .*'boom0_qsort', 'v2'.*star"),
    ):
        with pytest.raises(ValueError, match=message):
            read_gem5("runs", labels=labels)


def test_other_ways_to_store_a_run(write, tmp_path):
    text = write("runs/a/stats.txt", 7).read_text()
    write("runs/b/stats.txt.gz").write_bytes(gzip.compress(text.encode()))
    write("runs/c/stats.txt.xz").write_bytes(lzma.compress(text.encode("utf-16")))
    write("elsewhere/d/stats.txt", 7)
    (tmp_path / "runs/a/loop").symlink_to(tmp_path / "runs")
    assert read_gem5(["runs", "./runs/a"]).rows() == [(run, 1, 7) for run in "abc"]
    (tmp_path / "runs/d").symlink_to(tmp_path / "elsewhere/d")
    assert read_gem5("runs")["run"].to_list() == list("abcd")


def test_perf_runs_are_named_after_their_files(write):
    for name in ("fft", "lu"):
        write(f"logs/{name}.csv").write_text("     1.000000000,5,,cycles,9,100.00,,\n")
    assert read_perf("logs").rows() == [("fft", 1, 1, 5), ("lu", 1, 1, 5)]
    assert read_perf("logs/lu.csv")["run"].to_list() == ["lu"]


def test_a_search_reads_or_names_every_file(write, cli):
    write("logs/a.csv").write_text("# started on Monday\n\n48,,page-faults,1000,100.00,,\n")
    write("logs/b.csv").write_text("50,,page-faults,1000,100.00,,\n")
    write("logs/c.txt").write_text("step\n" * 2000 + "52;;page-faults;1000;100.00\n", "utf-16")
    write("logs/empty.csv")
    write("logs/notes.txt").write_text("Recorded on Monday.\n")
    note = "passed over 2 files that did not look like a log of perf stat: .*empty.csv and .*notes"
    with pytest.warns(IncompleteRunWarning, match=note):
        assert read_perf("logs").rows() == [("a", 48), ("b", 50), ("c", 52)]
    code, output, notes = cli("collect --perf logs")
    assert (code, output, "notes.txt" in notes) == (0, "run,page-faults\na,48\nb,50\nc,52\n", True)


def test_a_search_is_quiet_only_about_files_that_it_can_account_for(write):
    write("runs/a/stats.txt", 1)
    write("runs/a/config.ini")
    write("runs/a/power.log", leakage=3)
    assert cells(collect(gem5="runs", mcpat="runs")) == [("a", 1, 3)]
    write("runs/b/stats-old.txt", 2)
    with pytest.warns(IncompleteRunWarning, match=r"1 file .*stats-old\.txt$"):
        collect(gem5="runs", mcpat="runs")


def test_running_totals_meet_several_reports_only_by_choice(write, cli):
    stats = [{"simInsts": 2}, {"simInsts": 5}]
    write("a/stats.txt").write_text(timed_dumps([(10, 10), (20, 20)], stats))
    write("a/mcpat.txt").write_text(mcpat_report({})[0] * 2)
    code, _, message = cli("collect --gem5 a --mcpat a")
    assert (code, "never reset" in message, "--cumulative subtract" in message) == (2, True, True)
    for choice, counts in {"subtract": [2, 3], "keep": [2, 5]}.items():
        _, output, _ = cli("collect --gem5 a --mcpat a --format json --cumulative", choice)
        assert [row["simInsts"] for row in json.loads(output)] == counts
    assert read_gem5("a", dump=-1)["simInsts"].to_list() == [5]


def test_perf_run_names_keep_their_dots_and_folders(write):
    for name in ("1000/505.mcf_r_1.2", "1000/lu_cb_1.8.csv", "2000/fft_1.2.log"):
        write(f"logs/{name}").write_text("     1.000000000,5,,cycles,9,100.00,,\n")
    found = read_perf("logs", labels="{mhz}/{load*}_{v}").select("mhz", "load", "v").rows()
    assert found == [("1000", "505.mcf_r", "1.2"), ("1000", "lu_cb", "1.8"), ("2000", "fft", "1.2")]


def test_the_suffix_of_the_output_chooses_its_format(write, cli):
    write("fft/stats.txt", 7)
    for name, start in {"a.json": b"[", "a.parquet": b"PAR1", "a.txt": b"run,"}.items():
        assert cli("collect --gem5 fft -o", name)[0] == 0
        assert Path(name).read_bytes().startswith(start)
        assert read_table(name).rows() == [("fft", 1, 7)]
    assert "cannot write .xlsx" in cli("collect --gem5 fft -o a.xlsx")[2]


def test_the_command(write, cli, monkeypatch):
    stats = write("=cmd/stats.txt", 2**52)
    assert cli("collect --gem5 =cmd")[1] == f"run,dump,simInsts\n'=cmd,1,{2**52}\n"
    for arguments, message in [
        ("", "nothing to collect"),
        ("--gem5 nowhere", "nowhere: No such file"),
        ("--mcpat .", "no McPAT report in this folder"),
        ("--perf =cmd/stats.txt", "no count of"),
        ("--gem5 . -o =cmd/stats.txt", "give -o another name"),
    ]:
        code, _, printed = cli(f"collect {arguments}")
        assert (code, message in printed) == (2, True)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    code, output, notes = cli("collect --gem5", stats, "-o table.csv")
    assert (output, "reading: 100%" in notes, read_table("table.csv").shape) == ("", True, (1, 3))


def test_real_runs_give_the_published_table(data, tmp_path):
    shutil.copytree(data / "archpower/runs", tmp_path / "runs")
    for folder in (tmp_path / "runs").iterdir():
        shutil.copy(data / "mcpat/arm-a9.txt", folder)
    shares = []
    runs = tmp_path / "runs"
    table = collect(gem5=runs, mcpat=runs, labels="{config}_{workload}", progress=shares.append)
    assert shares == [done / 6 for done in range(1, 7)]
    published = {
        (row["config"], row["workload"]): row
        for row in read_table(data / "archpower/wide.csv").to_dicts()
    }
    for row in table.to_dicts():
        expected = published[row["config"], row["workload"]]
        shared = row.keys() & expected.keys()
        assert (len(shared) > 900, row["Processor.Area"]) == (True, 5.39698)
        assert {name: row[name] for name in shared} == pytest.approx(
            {name: expected[name] for name in shared}
        )
