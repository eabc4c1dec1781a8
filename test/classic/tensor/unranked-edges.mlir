// RUN: mlir-hlo-opt %s --mhlo-rank-specialization-cluster --mhlo-rank-specialization-to-scf=max-target-rank=2 -o %t
// RUN: hlo-run %t --test
// RUN: hlo-run %t --test --function=three_unsigned_operands --target=rocdl-emu --chip=gfx942

func.func @three_unsigned_operands(%p: tensor<*xi1>, %x: tensor<*xui8>, %y: tensor<*xui8>) -> tensor<*xui8>
    attributes {hlo.inputs = ["2x1x1xi1=1,0", "1x2xui8=200,201", "ui8=7"], hlo.expect = ["2x1x2xui8=200,201,7,7"]} {
  %0 = chlo.broadcast_select %p, %x, %y : (tensor<*xi1>, tensor<*xui8>, tensor<*xui8>) -> tensor<*xui8>
  return %0 : tensor<*xui8>
}

func.func @ranked_operand(%x: tensor<*xf32>, %y: tensor<2xf32>) -> tensor<*xcomplex<f32>>
    attributes {hlo.inputs = ["1x1xf32=3", "1,2"], hlo.expect = ["1x2xcomplex<f32>=(3,1),(3,2)"]} {
  %0 = chlo.broadcast_complex %x, %y : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xcomplex<f32>>
  return %0 : tensor<*xcomplex<f32>>
}

func.func @special_function(%x: tensor<*xf32>, %low: tensor<f32>) -> tensor<*xf32>
    attributes {hlo.inputs = ["3x1xf32=1,3,4", "0.5"], hlo.expect = ["3x1xf32=0.5,0.6931472,1"]} {
  %0 = chlo.lgamma %x : tensor<*xf32> -> tensor<*xf32>
  %one = "chlo.constant_like"(%x) {value = 1.0 : f32} : (tensor<*xf32>) -> tensor<*xf32>
  %1 = mhlo.clamp %low, %0, %one : (tensor<f32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

func.func @no_elements(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32>
    attributes {hlo.inputs = ["0x1xf32=", "3xf32=1"], hlo.expect = ["0x3xf32="]} {
  %0 = chlo.broadcast_add %x, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
