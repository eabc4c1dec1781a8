// Narrow integer products are summed in pairs, and are exact.
// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=scheduled triple=x86_64-linux-gnu cpu=x86-64-v4' -o %t.wide
// RUN: FileCheck %s < %t.wide
// RUN: sed 's/{hlo.schedule = .*}}$//' %s > %t.default
// RUN: hlo-run %s --test --compare=%t.default --baseline-options=fast-paths=false --verify-passes
// RUN: hlo-run %t.wide --test --compare=%t.default --baseline-options=fast-paths=false
// RUN: %if x86_64 %{ hlo-compile %s --function=signed_by_unsigned --prefix=model --cpu=x86-64-v3 -o %t.so %}
// RUN: %if x86_64 %{ llvm-objdump -d %t.so | grep vpmaddwd %}

// Random inputs are small, so these functions multiply them to cover the range of their type.

// CHECK-LABEL: func @signed_by_unsigned
//       CHECK:   dot_product_length = 2
func.func @signed_by_unsigned(%a: tensor<37x70xi8>, %b: tensor<70x53xui8>) -> tensor<37x53xi32> {
  %p = stablehlo.constant dense<73> : tensor<37x70xi8>
  %q = stablehlo.constant dense<73> : tensor<70x53xui8>
  %x = stablehlo.multiply %a, %p : tensor<37x70xi8>
  %y = stablehlo.multiply %b, %q : tensor<70x53xui8>
  %c = stablehlo.dot %x, %y : (tensor<37x70xi8>, tensor<70x53xui8>) -> tensor<37x53xi32>
  return %c : tensor<37x53xi32>
}

// CHECK-LABEL: func @odd_length_in_blocks
//       CHECK:   dot_product_length = 2
func.func @odd_length_in_blocks(%a: tensor<21x75xi16>, %b: tensor<40x75xi16>) -> tensor<21x40xi32> {
  %p = stablehlo.constant dense<-24576> : tensor<21x75xi16>
  %q = stablehlo.constant dense<-24576> : tensor<40x75xi16>
  %x = stablehlo.multiply %a, %p : tensor<21x75xi16>
  %y = stablehlo.multiply %b, %q : tensor<40x75xi16>
  %c = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1] {hlo.schedule = {tile = [12, 32, 32]}}
      : (tensor<21x75xi16>, tensor<40x75xi16>) -> tensor<21x40xi32>
  return %c : tensor<21x40xi32>
}

// CHECK-LABEL: func @convolution
//       CHECK:   dot_product_length = 2
func.func @convolution(%x: tensor<2x9x14x6xi8>, %w: tensor<3x3x6x20xi8>) -> tensor<2x7x12x20xi32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x9x14x6xi8>, tensor<3x3x6x20xi8>) -> tensor<2x7x12x20xi32>
  return %y : tensor<2x7x12x20xi32>
}

// CHECK-LABEL: func @unsigned_16_bits_do_not_fit
//   CHECK-NOT:   dot_product_length
func.func @unsigned_16_bits_do_not_fit(%a: tensor<12x20xui16>, %b: tensor<20x16xui16>) -> tensor<12x16xui32> {
  %x = stablehlo.not %a : tensor<12x20xui16>
  %c = stablehlo.dot %x, %b : (tensor<12x20xui16>, tensor<20x16xui16>) -> tensor<12x16xui32>
  return %c : tensor<12x16xui32>
}

// CHECK-LABEL: func @scalar_pairs
func.func @scalar_pairs() -> tensor<2x2xi32> attributes {hlo.expect = ["-2147483648,-2147418112,32768,-32767"]} {
  %a = stablehlo.constant dense<[[-32768, -32768], [1, -2]]> : tensor<2x2xi16>
  %b = stablehlo.constant dense<[[-32768, 32767], [-32768, 32767]]> : tensor<2x2xi16>
  %c = stablehlo.dot %a, %b {hlo.schedule = {dot_product_length = 2, lanes = [1, 1, 1]}}
      : (tensor<2x2xi16>, tensor<2x2xi16>) -> tensor<2x2xi32>
  return %c : tensor<2x2xi32>
}
