"""Checks .safetensors inputs and outputs, and how names bind them. Works in the current directory."""

import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path


def write_raw(path, header, data, misalignment=0):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    text += b" " * (-len(text) % 8 + misalignment)
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def write_tensors(path, tensors, misalignment=0):
    """Each tensor is a list of f32 values, or a tuple of its dtype, shape and bytes."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in tensors.items():
        if isinstance(tensor, list):
            tensor = ("F32", [len(tensor)], struct.pack(f"<{len(tensor)}f", *tensor))
        dtype, shape, elements = tensor
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(elements)]}
        data += elements
    write_raw(path, header, data, misalignment)


def read_tensors(path):
    contents = Path(path).read_bytes()
    (length,) = struct.unpack_from("<Q", contents)
    assert length % 8 == 0
    data = contents[8 + length :]
    header = json.loads(contents[8 : 8 + length])
    return {name: (t["dtype"], t["shape"], data[slice(*t["data_offsets"])]) for name, t in header.items()}


def write_identity(path, types, argument_names=(), result_names=()):
    types = [f"tensor<{type}>" for type in types]
    arguments = [f"%a{index}: {type}" for index, type in enumerate(types)]
    results = list(types)
    for index, name in enumerate(argument_names):
        arguments[index] += f' loc("{name}")'
    for index, name in enumerate(result_names):
        results[index] += f' {{jax.result_info = "{name}"}}'
    values = ", ".join(f"%a{index}" for index in range(len(types)))
    signature = f"({', '.join(arguments)}) -> ({', '.join(results)})"
    Path(path).write_text(f"func.func @main{signature} {{ return {values} : {', '.join(types)} }}")


def run_program(*arguments):
    done = subprocess.run(["hlo-run", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done
    return " ".join(done.stdout.split())


def assert_error(cause, *arguments):
    done = subprocess.run(["hlo-run", *arguments], capture_output=True, text=True)
    assert done.returncode == 1 and cause in done.stderr and "bug" not in done.stderr, (cause, done)


def test_names():
    names = ["params['h'][0]['b']", "params['h'][0]['w']", "x"]
    write_identity("named.mlir", ["1xf32"] * 3, names)
    expected = "1xf32=1 1xf32=2 1xf32=3"
    write_tensors("my weights.safetensors", {"h.0.w": [2], "unused": ("F4", [2], b"\0"), "h/0/b": [1]})
    assert run_program("named.mlir", "--input=my weights.safetensors", "--input=1xf32=3") == expected
    assert run_program("named.mlir", "--input=1xf32=3", "--input=my weights.safetensors") == expected
    assert_error("1 are not (x: 1xf32)", "named.mlir", "--input=my weights.safetensors")

    write_tensors("part1.safetensors", {"x": [3], "params.h.0.w": [2]})
    write_tensors("part2.safetensors", {"params.h.0.b": [1]})
    assert run_program("named.mlir", "--input=part1.safetensors", "--input=part2.safetensors") == expected
    write_tensors("other.safetensors", {"p": [1], "q": [2], "r": [3]})
    assert_error("has the name of any argument", "named.mlir", "--input=other.safetensors")
    assert run_program("named.mlir", *(f"--input=other.safetensors:{name}" for name in "pqr")) == expected

    run_program(
        "named.mlir",
        "--input=other.safetensors:r",
        "--input=1xf32=2",
        "--input=1xf32=1",
        "--output=named.npz:x",
        f"--output=named.npz:{names[1]}",
        "--output=named.npz:params.h.0.b",
    )
    assert run_program("named.mlir", "--input=named.npz") == expected


def test_equal_subtrees():
    write_identity("two.mlir", ["1xf32"] * 2, ["params['w']", "moments['w']"])
    write_tensors("1.safetensors", {"w": [1]})
    write_tensors("2.safetensors", {"w": [2]})
    for first in ["--input=1.safetensors", "--input=1xf32=1"]:
        assert run_program("two.mlir", first, "--input=2.safetensors") == "1xf32=1 1xf32=2"


def test_program_without_names():
    write_identity("equal.mlir", ["1xf32"] * 2)
    write_identity("unequal.mlir", ["1xf32", "2xf32"])
    for program, tensors, expected in [
        ("equal.mlir", {"a": [1], "b": [2]}, "1xf32=1 1xf32=2"),
        ("equal.mlir", {"arr_10": [2], "arr_9": [1]}, "1xf32=1 1xf32=2"),
        ("unequal.mlir", {"b": [2, 3], "a": [1]}, "1xf32=1 2xf32=2,3"),
        ("unequal.mlir", {"b": [1], "a": [2, 3]}, "1xf32=1 2xf32=2,3"),
    ]:
        write_tensors("x.safetensors", tensors)
        assert run_program(program, "--input=x.safetensors") == expected
    write_tensors("x.safetensors", {"b": [2], "a": [1]})
    assert_error("do not decide the order", "equal.mlir", "--input=x.safetensors")


def test_outputs():
    types = ["3xi1", "1xbf16", "f64", "0x2xui8", "1xf8E4M3FN", "1xcomplex<f32>"]
    write_identity("types.mlir", types, result_names=[f"result['{name}'][0]" for name in "abcdef"])
    values = ["1,0,1", "1.5", "2", "", "1", "(1,2)"]
    inputs = [f"--input={type}={value}" for type, value in zip(types, values, strict=True)]
    run_program("types.mlir", *inputs, "--output=y.safetensors")
    assert read_tensors("y.safetensors") == {
        "a.0": ("BOOL", [3], b"\1\0\1"),
        "b.0": ("BF16", [1], b"\xc0\x3f"),
        "c.0": ("F64", [], struct.pack("<d", 2)),
        "d.0": ("U8", [0, 2], b""),
        "e.0": ("F8_E4M3", [1], b"\x38"),
        "f.0": ("C64", [1], struct.pack("<2f", 1, 2)),
    }
    run_program("types.mlir", "--input=y.safetensors", "--expect=y.safetensors", "--output=y.npz")
    assert zipfile.ZipFile("y.npz").namelist()[0] == "arr_0.npy"
    assert_error("y.safetensors", "types.mlir", "--input=y.safetensors", "--output=y.safetensors")
    write_identity("narrow.mlir", ["1xi4"])
    assert_error("only a .npy or .npz file", "narrow.mlir", "--output=narrow.safetensors")
    assert not Path("narrow.safetensors").exists()


def test_copies():
    """Misaligned elements and memref arguments are copied, so the file stays as it is."""
    Path("memref.mlir").write_text("""func.func @main(%m: memref<8192xf32>) -> f32 {
      %c0 = arith.constant 0 : index
      %x = memref.load %m[%c0] : memref<8192xf32>
      %y = arith.addf %x, %x : f32
      memref.store %y, %m[%c0] : memref<8192xf32>
      return %y : f32
    }""")
    write_identity("long.mlir", ["8192xf32"])
    for misalignment in [0, 3]:
        write_tensors("x.safetensors", {"x": [4] * 8192}, misalignment)
        before = Path("x.safetensors").read_bytes()
        assert run_program("memref.mlir", "--input=x.safetensors") == "f32=8"
        run_program("long.mlir", "--input=x.safetensors", "--expect=8192xf32=4")
        assert Path("x.safetensors").read_bytes() == before


def test_large_file_is_mapped():
    element_count = 2**29
    header = {"w": {"dtype": "F32", "shape": [element_count], "data_offsets": [0, 4 * element_count]}}
    write_raw("large.safetensors", header, struct.pack("<f", 7))
    os.truncate("large.safetensors", os.path.getsize("large.safetensors") - 4 + 4 * element_count)
    Path("first.mlir").write_text(f"""func.func @main(%w: tensor<{element_count}xf32>) -> tensor<1xf32> {{
      %y = stablehlo.slice %w [0:1] : (tensor<{element_count}xf32>) -> tensor<1xf32>
      return %y : tensor<1xf32>
    }}""")
    with subprocess.Popen(["hlo-run", "first.mlir", "--input=large.safetensors"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        peak_bytes = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    os.remove("large.safetensors")
    assert output == b"1xf32=7\n" and peak_bytes < 2**30, (output, peak_bytes)


def test_corrupt_files():
    write_identity("one.mlir", ["2xf32"])
    write_tensors("whole.safetensors", {"x": [1, 2]})
    whole = Path("whole.safetensors").read_bytes()
    for contents, cause in [
        (b"", "cut short"),
        (whole[:20], "cut short inside its header"),
        (whole[:-1], "cut short: it has 7 bytes of data, but its header describes 8"),
        (whole + b"\0", "corrupt: it has 9 bytes"),
        (b"\xff" * 8 + whole[8:], "the most is 100000000"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"PK\3\4" + bytes(30), "not a .safetensors file"),
    ]:
        Path("bad.safetensors").write_bytes(contents)
        assert_error(cause, "one.mlir", "--input=bad.safetensors")
    tensor = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    for header, cause in [
        (b'{"x": ', "header is corrupt"),
        (b'{"x": ' + b"[" * 100_000, "nests brackets"),
        ({"x": 1}, "'x' needs a dtype"),
        ({"x": tensor | {"data_offsets": [8, 0]}}, "ascending"),
        ({"x": tensor, "y": tensor}, "'y' starts at offset 0"),
        ({"x": tensor | {"shape": [-2]}}, "do not fit"),
        ({"x": tensor | {"shape": [2**62 + 2]}}, "do not fit"),
        ({"x": tensor | {"dtype": "F33"}}, "dtype 'F33'"),
    ]:
        write_raw("bad.safetensors", header, bytes(8))
        assert_error(cause, "one.mlir", "--input=bad.safetensors")
    assert_error("did you mean 'x'", "one.mlir", "--input=whole.safetensors:xx")
    assert_error("arrays go to --input", "whole.safetensors")


def test_serialized_export():
    """The export is that of: lambda params, unused, x: {"y": params["w"] * x + params["b"]}, on float32[2]."""
    export = Path(sys.argv[1])
    write_tensors("params.safetensors", {"w": [2, 3], "b": [10, 20]})
    assert run_program(export, "--input=params.safetensors", "--input=2xf32=1,2") == "2xf32=12,26"
    inputs = [f"--input=2xf32={values}" for values in ["10,20", "2,3", "99", "1,2"]]
    run_program(export, *inputs, "--output=result.safetensors")
    assert read_tensors("result.safetensors") == {"y": ("F32", [2], struct.pack("<2f", 12, 26))}
    contents = export.read_bytes()
    for size in [12, 100, contents.index(b"ML\xefR") + 100]:
        Path("cut.bin").write_bytes(contents[:size])
        assert_error("cut short", "cut.bin")


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
