"""Checks every include against the table of docs/internals/architecture.md: check_layers.py ROOT"""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

root = Path(sys.argv[1])
page = (root / "docs/internals/architecture.md").read_text()
allowed = {}
for directory, cell in re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", page, re.M):
    prefix = "passes/" if directory.startswith("passes/") else ""
    allowed[directory] = {name[1:] if name[0] == "/" else prefix + name for name in re.findall(r"`([\w/]+)`", cell)}
passes = {directory for directory in allowed if directory.startswith("passes/")}
for directory, names in allowed.items():
    if "passes" in names:
        names |= passes - {directory}
        names.remove("passes")
    if directory in passes:
        names |= {"dialects", "passes/support"} - {directory}
    assert names <= allowed.keys(), f"{directory} lists {names - allowed.keys()}, which have no row"
TopologicalSorter(allowed).prepare()


def find_row(path):
    """A directory of passes/ needs a row of its own. Any other has that of the top-level one."""
    return str(path.parent) if path.parts[0] == "passes" else path.parts[0]


top_level = {directory.split("/")[0] for directory in allowed}
errors = []
for source in (path.relative_to(root) for name in top_level for path in (root / name).rglob("*")):
    if source.suffix not in (".h", ".cpp", ".td"):
        continue
    row = find_row(source)
    if row not in allowed:
        errors.append(f"{source}: {row} has no row")
        continue
    for include in map(Path, re.findall(r'^#?include "(.*)"', (root / source).read_text(), re.M)):
        if include.parts[0] in top_level and find_row(include) not in allowed[row] | {row}:
            errors.append(f"{source}: {row} may not include {include}")
sys.exit("\n".join(errors) or 0)
