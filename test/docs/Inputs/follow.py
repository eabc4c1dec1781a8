"""Follows a tutorial word for word, in the current directory: follow.py TUTORIAL.md [PREFIX]

Each `sh` block must succeed. The lines of a `text` block after it must appear in its output, in order; "..." stands
for any text. PREFIX is an install that takes the place of the Debian packages.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text()
for prefix in sys.argv[2:]:
    text = text.replace("/usr/share/", f"'{prefix}'/share/").replace("mlir-opt-22", "mlir-opt")
    os.environ.update(PATH=f"{prefix}/bin:{os.environ['PATH']}", CMAKE_PREFIX_PATH=prefix)
    text = text.replace("=HLOPlugin.so", f"='{prefix}'/lib/HLOPlugin.so")

checked = 0
for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
    if language == "sh":
        done = subprocess.run(["bash", "-ec", block], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == 0, f"{block}\n{done.stdout}"
    else:
        lines = [".*".join(map(re.escape, line.split("..."))) for line in block.splitlines()]
        assert re.search(r"[\s\S]*?".join(lines), done.stdout), f"expected:\n{block}\nactual:\n{done.stdout}"
        checked += 1
assert checked
