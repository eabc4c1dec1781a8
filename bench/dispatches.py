"""Counts the kernel launches of an IREE program, from its `stream` stage."""

import operator
import re

DISPATCH = "stream.cmd.dispatch"
OPERATIONS = {"addi": operator.add, "subi": operator.sub, "cmpi slt,": operator.lt, "cmpi sgt,": operator.gt}
TARGET = r"(\^\w+)(?:\(([^:]*) :[^)]*\))?"


def get_main(text: str) -> list[str]:
    """Initializers are left out: they run once, when the program is loaded."""
    return text[text.index("util.func public @main") :].splitlines()[1:]


def count_in_text(text: str) -> int:
    return sum(DISPATCH in line for line in get_main(text))


def count_in_run(text: str) -> int:
    """Follows the host code's branches. Raises KeyError at one that depends on the program's data."""
    lines = [line.strip() for line in get_main(text)]
    labels = {match[0]: i for i, line in enumerate(lines) if (match := re.match(r"\^\w+", line))}
    values: dict[str, int] = {}
    position = count = 0
    while not (line := lines[position]).startswith("util.return"):
        position += 1
        count += DISPATCH in line
        if line.startswith(("scf.", "util.call")) or "= scf." in line:
            raise KeyError(line)
        if match := re.match(r"(%\S+) = arith.constant (-?\d+) : i", line):
            values[match[1]] = int(match[2])
        elif match := re.match(rf"(%\S+) = arith.({'|'.join(OPERATIONS)}) (%\S+), (%\S+)", line):
            if match[3] in values and match[4] in values:
                values[match[1]] = OPERATIONS[match[2]](values[match[3]], values[match[4]])
        elif line.startswith("cf."):
            targets = re.findall(TARGET, line)
            label, operands = targets[0 if len(targets) == 1 or values[line.split()[1].rstrip(",")] else 1]
            position = labels[label]
            passed = [values.get(operand) for operand in re.findall(r"%[\w#-]+", operands)]
            for argument, value in zip(re.findall(r"(%\w+):", lines[position]), passed, strict=True):
                if value is None:
                    values.pop(argument, None)
                else:
                    values[argument] = value
    return count
