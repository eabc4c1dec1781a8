"""Checks hlo-tune and the files that it writes. Works in the current directory."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path


def write_product(path, size=64):
    type = f"tensor<{size}x{size}xf32>"
    Path(path).write_text(f"""func.func @main(%x: {type}, %w: {type}) -> {type} {{
      %y = stablehlo.dot %x, %w : ({type}, {type}) -> {type}
      return %y : {type}
    }}""")


def run_tool(*command, status=0, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300, **options)
    assert done.returncode == status, done
    return done.stdout


def apply_tuning(program, tuning, status=0):
    """Returns the diagnostics and the IR of the `scheduled` stage."""
    options = f"--hlo-to-cpu=tuning={{{tuning}}} compile-to=scheduled"
    return run_tool("mlir-hlo-opt", program, options, "--remarks-filter=hlo-schedule", status=status)


def read_entries(path):
    return Path(path).read_text().splitlines()[1:] if Path(path).exists() else []


def tune_until_first_entry(program, tuning, *flags):
    """Interrupts a search, however busy the machine is. Returns its output and what it drew on a terminal."""
    terminal, device = pty.openpty()
    os.set_blocking(terminal, False)
    command, drawn = ["hlo-tune", program, "-o", tuning, "--timeout=1000", "--threads=1", *flags], b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=device, text=True) as process:
        while process.poll() is None and not read_entries(tuning):
            time.sleep(0.01)
            with contextlib.suppress(BlockingIOError):
                drawn += os.read(terminal, 65536)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    assert process.returncode == -signal.SIGINT, (output, drawn)
    return output, drawn.decode()


def test_interrupted_search_keeps_its_entries():
    write_product("product.mlir")
    output, drawn = tune_until_first_entry("product.mlir", "my model.tuning")
    assert "interrupted; measured" in output and re.search(r"\[[#.]{20}\] +\d+%", drawn), (output, drawn)
    assert "from the tuning file" in apply_tuning("product.mlir", "my model.tuning")
    run_tool("hlo-run", "product.mlir", "--options=tuning={my model.tuning}", "--compare", "--atol=1e-4")


def write_edited_tuning(tile):
    header, entry = Path("my model.tuning").read_text().splitlines()
    text = f"{header}\n{entry.split('schedule = ')[0]}schedule = {{tile = {tile}}}}}\n"
    Path("edited.tuning").write_text(text)
    return text


def test_entry_carries_over():
    write_edited_tuning([8, 16, 32])
    Path("other.mlir").write_text("""
    func.func @main(%a: tensor<9x9xf32>, %x: tensor<64x64xf32>, %w: tensor<64x64xf32>)
        -> (tensor<9x9xf32>, tensor<64x64xf32>) {
      %b = stablehlo.dot %a, %a : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
      %y = stablehlo.dot %x, %w : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
      return %b, %y : tensor<9x9xf32>, tensor<64x64xf32>
    }""")
    output = apply_tuning("other.mlir", "edited.tuning")
    assert re.search(r"dot_general_1 gets .*tile = \[8, 16, 32\].* from the tuning file", output), output
    assert re.search(r"dot_general_0 gets .* from the cost model", output) and "warning" not in output, output


def test_encodings():
    text = write_edited_tuning([8, 16, 32])
    expected = apply_tuning("product.mlir", "edited.tuning")
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        Path("edited.tuning").write_text(text, encoding=encoding, newline="\r\n")
        assert apply_tuning("product.mlir", "edited.tuning") == expected


def test_stale_entries():
    write_product("changed.mlir", size=32)
    assert "is stale" in apply_tuning("changed.mlir", "my model.tuning")
    write_edited_tuning([8, 16])
    output = apply_tuning("product.mlir", "edited.tuning")
    assert "edited.tuning:2: the entry for dot_general_0 is stale" in output and "from the cost model" in output, output


def test_corrupt_file_is_left_alone():
    for text in [write_edited_tuning([8, 16, 32])[:-10], "func.func @main()"]:
        Path("corrupt.tuning").write_text(text)
        assert "corrupt tuning file" in apply_tuning("product.mlir", "corrupt.tuning", status=1)
        assert "corrupt tuning file" in run_tool("hlo-tune", "product.mlir", "-o", "corrupt.tuning", status=1)
        assert Path("corrupt.tuning").read_text() == text


def test_absent_gpu():
    (cpu_entry,) = read_entries("my model.tuning")
    for target in ["hip", "rocdl-emu"]:
        flags = [f"--target={target}", "--chip=gfx942", "-o", "my model.tuning"]
        output = run_tool("hlo-tune", "product.mlir", *flags, env=os.environ | {"HIP_VISIBLE_DEVICES": "-1"})
        assert "nothing was measured" in output and "by the cost model" in output, output
    entries = read_entries("my model.tuning")
    assert len(entries) == 2 and cpu_entry in entries, entries
    flags = ["--target=rocdl-emu", "--options=tuning={my model.tuning}", "--remarks-filter=hlo-schedule"]
    inputs = ["--input=64x64xf32=1", "--input=64x64xf32=2", "--expect=64x64xf32=128"]
    assert "from the tuning file" in run_tool("hlo-run", "product.mlir", *flags, *inputs)


def test_candidates_with_other_values_are_rejected():
    """The result holds the bits of a sum, so another order of summation gives other integers."""
    Path("bits.mlir").write_text("""func.func @main(%x: tensor<4096xf32>) -> tensor<i32> {
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<4096xf32>, tensor<f32>) -> tensor<f32>
      %bits = stablehlo.bitcast_convert %sum : (tensor<f32>) -> tensor<i32>
      return %bits : tensor<i32>
    }""")
    output = run_tool("hlo-tune", "bits.mlir", "-o", "bits.tuning", "--timeout=250", "--threads=1")
    assert "differs from that of the default schedules" in output, output
    run_tool("hlo-run", "bits.mlir", "--options=tuning=bits.tuning", "--compare", "--atol=0")


def test_refusals():
    for cause, *flags in [
        ("--timeout is 0", "-o", "x.tuning", "--timeout=0"),
        ("product.mlir", "-o", "product.mlir"),
        ("must be a regular file", "-o", "-"),
        ("give it to -o", "-o", "x.tuning", "--options=tuning=y"),
        ("takes 2 inputs", "-o", "x.tuning", "--input=f32=1"),
    ]:
        assert cause in run_tool("hlo-tune", "product.mlir", *flags, status=1)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
