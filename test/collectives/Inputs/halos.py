"""Prints convolutions and windows whose spatial dimensions are split, or with --whole the same ones unsplit."""

import random
import sys

MESH = 'mesh<["a"=2, "b"=2]>'


def write_function(seed, is_split):
    draw = random.Random(seed)
    axes = draw.choice([('"a", "b"', ""), ('"b"', '"a"'), ("", '"a"')])
    rows = []
    for _ in axes:
        size, window = draw.randint(10, 17), draw.randint(1, 3)
        stride, dilation, low, high = draw.randint(1, 3), draw.randint(1, 2), draw.randint(-1, 4), draw.randint(-1, 4)
        if seed % 3 == 2:  # The gradient of a filter.
            size, window, stride, dilation, low, high = draw.randint(15, 16), 8, 1, 2, draw.randint(0, 2), 1
        count = (size + low + high - (window - 1) * dilation - 1) // stride + 1
        rows.append((size, window, count, stride, dilation, [low, high]))
    sizes, windows, counts, strides, dilations, padding = map(list, zip(*rows, strict=True))
    lhs, rhs, result = (f"tensor<2x{shape[0]}x{shape[1]}x2xi32>" for shape in (sizes, windows, counts))
    split = f"sdy.sharding = #sdy.sharding_per_value<[<{MESH}, [{{}}, {{{axes[0]}}}, {{{axes[1]}}}, {{}}]>]>" * is_split
    whole = "{sdy.sharding = #sdy.sharding<mesh<[]>, []>}" * is_split
    if seed % 3 == 0:
        op = f""""stablehlo.reduce_window"(%x, %min) ({{
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.maximum %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }}) {{window_dimensions = array<i64: 1, {windows[0]}, {windows[1]}, 1>,
      window_strides = array<i64: 1, {strides[0]}, {strides[1]}, 1>,
      window_dilations = array<i64: 1, {dilations[0]}, {dilations[1]}, 1>,
      padding = dense<{[[0, 0], *padding, [0, 0]]}> : tensor<4x2xi64>}} : ({lhs}, tensor<i32>)"""
    else:
        op = f"""stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
      window = {{stride = {strides}, pad = {padding}, rhs_dilate = {dilations}}}
      {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({lhs}, {rhs})"""
    return f"""func.func @case{seed}(%input: {lhs}, %kernel: {rhs}) -> ({result} {whole}) {{
  %min = stablehlo.constant dense<-100> : tensor<i32>
  %x = "stablehlo.negate"(%input) {{{split}}} : ({lhs}) -> {lhs}
  %w = "stablehlo.negate"(%kernel) {{{split * (seed % 3 == 2)}}} : ({rhs}) -> {rhs}
  %y = {op} -> {result}
  %z = "stablehlo.negate"(%y) {{{split * (seed % 3 != 2)}}} : ({result}) -> {result}
  return %z : {result}
}}"""


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        print(write_function(seed, "--whole" not in sys.argv))
