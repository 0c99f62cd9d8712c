"""Draws the chart of docs/benchmarks.md from that page's first table."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
# A row holds the call, fidcore's time, the fastest peer, and ratios that end with the largest size.
ROW = re.compile(r"\| (`[^|]+) \| [^|]+ \| ([^|]+) \|.* ([\d.]+) \|")


def main():
    page = (DOCS / "benchmarks.md").read_text()
    table = page[page.index("\n|") :].split("\n\n")[0]
    calls, peers, ratios = zip(*ROW.findall(table), strict=True)
    figure = Figure((7.5, 0.9 + 0.3 * len(calls)), layout="constrained")
    ax = figure.add_subplot()
    names = [call.replace("`", "") for call in calls]
    bars = ax.barh(names, [float(each) - 1 for each in ratios], left=1, color="#0072B2")
    labels = (
        f"{ratio}× {peer}".replace("`", "") for ratio, peer in zip(ratios, peers, strict=True)
    )
    ax.bar_label(bars, list(labels), padding=4, fontsize="small")
    ax.set(xscale="log", xlim=(1, 1500), xlabel="times as fast as the fastest peer, at 10⁶ points")
    ax.set_xticks([1, 2, 5, 10, 20, 50, 100], ["1", "2", "5", "10", "20", "50", "100"])
    ax.minorticks_off()
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "benchmarks.png", dpi=130, metadata={"Software": None})


if __name__ == "__main__":
    main()
