"""Checks a file's functions against the same functions without hlo.fusion and hlo.schedule, on the CPU.

The compiler may refuse an attribute with an error that names it. That error is printed, and the rest is tried again.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ATTRIBUTE = r"\bhlo\.(fusion|schedule)(?= =)"


def remove_refused(lines: list[str], line_number: int, message: str) -> bool:
    """Removes the attribute that the error `message` is about. Returns whether there was one."""
    if 'hlo.fusion is "always"' in message:
        pattern = r'\bhlo\.(fusion)(?= = "always")'
    elif "no kernel can take its hlo.fusion" in message:
        pattern = r"\bhlo\.(fusion)(?= =)"
    elif "hlo.schedule" in message:
        pattern = r"\bhlo\.(schedule)(?= =)"
    else:
        return False
    # A kernel's error is at its main op, and the attribute may be on another op of its function.
    start = max(index for index in range(line_number) if "func.func" in lines[index])
    end = next((index for index in range(line_number, len(lines)) if "func.func" in lines[index]), len(lines))
    for index in sorted(range(start, end), key=lambda index: abs(index + 1 - line_number)):
        lines[index], count = re.subn(pattern, r"refused_\1", lines[index])
        if count:
            return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to hlo-run.")
    parser.add_argument("--options", action="append", default=[], help="for the pipeline")
    parser.add_argument("source", type=Path)
    arguments, flags = parser.parse_known_args()
    text = arguments.source.read_text()
    lines = text.splitlines(keepends=True)
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as baseline:
        print(re.sub(ATTRIBUTE, r"unused_\1", text), file=baseline, flush=True)
        command = ["hlo-run", "-", "--test", "--rtol=0", "--atol=0", f"--compare={baseline.name}", *flags]
        command += ["--baseline-target=cpu", f"--options={' '.join(arguments.options)}"]
        while True:
            result = subprocess.run(command, input="".join(lines), capture_output=True, text=True, errors="replace")
            errors = re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", result.stderr, re.MULTILINE)
            refusals = [message for line, message in errors if remove_refused(lines, int(line), message)]
            if result.returncode != 1 or not refusals:
                break
            print(*(f"refused: {message}" for message in refusals), sep="\n")
    print(result.stdout, end="")
    print(result.stderr, end="", file=sys.stderr)
    # As a shell reports a signal.
    return result.returncode if result.returncode >= 0 else 128 - result.returncode


if __name__ == "__main__":
    sys.exit(main())
