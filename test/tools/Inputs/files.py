"""Gives hlo-run files as people save them, good and bad. Works in the current directory."""

import json
import os
import pickle
import resource
import struct
import subprocess
import zipfile
from pathlib import Path


def npy(descr, shape, data, fortran=False, version=1):
    header = f"{{'descr': {descr!r}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(header)) + header + data


def save(name, contents):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def cap_memory():
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))


def run(*arguments):
    return subprocess.run(["hlo-run", *arguments], capture_output=True, text=True, timeout=60, preexec_fn=cap_memory)


def prints(expected, *arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout.split()) == (0, expected.split()), done


def refuses(cause, *arguments):
    done = run(*arguments)
    assert done.returncode == 1 and "error" in done.stderr and cause in done.stderr, (cause, done)


def identity(*types):
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    arguments = ", ".join(f"%a{i}: tensor<{t}>" for i, t in enumerate(types))
    results = ", ".join(f"tensor<{t}>" for t in types)
    return save("identity.mlir", f"func.func @main({arguments}) -> ({results}) {{\n return {names} : {results}\n}}\n")


ROWS = "2x3xf32=1,2,3,4,5,6"
plain = npy("<f4", (2, 3), struct.pack("<6f", 1, 2, 3, 4, 5, 6))
good = {
    "naïve file=1.npy": plain,
    "fortran.npy": npy("<f4", (2, 3), struct.pack("<6f", 1, 4, 2, 5, 3, 6), fortran=True),
    "big.npy": npy(">f4", (2, 3), struct.pack(">6f", 1, 2, 3, 4, 5, 6), version=2),
    "three.npy": npy("<f4", (2, 3), plain[-24:], version=3),
}
prints(f"{ROWS} " * 4, identity(*["2x3xf32"] * 4), *(f"--input={save(*item)}" for item in good.items()))

with zipfile.ZipFile("both.npz", "w") as archive:
    archive.writestr("z.npy", plain, zipfile.ZIP_DEFLATED)
    archive.writestr("a.npy", npy("<u2", (), b"\xff\xff"))
prints(f"{ROWS} ui16=65535", identity("?x3xf32", "ui16"), "--input=both.npz")
prints("ui16=65535", identity("ui16"), "--input=both.npz:a")
refuses("unknown array 'b'", "identity.mlir", "--input=both.npz:b")
refuses("cut short", "identity.mlir", "--input=" + save("cut.npz", Path("both.npz").read_bytes()[:60]))

# Types that NumPy lacks go out and come back as plain bytes.
narrow = ["2xbf16=1.5,-inf", "2xf8E5M2=0.25,nan", "2xi4=-8,7", "2xi1=1,0", "1xcomplex<f64>=(1,-2)", "0x2xui8="]
narrow.append("2xf8E8M0FNU=0.5,nan")
program = identity(*(literal.split("=")[0] for literal in narrow))
prints("", program, *(f"--input={x}" for x in narrow), *(f"--output=out {i}.npy" for i in range(len(narrow))))
prints(" ".join(narrow), program, *(f"--input=out {i}.npy" for i in range(len(narrow))))
assert b"'|V2'" in Path("out 0.npy").read_bytes() and Path("out 2.npy").read_bytes().endswith(b"\x08\x07")

program = identity("2x3xf32")
for cause, contents in {
    "cut short: it has 23 of 24 bytes": plain[:-1],
    "cut short inside its header": plain[:30],
    "pickled Python objects": npy("|O", (2, 3), b""),
    "a Python pickle": pickle.dumps([1.0] * 6),
    "not a .npy file": "1,2,3,4,5,6,7,8,9",
    "overflows": npy("<f4", (1 << 40, 1 << 40), b""),
    "elements overflows": npy("<f4", (0, 1 << 40, 1 << 40), b""),
    "65 dimensions": npy("<f4", (1,) * 65, bytes(4)),
    "input 0 of @main must be 2x3xf32, but is 2x3xf64": npy("<f8", (2, 3), bytes(48)),
    "input 0 of @main must be 2x3xf32, but is 6xf32": npy("<f4", (6,), bytes(24)),
}.items():
    refuses(cause, program, "--input=" + save("bad.npy", contents))
refuses("cannot read 'absent.npy'", program, "--input=absent.npy")
refuses("takes 1 inputs (2x3xf32), but the count given is 2", program, f"--input={ROWS}", f"--input={ROWS}")
refuses("takes 6 numbers, but the literal has 2", program, "--input=2x3xf32=1,2")
refuses("'300' is not a value of i8", program, "--input=i8=300")
refuses("'inf' is not a value of f4E2M1FN", program, "--input=f4E2M1FN=inf")
refuses("is not a shape and a type", program, "--input=" + "tuple<" * 20000 + "=1")
refuses(
    "at [1, 2] the actual value is 6, the expected one 7", program, f"--input={ROWS}", "--expect=2x3xf32=1,2,3,4,5,7"
)
prints("", program, f"--input={ROWS}", "--expect=2x3xf32=1,2,3,4,5,7", "--atol=1")

done = run(program, "--benchmark=3")
report = json.loads(done.stdout.splitlines()[-1])
assert "random values" in done.stderr and report["compile_ms"] > 0 and len(report["run_ms"]) == 3, done

# A failed run leaves an older output alone, and no other file.
save("old.npy", "old")
program, before = identity("f32", "f32"), sorted(os.listdir())
refuses("cannot write 'absent/y.npy'", program, "--output=old.npy", "--output=absent/y.npy")
refuses("named twice", program, "--output=new.npy", "--output=./new.npy")
assert Path("old.npy").read_text() == "old" and sorted(os.listdir()) == before

os.chmod("old.npy", 0o600)
prints("", program, "--output=old.npy", "--output=new.npy")
assert os.stat("old.npy").st_mode & 0o777 == 0o600

CONSTANT = 'func.func @main() -> tensor<2xf32> {\n %c = stablehlo.constant VALUE : tensor<2xf32> loc("a.py":1:2)\n'
CONSTANT += " return %c : tensor<2xf32>\n}\n"
BLOB = '{-# dialect_resources: {builtin: {blob: "0x040000000000803F00000040"}} #-}\n'
with_blob = CONSTANT.replace("VALUE", "dense_resource<blob>") + BLOB
for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
    prints("2xf32=1,2", save("modèle 1.mlir", with_blob.replace("\n", "\r\n").encode(encoding)))

NESTED = "func.func @main() {\n" + "scf.execute_region {\n" * 200 + "scf.yield }\n" * 200 + "return }"
HUGE = """func.func @main() -> tensor<SIZExf32> {
  %x = stablehlo.iota dim = 0 : tensor<SIZExf32>
  return %x : tensor<SIZExf32> }"""
for cause, contents in {
    "was elided": CONSTANT.replace("VALUE", "dense_resource<__elided__>"),
    "a constant was elided": CONSTANT.replace("VALUE", 'opaque<"elided_large_const", "0xDEADBEEF">'),
    "has 4 bytes, which is not the size of 'tensor<2xf32>'": with_blob.replace("00000040", ""),
    "may be cut short": CONSTANT.replace("VALUE", "dense<1.0>")[:-12],
    "HLO text, not MLIR": "HloModule jit_f\n\nENTRY main {}",
    "arrays go to --input": plain,
    "no public function": "",
    "2: MLIR cannot read array<index": "\nmodule attributes {a.b = array<index: 1, 0>} {}",
    "nests brackets 100000 deep": "module attributes {a.b = " + "[" * 99999,
    "nested more than 128 deep": NESTED,
    "has the rank 65": HUGE.replace("SIZE", "x".join("1" * 65)),
    "too many elements": HUGE.replace("SIZE", "4294967296x4294967296"),
    "out of memory": HUGE.replace("SIZE", "1000000000000"),
}.items():
    refuses(cause, save("bad.mlir", contents))
