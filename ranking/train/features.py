"""Reads ranking/features.txt, where every feature is declared."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

DECLARATIONS = Path(__file__).parents[1] / "features.txt"
TRENDS = {"rising": 1, "falling": -1, "free": 0}
RIVALRY = re.compile(r"_lead(_in_window)?$")


@dataclass(frozen=True)
class Feature:
    group: str
    trend: int  # LightGBM's monotone constraint


@cache
def declared() -> dict[str, Feature]:
    features = {}
    for line in DECLARATIONS.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, group, trend, *_ = line.split()
            features[name] = Feature(group, TRENDS[trend])
    return features


def named(column: str) -> Feature:
    """A feature's lead over its rivals goes with the feature."""
    name = RIVALRY.sub("", column)
    if name not in declared():
        raise SystemExit(f"{column} is not in {DECLARATIONS}: declare it, or export again if it was removed")
    return declared()[name]
