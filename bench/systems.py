"""Loads the public, exhaustively measured systems as tables whose last column is the metric."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from harness import DATA


def read_conqueror_table(directory: Path) -> Any:
    if (directory / "measurements.csv").exists():
        table = pd.read_csv(directory / "measurements.csv", sep=";").drop(columns="energy")
        if "cacheSize" in table:  # The space uses gigabytes, but the table uses megabytes.
            table["cacheSize"] /= 1000
        return table
    cells = [
        {next(iter(data.attrib.values())): data.text or "" for data in row}
        for row in ElementTree.parse(directory / "measurements.xml").getroot()
    ]
    table = pd.Series(["".join(row["Configuration"].split()) for row in cells]).str.get_dummies(",")
    return table.assign(performance=[float(row["Performance"]) for row in cells])


def read_video_table(path: Path, metric: str) -> Any:
    table = pd.read_csv(path).dropna().drop(columns="no_asm")
    return table[[*table.columns[2:11], metric]]


def read_untuned_tables() -> dict[str, Any]:
    """Returns one table for each system that was not used to tune the verdict learner's hyperparameters."""
    tables = {name: read_conqueror_table(DATA / "conqueror" / name) for name in ("lrzip", "MongoDB", "nginx")}
    storm = pd.read_csv(DATA / "tables/SS-J.csv").drop(columns="Throughput+")
    return tables | {"SS-J": storm, "x264": read_video_table(min(DATA.glob("x264/*.csv")), "etime")}
