"""Shows that the random programs catch a fault in each of several fast paths.

It edits a source file, rebuilds, compares, and restores the file. Run it from a clean checkout, with the tools on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]

# The file, what it says, and what it is made to say.
FAULTS = {
    "a sum in parts loses an element": (
        "passes/fusion/SplitReductions.cpp",
        "IndexExpr::of(length) - IndexExpr::of(ivs[0]) * steps;",
        "IndexExpr::of(length) - IndexExpr::of(ivs[0]) * steps - 1;",
    ),
    "a vector's prefix sum lacks its last round": (
        "passes/cpu/codegen/Lanes.cpp",
        "distance < lanes; distance *= 2",
        "2 * distance < lanes; distance *= 2",
    ),
    "a carry is overwritten while it is still read": (
        "passes/bufferize/Buffers.cpp",
        "Access(load).getSubscripts() == Access(store).getSubscripts();",
        "true;",
    ),
    "constant weights are packed in the wrong order": (
        "passes/cpu/schedule/PackConstants.cpp",
        "  constexpr int64_t kAlignment = 64;",
        "  std::swap(strides.front(), strides.back() = 0);\n  constexpr int64_t kAlignment = 64;",
    ),
    "a transposed convolution takes the wrong taps": (
        "passes/linalg/ConvolutionPhases.cpp",
        "llvm::mod(low - phase, count)",
        "llvm::mod(low - phase + 1, count)",
    ),
    "an unrolled loop takes a round too few": (
        "passes/fusion/UnrollShortLoops.cpp",
        "while (trips--)",
        "while (--trips)",
    ),
}


def build():
    subprocess.run([ROOT / "dev", "build", "hlo-run"], stdout=subprocess.DEVNULL, check=True)


def is_caught(name, scratch):
    file, right, wrong = FAULTS[name]
    text = (path := ROOT / file).read_text()
    assert text.count(right) == 1, f"{file} no longer says '{right}'"
    try:
        path.write_text(text.replace(right, wrong))
        build()
        command = [sys.executable, HERE / "compare.py", "general", "0", "2000", "--most-faults=1"]
        done = subprocess.run([*command, f"--faults={scratch}"], capture_output=True, text=True)
    finally:
        path.write_text(text)
    print(f"{name}: {'caught' if done.returncode else 'MISSED'} ({done.stdout.splitlines()[-1]})", flush=True)
    return done.returncode != 0


with tempfile.TemporaryDirectory() as scratch:
    caught = [is_caught(name, scratch) for name in FAULTS if all(word in name for word in sys.argv[1:])]
build()
sys.exit(not all(caught))
