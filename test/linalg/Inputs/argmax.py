"""Prints argmax and argmin as JAX writes them, on rows with ties, zeros of both signs, infinities and NaNs."""

LIMITS = {
    "f32": ("0xFF800000", "0x7F800000"),
    "bf16": ("0xFF80", "0x7F80"),
    "i8": ("-128", "127"),
    "i32": ("-2147483648", "2147483647"),
    "ui32": ("0", "4294967295"),
}

for element, limits in LIMITS.items():
    for direction, init in zip(("GT", "LT"), limits, strict=True):
        rows, scalar = f"tensor<40x131x{element}>", f"tensor<{element}>"
        print(f"""
func.func @{element}_{direction}(%x: tensor<40x131xf32>, %y: tensor<40xf32>) -> tensor<40xi32> {{
  %one = stablehlo.constant dense<1.01> : tensor<40x131xf32>
  %scale = stablehlo.broadcast_in_dim %y, dims = [0] : (tensor<40xf32>) -> tensor<40x131xf32>
  %wide = stablehlo.multiply %x, %one : tensor<40x131xf32>
  %rare = stablehlo.floor %wide : tensor<40x131xf32>
  %half = stablehlo.round_nearest_even %scale : tensor<40x131xf32>
  %ratio = stablehlo.divide %rare, %half : tensor<40x131xf32>
  %root = stablehlo.log_plus_one %ratio : tensor<40x131xf32>
  %values = stablehlo.multiply %root, %scale : tensor<40x131xf32>
  %mixed = stablehlo.compare GT, %scale, %x : (tensor<40x131xf32>, tensor<40x131xf32>) -> tensor<40x131xi1>
  %chosen = stablehlo.select %mixed, %ratio, %values : tensor<40x131xi1>, tensor<40x131xf32>
  %rows = stablehlo.convert %chosen : (tensor<40x131xf32>) -> {rows}
  %iota = stablehlo.iota dim = 1 : tensor<40x131xi32>
  %init = stablehlo.constant dense<{init}> : {scalar}
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %best:2 = stablehlo.reduce(%rows init: %init), (%iota init: %zero) across dimensions = [1]
      : ({rows}, tensor<40x131xi32>, {scalar}, tensor<i32>) -> (tensor<40x{element}>, tensor<40xi32>)
    reducer(%a: {scalar}, %b: {scalar}) (%i: tensor<i32>, %j: tensor<i32>) {{
    %better = stablehlo.compare {direction}, %a, %b : ({scalar}, {scalar}) -> tensor<i1>
    %nan = stablehlo.compare NE, %a, %a : ({scalar}, {scalar}) -> tensor<i1>
    %wins = stablehlo.or %better, %nan : tensor<i1>
    %equal = stablehlo.compare EQ, %a, %b : ({scalar}, {scalar}) -> tensor<i1>
    %earlier = stablehlo.compare LT, %i, %j : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %tie = stablehlo.and %equal, %earlier : tensor<i1>
    %keeps = stablehlo.or %wins, %tie : tensor<i1>
    %value = stablehlo.select %wins, %a, %b : tensor<i1>, {scalar}
    %index = stablehlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : {scalar}, tensor<i32>
  }}
  return %best#1 : tensor<40xi32>
}}""")
