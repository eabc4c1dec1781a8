// RUN: mlir-hlo-opt %s --mhlo-control-flow-to-scf -o %t
// RUN: FileCheck %s < %t
// RUN: hlo-run %t --test

// The counter goes 1, 4, 7 and ends past the limit.
// CHECK-LABEL: func @overshoots
//   CHECK-NOT:   while
//       CHECK:   %[[STEP:.+]] = arith.constant 3 : index
//       CHECK:   scf.for %{{.+}} step %[[STEP]] iter_args
//   CHECK-NOT:   while
func.func @overshoots(%start: tensor<i32>) -> (tensor<i32>, tensor<i32>) attributes {
    hlo.inputs = ["1"], hlo.expect = ["10", "12"]} {
  %end = mhlo.constant dense<8> : tensor<i32>
  %zero = mhlo.constant dense<0> : tensor<i32>
  %0:3 = mhlo.while(%sum = %zero, %i = %start, %limit = %end) : tensor<i32>, tensor<i32>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %step = mhlo.constant dense<3> : tensor<i32>
    %1 = mhlo.add %step, %i : tensor<i32>
    %2 = mhlo.add %sum, %i : tensor<i32>
    mhlo.return %2, %1, %limit : tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %0#1, %0#0 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: func @limit_moves
//       CHECK:   mhlo.while
func.func @limit_moves(%start: tensor<i32>, %end: tensor<i32>) -> tensor<i32> attributes {
    hlo.inputs = ["0", "8"], hlo.expect = ["4"]} {
  %one = mhlo.constant dense<1> : tensor<i32>
  %0:2 = mhlo.while(%i = %start, %limit = %end) : tensor<i32>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %1 = mhlo.add %i, %one : tensor<i32>
    %2 = mhlo.subtract %limit, %one : tensor<i32>
    mhlo.return %1, %2 : tensor<i32>, tensor<i32>
  }
  return %0#0 : tensor<i32>
}

// A step of one cannot pass the limit, so it does not wrap.
// CHECK-LABEL: func @never_runs
//   CHECK-NOT:   while
//       CHECK:   scf.for
func.func @never_runs(%start: tensor<i32>, %limit: tensor<i32>) -> (tensor<i32>, tensor<i32>) attributes {
    hlo.inputs = ["9", "8"], hlo.expect = ["9", "0"]} {
  %zero = mhlo.constant dense<0> : tensor<i32>
  %0:2 = mhlo.while(%i = %start, %steps = %zero) : tensor<i32>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %step = mhlo.constant dense<1> : tensor<i32>
    %one = mhlo.constant dense<1> : tensor<i32>
    %1 = mhlo.add %i, %step : tensor<i32>
    %2 = mhlo.add %steps, %one : tensor<i32>
    mhlo.return %1, %2 : tensor<i32>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// The counter wraps round several times before it lands between the limit and the largest i32.
// CHECK-LABEL: func @wraps
//       CHECK:   scf.while
//       CHECK:     scf.for
func.func @wraps(%start: tensor<i32>, %limit: tensor<i32>) -> (tensor<i32>, tensor<i32>) attributes {
    hlo.inputs = ["0", "2000000000"], hlo.expect = ["2115098112", "10"]} {
  %zero = mhlo.constant dense<0> : tensor<i32>
  %0:2 = mhlo.while(%i = %start, %steps = %zero) : tensor<i32>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %step = mhlo.constant dense<1500000000> : tensor<i32>
    %one = mhlo.constant dense<1> : tensor<i32>
    %1 = mhlo.add %i, %step : tensor<i32>
    %2 = mhlo.add %steps, %one : tensor<i32>
    mhlo.return %1, %2 : tensor<i32>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// Here an induction variable would overflow too.
// CHECK-LABEL: func @wraps_as_an_index_would
//       CHECK:   scf.while
//       CHECK:     scf.for
func.func @wraps_as_an_index_would(%start: tensor<i64>, %limit: tensor<i64>) -> (tensor<i64>, tensor<i32>) attributes {
    hlo.inputs = ["0", "9000000000000000000"], hlo.expect = ["9171630378389864448", "83"]} {
  %zero = mhlo.constant dense<0> : tensor<i32>
  %0:2 = mhlo.while(%i = %start, %steps = %zero) : tensor<i64>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<i64>, tensor<i64>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %step = mhlo.constant dense<5000000000000000000> : tensor<i64>
    %one = mhlo.constant dense<1> : tensor<i32>
    %1 = mhlo.add %i, %step : tensor<i64>
    %2 = mhlo.add %steps, %one : tensor<i32>
    mhlo.return %1, %2 : tensor<i64>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<i64>, tensor<i32>
}

// As a signed number, the limit is below the start.
// CHECK-LABEL: func @unsigned
//       CHECK:   scf.while
//       CHECK:     scf.for
func.func @unsigned(%start: tensor<ui8>, %limit: tensor<ui8>) -> (tensor<ui8>, tensor<i32>) attributes {
    hlo.inputs = ["100", "250"], hlo.expect = ["252", "58"]} {
  %zero = mhlo.constant dense<0> : tensor<i32>
  %0:2 = mhlo.while(%i = %start, %steps = %zero) : tensor<ui8>, tensor<i32> cond {
    %1 = mhlo.compare LT, %i, %limit : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    mhlo.return %1 : tensor<i1>
  } do {
    %step = mhlo.constant dense<60> : tensor<ui8>
    %one = mhlo.constant dense<1> : tensor<i32>
    %1 = mhlo.add %i, %step : tensor<ui8>
    %2 = mhlo.add %steps, %one : tensor<i32>
    mhlo.return %1, %2 : tensor<ui8>, tensor<i32>
  }
  return %0#0, %0#1 : tensor<ui8>, tensor<i32>
}
