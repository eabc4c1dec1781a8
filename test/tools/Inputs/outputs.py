"""Checks the files that the tools write, and those that they must leave alone. Works in the current directory."""

import os
import resource
import signal
import subprocess
import zipfile
from pathlib import Path

SOURCE = """func.func @main(%x: tensor<?xf32>, %y: tensor<0xi8>) -> (tensor<?xf32>, tensor<0xi8>) {
  return %x, %y : tensor<?xf32>, tensor<0xi8>
}
"""
INPUTS = ["--input=2xf32=1,2", "--input=0xi8="]
Path("m.mlir").write_text(SOURCE)
temporary_directory = Path("100%").absolute()
temporary_directory.mkdir()
os.environ["TMPDIR"] = str(temporary_directory)


def run_tool(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done
    return done.stdout.split()


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(cause, *command, **options):
    before = read_tree()
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 1 and cause in done.stderr and "bug" not in done.stderr, (cause, done)
    assert read_tree() == before


def list_archive(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        return archive.namelist()


def test_archives():
    run_tool("hlo-run", "m.mlir", *INPUTS, "--output=all.npz")
    assert list_archive("all.npz") == ["arr_0.npy", "arr_1.npy"]
    assert run_tool("hlo-run", "m.mlir", "--input=all.npz") == ["2xf32=1,2", "0xi8="]
    run_tool("hlo-run", "m.mlir", *INPUTS, "--output=100%/named.npz:zé", "--output=100%/named.npz:a")
    assert list_archive("100%/named.npz") == ["zé.npy", "a.npy"]
    os.remove("100%/named.npz")
    run_tool("hlo-run", "m.mlir", *INPUTS, "--output=x.npy", "--output=y.npz")
    assert zipfile.ZipFile("all.npz").read("arr_0.npy") == Path("x.npy").read_bytes()
    assert list_archive("y.npz") == ["arr_0.npy"]
    assert_refused("array 'a'", "hlo-run", "m.mlir", *INPUTS, "--output=y.npz:a", "--output=y.npz:a")


def test_no_output_replaces_an_input():
    cause = "would replace the input"
    os.symlink("m.mlir", "symbolic")
    os.link("m.mlir", "hard.h")
    for alias in "m.mlir", "100%/../m.mlir", "symbolic", "hard.h":
        assert_refused(cause, "hlo-compile", "m.mlir", "-o", alias, "--header=other.h")
        assert_refused(cause, "hlo-compile", alias, "-o", "hard.so")
        assert_refused(cause, "hlo-run", "m.mlir", *INPUTS, "--output=y.npy", f"--output={alias}")
        assert_refused(cause, "hlo-reduce", "m.mlir", "-o", alias, "--", "false")
    with open("m.mlir") as source:
        assert_refused(cause, "hlo-compile", "-", "-o", "m.mlir", stdin=source)
    assert_refused(cause, "hlo-compile", "m.mlir", "-o", "x.npy", "--shared-libs=x.npy")
    for flag in "--input", "--expect":
        assert_refused(cause, "hlo-run", "m.mlir", f"{flag}=all.npz", "--output=all.npz:a", "--output=y.npy")
    assert_refused("named twice", "hlo-compile", "m.mlir", "-o", "new.so", "--header=100%/../new.so")


def test_output_updates_an_input_array():
    Path("negate.mlir").write_text(
        "func.func @main(%x: tensor<f32>) -> tensor<f32> {"
        "%y = stablehlo.negate %x : tensor<f32> return %y : tensor<f32> }"
    )
    run_tool("hlo-run", "negate.mlir", "--input=f32=3", "--output=state.npy")
    run_tool("hlo-run", "negate.mlir", "--input=state.npy", "--output=state.npy")
    run_tool("hlo-run", "negate.mlir", "--input=state.npy", "--expect=f32=-3")


def test_file_size_limit_is_an_error():
    for size, command in [
        (1000, ["hlo-run", "m.mlir", "--input=9000xf32=1", INPUTS[1], "--output=all.npz"]),
        (100, ["hlo-compile", "m.mlir", "-o", "m.so"]),
    ]:
        limit = resource.RLIMIT_FSIZE, (size, size)
        assert_refused("File too large", *command, preexec_fn=lambda limit=limit: resource.setrlimit(*limit))


def test_no_temporary_file_is_left():
    run_tool("hlo-compile", "m.mlir", "-o", "m.so")
    run_tool("hlo-reduce", "m.mlir", "--", "false")
    # The command interrupts hlo-reduce while its files exist.
    done = subprocess.run(
        ["hlo-reduce", "m.mlir", "--", "sh", "-c", 'test -s "$0" && kill -INT $PPID'],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert done.returncode == -signal.SIGINT
    assert not list(temporary_directory.iterdir())


test_archives()
test_no_output_replaces_an_input()
test_file_size_limit_is_an_error()
test_no_temporary_file_is_left()
