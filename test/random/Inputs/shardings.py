"""Exact programs with random shardings on their ops. As a script, checks a file of them against one process."""

import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from generate import Program

# The first mesh of a count is the usual one. The others order or factor the same devices differently.
MESHES = {
    4: [
        ('["a"=2, "b"=2]', ['"a"', '"b"']),
        ('["a"=4]', ['"a":(1)2', '"a":(2)2']),
        ('["a"=2, "b"=2], device_ids=[2, 0, 1, 3]', ['"a"', '"b"']),
    ],
    6: [('["a"=2, "b"=3]', ['"a"', '"b"']), ('["a"=3, "b"=2]', ['"a"', '"b"'])],
}
REPLICATED = "sdy.sharding = #sdy.sharding<mesh<[]>, []>"


class ShardedProgram(Program):
    def __init__(self, seed, options):
        super().__init__(seed, options)
        # The ops are those of the same seed without shardings.
        self.sharding_random = random.Random(f"shardings {seed}")
        self.rate = self.sharding_random.choice([0.05, 0.2, 0.6])

    def draw_sharding(self, rank):
        draw = self.sharding_random
        meshes = MESHES[self.options.devices]
        mesh, axes = meshes[0] if draw.random() < 0.85 else draw.choice(meshes)
        dimensions = [[] for _ in range(rank)]
        for axis in draw.sample(axes, len(axes)):
            if rank and draw.random() < 0.75:
                draw.choice(dimensions).append(axis)
        texts = [", ".join(dimension + ["?"] * (draw.random() < 0.3)) for dimension in dimensions]
        return f"<mesh<{mesh}>, [{', '.join(f'{{{text}}}' for text in texts)}]>"

    def op(self, name, operands, results, attributes="", regions=()):
        is_static = all(shape and "?" not in shape and "quant" not in element for shape, element in results)
        if is_static and self.sharding_random.random() < self.rate:
            shardings = ", ".join(self.draw_sharding(len(shape)) for shape, _ in results)
            attributes += f"{', ' if attributes else ''}sdy.sharding = #sdy.sharding_per_value<[{shardings}]>"
        return super().op(name, operands, results, attributes, regions)

    def write(self):
        def replicate_results(match):
            return match[1] + re.sub(r"(?<=>)(?=, tensor<|$)", f" {{{REPLICATED}}}", match[2]) + ") {"

        return re.sub(rf"(func.func @{self.name}\(.*\) -> \()(.*)\) {{", replicate_results, super().write())


def main():
    """Usage: shardings.py RANK-COUNT [hlo-run's flags] FILE. Set MPIRUN to change how the ranks start."""
    rank_count, *flags, path = sys.argv[1:]
    mpirun = shlex.split(os.environ.get("MPIRUN", "mpirun --oversubscribe"))
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as baseline:
        text = Path(path).read_text().replace(f" {{{REPLICATED}}}", "")
        print(re.sub(r"(, )?sdy.sharding = #sdy.sharding_per_value<\[.*?\]>\]>", "", text), file=baseline, flush=True)
        run = ["hlo-run", path, "--test", "--rtol=0", "--atol=0", f"--compare={baseline.name}", *flags]
        return subprocess.run([*mpirun, "-n", rank_count, *run], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
