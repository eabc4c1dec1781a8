"""Time a call of a tiny program through hlo-run, Python and C. Run it by ./dev bench interfaces."""

import json
import subprocess
import tempfile
import timeit
from pathlib import Path
from statistics import median

import numpy as np

import mlir_hlo

CALLS = 100_000
PROGRAM = """func.func @main(%x: tensor<16xf32>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %z = stablehlo.add %x, %y : tensor<16xf32>
  return %z : tensor<16xf32>
}"""
CALLER = f"""#include "model.h"
#include <stdio.h>
#include <time.h>
int main(void) {{
  float x[16] = {{0}}, *z;
  clock_t start = clock();
  for (int i = 0; i < {CALLS}; ++i) {{
    if (model_main(x, x, &z)) return 1;
    model_free(z);
  }}
  printf("%g", (double)(clock() - start) / CLOCKS_PER_SEC);
}}"""


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:

        def run(command: str) -> str:
            return subprocess.check_output(command.split(), cwd=directory, text=True)

        Path(directory, "model.mlir").write_text(PROGRAM)
        Path(directory, "main.c").write_text(CALLER)
        report = run(f"hlo-run model.mlir --input=16xf32=1 --input=16xf32=1 --benchmark={CALLS}").splitlines()[-1]
        print(f"hlo-run {1e3 * median(json.loads(report)['run_ms']):6.2f} µs a call")
        run("hlo-compile model.mlir -o model.so")
        run("clang -O2 main.c ./model.so -Wl,-rpath,$ORIGIN -o main")
        print(f"C       {1e6 * float(run('./main')) / CALLS:6.2f} µs a call")

    add, x = mlir_hlo.compile(PROGRAM), np.ones(16, np.float32)
    print(f"Python  {1e6 * min(timeit.repeat(lambda: add(x, x), number=CALLS, repeat=3)) / CALLS:6.2f} µs a call")


if __name__ == "__main__":
    main()
