"""Draws the README's picture: python examples/caches/picture.py docs/caches.png"""

import sys
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

import fidcore
from fidcore import plot

caches = pl.read_csv(Path(__file__).with_name("caches.csv"))
space = fidcore.DesignSpace(caches.select("cycles", "area_kbit"))
models = caches.select("short_run", "power_law")

figure = Figure(figsize=(12.5, 3.8), layout="constrained")
figure.get_layout_engine().set(w_pad=0.16)
left, middle, right = figure.subplots(1, 3, width_ratios=(1.1, 1.05, 1.15))
picks = space.selection({"cycles": caches["power_law"]})
plot.design_space(space, picked=picks, ax=left)
left.set_title(f"power_law first picks {picks.recall:.0%} of the front", pad=32)
plot.search({each.name: space.search({"cycles": each}) for each in models}, ax=middle)
middle.set_title("short_run finds the front sooner,", pad=32)
plot.comparison(space.compare(models, "cycles"), ax=right)
right.set_title("though its error is larger", pad=32, loc="left")
figure.savefig(sys.argv[1], dpi=130)
