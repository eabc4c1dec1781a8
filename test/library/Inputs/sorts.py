"""Prints sorts and top-ks of many types and shapes, for comparison between lowerings.

With the argument `gpu`, prints those that take each path of the GPU sort instead; with `radix`, the radix sorts.
"""

import random
import sys


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def format_inputs(inputs):
    literals = ", ".join(f'"{",".join(map(str, values))}"' for values in inputs)
    return f"attributes {{hlo.inputs = [{literals}]}}" if inputs else ""


def sort(name, shape, dim, elements, body, prefix=None, inputs=(), schedule=None):
    """Sorts the arguments and an iota. In `body`, %a0 and %b0 are the elements of the first argument."""
    types = [tensor(shape, element) for element in [*elements, "i32"]]
    arguments = ", ".join(f"%x{i}: {kind}" for i, kind in enumerate(types[:-1]))
    scalars = ", ".join(f"%{side}{i}: tensor<{e}>" for i, e in enumerate([*elements, "i32"]) for side in "ab")
    attribute = f", hlo.schedule = {{{schedule}}}" if schedule else ""
    sliced = [prefix if prefix and d == dim else n for d, n in enumerate(shape)]
    results = [tensor(sliced, element) for element in [*elements, "i32"]]
    print(f"""
      func.func @{name}({arguments}) -> ({", ".join(results)}) {format_inputs(inputs)} {{
        %x{len(elements)} = stablehlo.iota dim = {dim} : {types[-1]}
        %sorted:{len(types)} = "stablehlo.sort"({", ".join(f"%x{i}" for i in range(len(types)))}) ({{
        ^bb0({scalars}):
          {body}
          stablehlo.return %less : tensor<i1>
        }}) {{dimension = {dim}, is_stable = true{attribute}}} : ({", ".join(types)}) -> ({", ".join(types)})""")
    for i, (kind, result) in enumerate(zip(types, results, strict=True)):
        print(f"%r{i} = stablehlo.slice %sorted#{i} [{', '.join(f'0:{n}' for n in sliced)}] : ({kind}) -> {result}")
    print(f"return {', '.join(f'%r{i}' for i in range(len(types)))} : {', '.join(results)} }}")


def compare(result, direction, operands, element):
    kind = tensor([], element)
    return f"%{result} = stablehlo.compare {direction}, {operands} : ({kind}, {kind}) -> tensor<i1>\n"


def top_k(name, shape, element, k, largest, inputs=()):
    kind, values, indices = tensor(shape, element), tensor([*shape[:-1], k], element), tensor([*shape[:-1], k], "i32")
    print(f"""
      func.func @{name}(%x: {kind}) -> ({values}, {indices}) {format_inputs(inputs)} {{
        %values, %indices = mhlo.topk(%x, k = {k}, largest = {largest}) : {kind} -> ({values}, {indices})
        return %values, %indices : {values}, {indices}
      }}""")


def print_keys():
    for element, shape, dim in [
        ("f64", [3, 70], 1),
        ("bf16", [100, 2], 0),
        ("i8", [2, 9, 3], 1),
        ("ui32", [3, 4000], 1),
    ]:
        sort(f"ascending_{element}", shape, dim, [element], compare("less", "LT", "%a0, %b0", element))
    sort("swapped_sides", [5, 20], 1, ["i64"], compare("less", "LT", "%b0, %a0", "i64"))
    sort("prefix", [2, 3000], 1, ["f32"], compare("less", "GT", "%a0, %b0", "f32"), prefix=7)
    ABS = "%p = stablehlo.abs %a1 : tensor<f32>\n %q = stablehlo.abs %b1 : tensor<f32>\n"
    sort(
        "lexicographic",
        [2, 200],
        1,
        ["i1", "f32"],
        ABS
        + compare("first", "LT", "%a0, %b0", "i1")
        + compare("tie", "EQ", "%a0, %b0", "i1")
        + compare("second", "GT", "%p, %q, TOTALORDER", "f32")
        + "%rest = stablehlo.and %tie, %second : tensor<i1>\n %less = stablehlo.or %first, %rest : tensor<i1>",
    )
    top_k("top_f32", [3, 5001], "f32", 10, "true")
    top_k("top_with_ties", [2, 3000], "i8", 40, "true")
    top_k("bottom_f64", [2000], "f64", 3, "false")
    top_k("top_all", [2, 5], "f16", 5, "true")


def print_special_values():
    """Rows with many NaNs and zeros of either sign."""
    random.seed(0)

    def draw(values=("nan", "-nan", 0, "-0", "inf", "-inf", 1, -2)):
        return random.choices(values, k=60)

    for element, direction in [("f32", "LT"), ("f64", "GT"), ("bf16", "GT"), ("f8E5M2", "LT")]:
        body = compare("less", direction, "%a0, %b0", element)
        sort(f"nan_{element}", [60], 0, [element], body, inputs=[draw()])
    sort("nan_prefix", [60], 0, ["f32"], compare("less", "GT", "%a0, %b0, FLOAT", "f32"), prefix=30, inputs=[draw()])
    negate = "%p = stablehlo.negate %a0 : tensor<f32>\n %q = stablehlo.negate %b0 : tensor<f32>\n"
    sort("nan_key", [60], 0, ["f32"], negate + compare("less", "LT", "%p, %q", "f32"), inputs=[draw()])
    chain = (
        compare("first", "LT", "%a0, %b0", "f32")
        + compare("tie", "EQ", "%a0, %b0", "f32")
        + compare("second", "GT", "%a1, %b1", "f16")
        + "%less = stablehlo.select %tie, %second, %first : tensor<i1>, tensor<i1>"
    )
    sort("nan_chain", [60], 0, ["f32", "f16"], chain, inputs=[draw(), draw()])
    # Signaling and quiet NaNs, with several payloads.
    cast = "".join(f"%{side} = stablehlo.bitcast_convert %{side}0 : (tensor<ui16>) -> tensor<f16>\n" for side in "ab")
    bits = draw([0x7C01, 0x7D00, 0x7E00, 0x7E01, 0xFC01, 0xFE00, 0x7C00, 0x8000, 0])
    sort("nan_payloads", [60], 0, ["ui16"], cast + compare("less", "LT", "%a, %b, TOTALORDER", "f16"), inputs=[bits])
    top_k("top_nan_f32", [60], "f32", 50, "true", [draw()])
    top_k("bottom_nan_f16", [60], "f16", 50, "false", [draw()])
    top_k("top_nan_fnuz", [60], "f8E4M3FNUZ", 50, "true", [draw(["nan", 0, 1, -2])])
    top_k("top_nan_e8m0", [60], "f8E8M0FNU", 50, "true", [draw(["nan", 0.5, 1, 4])])


def print_gpu_paths():
    ascending, descending = (compare("less", direction, "%a0, %b0", "f32") for direction in ("LT", "GT"))
    ties = compare("less", "LT", "%a0, %b0", "i32")
    sort("pairs", [300, 2], 1, ["f32"], ascending)
    sort("columns", [2, 37, 21], 1, ["i32", "f16"], ties)
    sort("merged", [2, 21001], 1, ["i32"], ties)
    sort("merged_columns", [4100, 2], 0, ["f32"], descending)
    sort("long_prefix", [9000], 0, ["i32"], ties, prefix=2500)
    parts = "".join(f"%{side} = stablehlo.real %{side}0 : (tensor<complex<f64>>) -> tensor<f64>\n" for side in "ab")
    sort("wide_items", [1100], 0, ["complex<f64>"], parts + compare("less", "LT", "%a, %b", "f64"))
    top_k("top_one", [3, 2049], "f32", 1, "true")
    top_k("top_in_pieces", [73731], "i32", 5, "false")
    top_k("top_by_blocks", [2, 8448], "bf16", 20, "true")


def print_radix_sorts():
    descending = compare("less", "GT", "%a0, %b0", "f32")
    passes = 'kind = "chunked_radix_sort", tile = [256]'
    sort("radix_passes", [2, 700], 1, ["f32"], descending, schedule=passes)
    sort("radix_columns", [512, 2], 0, ["i8", "f64"], compare("less", "GT", "%a0, %b0", "i8"), schedule=passes)
    sort("radix_wide_key", [300], 0, ["f64"], compare("less", "LT", "%a0, %b0", "f64"), schedule='kind = "radix_sort"')


if sys.argv[1:] == ["radix"]:
    print_radix_sorts()
elif sys.argv[1:]:
    print_gpu_paths()
else:
    print_keys()
    print_special_values()
