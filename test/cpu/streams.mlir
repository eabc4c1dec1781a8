// A matrix that is read once is split by rows among threads, each of which reads 8 distant rows at a time.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=scheduled | FileCheck %s
// RUN: hlo-run %s --test --baseline-options=fast-paths=false --baseline-target=cpu --rtol=1e-4 --atol=1e-3 --verify-passes

module attributes {hlo.target = #kernel.target<"cpu", {vector_bytes = 32, register_count = 16, l2_bytes = 524288,
    core_count = 2}>} {

// CHECK-LABEL: func @one_row
//       CHECK:   kernel.parallel {{.*}} in (16, 700)
//       CHECK:     kernel.reduce {{.*}} in (6, 8)
//       CHECK:   tile = [1, 700, 1, 8]
//       CHECK:   kernel.reduce {{.*}} in (16)
func.func @one_row(%x: tensor<768xf32>, %w: tensor<768x700xf32>) -> tensor<700xf32> {
  %y = stablehlo.dot %x, %w : (tensor<768xf32>, tensor<768x700xf32>) -> tensor<700xf32>
  %z = stablehlo.tanh %y : tensor<700xf32>
  return %z : tensor<700xf32>
}

// CHECK-LABEL: func @prime_depth
//       CHECK:     kernel.reduce {{.*}} in (15, 8)
//       CHECK:     kernel.reduce {{.*}} in (49)
func.func @prime_depth(%x: tensor<3x1009xbf16>, %w: tensor<1009x531xbf16>) -> tensor<3x531xf32> {
  %y = stablehlo.dot %x, %w : (tensor<3x1009xbf16>, tensor<1009x531xbf16>) -> tensor<3x531xf32>
  return %y : tensor<3x531xf32>
}

// CHECK-LABEL: func @dequantized
//       CHECK:     kernel.reduce {{.*}} in (8, 8)
//       CHECK:   tile = [1, 640, 1, 8]
func.func @dequantized(%x: tensor<1024xf32>, %w: tensor<1024x640xi8>, %scale: tensor<640xf32>) -> tensor<640xf32> {
  %wide = stablehlo.convert %w : (tensor<1024x640xi8>) -> tensor<1024x640xf32>
  %scales = stablehlo.broadcast_in_dim %scale, dims = [1] : (tensor<640xf32>) -> tensor<1024x640xf32>
  %scaled = stablehlo.multiply %wide, %scales : tensor<1024x640xf32>
  %y = stablehlo.dot %x, %scaled : (tensor<1024xf32>, tensor<1024x640xf32>) -> tensor<640xf32>
  return %y : tensor<640xf32>
}

// CHECK-LABEL: func @transposed
//       CHECK:   lanes = [1, 1, 8]{{.*}} tile = [3, 87, 515]{{.*}} unroll = [3, 3, 1]
func.func @transposed(%x: tensor<3x515xf32>, %w: tensor<1201x515xf32>) -> tensor<3x1201xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (tensor<3x515xf32>, tensor<1201x515xf32>) -> tensor<3x1201xf32>
  return %y : tensor<3x1201xf32>
}

// The parts of a deep product have one length, so their operands can be packed.
// CHECK-LABEL: func @deep_product_of_prime_depth
//       CHECK:     kernel.reduce {{.*}} in (4000)
//       CHECK:     kernel.reduce {{.*}} in (9)
func.func @deep_product_of_prime_depth(%a: tensor<9x40009xf32>, %b: tensor<40009x20xf32>) -> tensor<9x20xf32> {
  %c = stablehlo.dot %a, %b : (tensor<9x40009xf32>, tensor<40009x20xf32>) -> tensor<9x20xf32>
  return %c : tensor<9x20xf32>
}

}
