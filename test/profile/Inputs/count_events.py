"""Checks a Chrome trace, and prints each name with its number of events: count_events.py TRACE"""

import collections
import itertools
import json
import sys
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
assert all(event["ph"] == "X" and event["dur"] >= 0 and {"pid", "tid"} <= event.keys() for event in events)
assert all(first["ts"] + first["dur"] <= second["ts"] + 1e-3 for first, second in itertools.pairwise(events))
for name, count in sorted(collections.Counter(event["name"] for event in events).items()):
    print(f"{name}: {count} events")
