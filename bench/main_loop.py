"""Count the machine instructions in the main loops of our kernels and of Triton's, compiled offline for the same chips.

The count is a proxy for time: it sees no latency and no bank conflict. NVIDIA chips need ptxas on PATH.
"""

import argparse
import math
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import triton_kernels

CHIPS = ("gfx942", "gfx950", "sm_80", "sm_90a")
#: The m, n and k of a matrix instruction, and the subgroups that share it.
MATRIX_PATTERNS = (
    (re.compile(r"v_mfma\w*?_(\d+)x(\d+)x(\d+)"), 1),
    (re.compile(r"\bHMMA\.(16)(8)(\d+)"), 1),
    (re.compile(r"\bHGMMA\.(\d+)x(\d+)x(\d+)"), 4),
)
BACKWARD_BRANCH = re.compile(r"(?:s_c?branch\w*|\bBRA)\b.*?(\.L\w+)")
SPILL = re.compile(r"\bscratch_|\b(LDL|STL)\b")


@dataclass
class TritonConfig:
    tile: dict[str, int]
    subgroup_count: int
    stage_count: int


@dataclass
class Case:
    program: str
    kernel: Any
    sizes: dict[str, int]
    amd: TritonConfig
    nvidia: TritonConfig


def format_type(*shape: int, element: str = "bf16") -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def build_tile(m: int, n: int, k: int) -> dict[str, int]:
    return {"tile_m": m, "tile_n": n, "tile_k": k}


def build_matmul(m: int, n: int, k: int, amd: TritonConfig, nvidia: TritonConfig) -> Case:
    lhs, rhs, result = format_type(m, k), format_type(k, n), format_type(m, n)
    program = f"""func.func @main(%a: {lhs}, %b: {rhs}) -> {result} {{
      %c = stablehlo.dot %a, %b : ({lhs}, {rhs}) -> {result}
      return %c : {result}
    }}"""
    return Case(program, triton_kernels.matmul, {"m": m, "n": n, "k": k}, amd, nvidia)


def build_convolution(size: int, channels: int, amd: TritonConfig, nvidia: TritonConfig) -> Case:
    image, weights = format_type(32, size, size, channels), format_type(3, 3, channels, channels)
    program = f"""func.func @main(%x: {image}, %w: {weights}) -> {image} {{
      %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
        window = {{pad = [[1, 1], [1, 1]]}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
        : ({image}, {weights}) -> {image}
      return %y : {image}
    }}"""
    return Case(program, triton_kernels.convolution, {"size": size, "channels": channels}, amd, nvidia)


def build_attention(length: int, width: int, amd: TritonConfig, nvidia: TritonConfig) -> Case:
    heads, weights = format_type(16, length, width), format_type(16, length, length)
    scores, rows = format_type(16, length, length, element="f32"), format_type(16, length, element="f32")
    program = f"""func.func @main(%q: {heads}, %k: {heads}, %v: {heads}) -> {heads} {{
      %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %scale = stablehlo.constant dense<{width**-0.5}> : {scores}
      %products = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2]
        : ({heads}, {heads}) -> {scores}
      %scores = stablehlo.multiply %products, %scale : {scores}
      %maxima = stablehlo.reduce(%scores init: %lowest) applies stablehlo.maximum across dimensions = [2]
        : ({scores}, tensor<f32>) -> {rows}
      %offsets = stablehlo.broadcast_in_dim %maxima, dims = [0, 1] : ({rows}) -> {scores}
      %shifted = stablehlo.subtract %scores, %offsets : {scores}
      %powers = stablehlo.exponential %shifted : {scores}
      %totals = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2]
        : ({scores}, tensor<f32>) -> {rows}
      %divisors = stablehlo.broadcast_in_dim %totals, dims = [0, 1] : ({rows}) -> {scores}
      %shares = stablehlo.divide %powers, %divisors : {scores}
      %weights = stablehlo.convert %shares : ({scores}) -> {weights}
      %result = stablehlo.dot_general %weights, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1]
        : ({weights}, {heads}) -> {heads}
      return %result : {heads}
    }}"""
    return Case(program, triton_kernels.attention, {"length": length, "width": width}, amd, nvidia)


LARGE_TILES = TritonConfig(build_tile(256, 256, 64), 8, 2), TritonConfig(build_tile(128, 256, 64), 8, 3)
#: Loads of single elements take too many registers for the large tiles.
SMALL_TILES = TritonConfig(build_tile(128, 128, 32), 4, 2), TritonConfig(build_tile(128, 128, 32), 8, 3)
ATTENTION_TILE = {"tile_m": 128, "tile_n": 64}
CASES = {
    "matmul": build_matmul(4096, 4096, 4096, *LARGE_TILES),
    "matmul_remainders": build_matmul(4001, 4016, 4048, *LARGE_TILES),
    "matmul_odd": build_matmul(4001, 4003, 4005, *SMALL_TILES),
    "convolution": build_convolution(56, 256, *LARGE_TILES),
    "attention": build_attention(4096, 128, TritonConfig(ATTENTION_TILE, 4, 1), TritonConfig(ATTENTION_TILE, 8, 3)),
}


def disassemble_cubin(path: Path) -> str:
    return subprocess.check_output([triton.knobs.nvidia.nvdisasm.path, "-c", path], text=True)


def compile_ours(case: Case, chip: str, tools: Path, directory: Path) -> str:
    is_amd = chip.startswith("gfx")
    pipeline = f"--hlo-to-{'rocdl' if is_amd else 'nvvm'}=chip={chip} dump-dir={directory}"
    subprocess.run([tools / "mlir-hlo-opt", pipeline, "-o", "/dev/null"], input=case.program, text=True, check=True)
    if is_amd:
        return (directory / "kernels.s").read_text()
    subprocess.run(["ptxas", f"-arch={chip}", directory / "kernels.ptx", "-o", directory / "ours.cubin"], check=True)
    return disassemble_cubin(directory / "ours.cubin")


def compile_triton(case: Case, chip: str, directory: Path) -> str:
    is_amd = chip.startswith("gfx")
    config = case.amd if is_amd else case.nvidia
    constants = case.sizes | config.tile
    signature = {name: "constexpr" if name in constants else "*bf16" for name in case.kernel.arg_names}
    hints = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
    source = ASTSource(case.kernel, signature, constants, {(i,): hints for i in range(len(signature) - len(constants))})
    target = GPUTarget("hip", chip, 64) if is_amd else GPUTarget("cuda", int(chip[3:5]), 32)
    kernel = triton.compile(source, target, {"num_warps": config.subgroup_count, "num_stages": config.stage_count})
    if is_amd:
        return str(kernel.asm["amdgcn"])
    (directory / "triton.cubin").write_bytes(kernel.asm["cubin"])
    return disassemble_cubin(directory / "triton.cubin")


def count_subgroup_flops(instructions: list[str]) -> float:
    return sum(
        2 * math.prod(map(int, match.groups())) / subgroup_count
        for instruction in instructions
        for pattern, subgroup_count in MATRIX_PATTERNS
        if (match := pattern.search(instruction))
    )


def find_main_loop(assembly: str) -> list[str]:
    """Returns the shortest run from a label to a branch back to it that has matrix instructions."""
    instructions: list[str] = []
    label_indices, loops = {}, []
    for line in assembly.splitlines():
        text = re.sub(r"/\*.*?\*/|;.*|//.*", "", line).strip()
        if text.endswith(":"):
            label_indices[text[:-1]] = len(instructions)
        elif text and not text.startswith("."):
            instructions.append(text)
            branch = BACKWARD_BRANCH.search(text)
            if branch and branch[1] in label_indices:
                loops.append(instructions[label_indices[branch[1]] :])
    return min(filter(count_subgroup_flops, loops), key=len)


def count_per_mflop(assembly: str) -> tuple[float, int]:
    """Returns the main loop's instructions for each subgroup and MFLOP, and its spills."""
    loop = find_main_loop(assembly)
    return len(loop) / count_subgroup_flops(loop) * 1e6, sum(bool(SPILL.search(text)) for text in loop)


def print_table(tools: Path, only: str = "", chips: tuple[str, ...] = CHIPS) -> float:
    """Returns the greatest ratio of our count to Triton's, which is infinite if we spill."""
    print(f"{'main loop, instructions per MFLOP':38}{'ours':>8}{'Triton':>8}{'ratio':>8}{'spills':>8}{'Triton':>8}")
    worst = 0.0
    for name, case in CASES.items():
        for chip in chips if re.search(only, name) else ():
            if chip.startswith("sm_") and not shutil.which("ptxas"):
                print(f"{name:30}{chip:8}  needs ptxas")
                continue
            with tempfile.TemporaryDirectory() as scratch:
                ours, our_spills = count_per_mflop(compile_ours(case, chip, tools, Path(scratch)))
                theirs, their_spills = count_per_mflop(compile_triton(case, chip, Path(scratch)))
            row = f"{ours:8.0f}{theirs:8.0f}{ours / theirs:8.2f}{our_spills:8}{their_spills:8}"
            print(f"{name:30}{chip:8}{row}", flush=True)
            worst = max(worst, math.inf if our_spills else ours / theirs)
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="directory of mlir-hlo-opt")
    parser.add_argument("--only", default="", help="regular expression over the cases' names")
    parser.add_argument("--chips", default=",".join(CHIPS))
    parser.add_argument("--max-ratio", type=float, default=math.inf, help="fail above this ratio, or on a spill")
    options = parser.parse_args()
    sys.exit(print_table(options.bin, options.only, tuple(options.chips.split(","))) > options.max_ratio)


if __name__ == "__main__":
    main()
