"""Draws the speed-ups that `run.py --json` saved: python bench/chart.py FIGURES.json CHART.svg"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

SHOWN = ("spectral_filter, 2^26 points", "Transforms along an outer axis", "Plain transforms")


def main(figures: str, chart: str) -> None:
    saved = json.loads(Path(figures).read_text())
    if saved["version"] != 1:
        raise SystemExit(f"{figures} has format version {saved['version']}; expected 1")
    tables = {table["title"]: table["rows"] for table in saved["tables"] if table["device"] == "cuda"}
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gnomon", "font.size": 9})
    heights = [len(tables[title]) for title in SHOWN]
    figure, panels = pyplot.subplots(
        len(SHOWN), sharex=True, figsize=(8, 7.5), height_ratios=heights, layout="constrained"
    )
    for title, panel in zip(SHOWN, panels, strict=True):
        rows = tables[title][::-1]
        ratios = [min(row["peers"].values()) / row["seconds"] for row in rows]
        panel.bar_label(panel.barh([row["name"] for row in rows], ratios, color="#3b6ea5"), fmt="%.2f", padding=3)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(title, loc="left", fontweight="bold")
        panel.margins(x=0.08, y=0.02)
    panels[-1].set_xlabel("Times as fast as the fastest peer")
    figure.savefig(chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
