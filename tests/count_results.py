#!/usr/bin/env python3
"""Prints the total test case counts of Meson's testlog.json, which has one entry per suite."""

import json
import re
import sys
from collections import Counter

totals: Counter[str] = Counter()
with open(sys.argv[1]) as log:
    for suite in map(json.loads, log):
        # Matches the summary line of doctest or pytest.
        summary_lines = re.findall(r"^\[doctest\] test cases:.*|^.* in [\d.]+s\b.*", suite["stdout"], re.M)
        counts = Counter(
            {
                outcome: int(count)
                for count, outcome in re.findall(r"(\d+) (passed|failed|skipped)", "".join(summary_lines[-1:]))
            }
        )
        if suite["result"] != "OK":
            counts["failed"] = max(counts["failed"], 1)
        totals += counts
if totals["skipped"]:
    print(f"{totals['skipped']} cases were skipped; the logs list the reasons")
print(f"{totals['passed']} passed, {totals['failed']} failed")
sys.exit(totals["failed"] > 0 or totals["passed"] == 0)
