// gfx90a's f16 and bf16 matrix instructions flush subnormals. Only a bf16 product below HIGHEST may use them.

// DEFINE: %{run} = hlo-run %s --target=rocdl-emu --rtol=0 --atol=0
// RUN: %{run} --chip=gfx90a --test
// RUN: %{run} --chip=gfx942 --test
// RUN: %{run} --chip=gfx90a --function=bf16_default --input=16x16xbf16=7.346839692639297e-40 --input=16x16xbf16=8.507059173023462e+37 --expect=16x16xf32=0
// RUN: %{run} --chip=gfx942 --function=bf16_default --input=16x16xbf16=7.346839692639297e-40 --input=16x16xbf16=8.507059173023462e+37 --expect=16x16xf32=1

func.func @f16(%x: tensor<16x16xf16>, %y: tensor<16x16xf16>) -> tensor<16x16xf32>
    attributes {hlo.inputs = ["3.814697265625e-06", "16384"], hlo.expect = ["1"]} {
  %0 = stablehlo.dot %x, %y : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

func.func @bf16_highest(%x: tensor<16x16xbf16>, %y: tensor<16x16xbf16>) -> tensor<16x16xf32>
    attributes {hlo.inputs = ["7.346839692639297e-40", "8.507059173023462e+37"], hlo.expect = ["1"]} {
  %0 = stablehlo.dot %x, %y, precision = [HIGHEST, HIGHEST] : (tensor<16x16xbf16>, tensor<16x16xbf16>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

func.func @bf16_default(%x: tensor<16x16xbf16>, %y: tensor<16x16xbf16>) -> tensor<16x16xf32>
    attributes {hlo.inputs = ["0.5", "2"], hlo.expect = ["16"]} {
  %0 = stablehlo.dot %x, %y : (tensor<16x16xbf16>, tensor<16x16xbf16>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}
