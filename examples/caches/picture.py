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

figure = Figure(figsize=(12.5, 3.6), layout="constrained")
figure.get_layout_engine().set(w_pad=0.12)
left, middle, right = figure.subplots(1, 3, width_ratios=(1.1, 1, 1.1))
picks = space.selection({"cycles": caches["power_law"]})
plot.design_space(space, picked=picks, ax=left)
left.set_title(f"power_law finds {picks.recall:.0%} of the front", pad=22)
plot.profile({each.name: space.profile(each, "cycles") for each in models}, ax=middle)
middle.set_title("short_run orders better at every distance,", pad=22)
plot.comparison(space.compare(models, "cycles"), ax=right)
right.set_title("though its error is larger", pad=22, loc="left")
figure.savefig(sys.argv[1], dpi=130)
