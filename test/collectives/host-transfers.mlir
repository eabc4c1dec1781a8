// Infeeds, outfeeds, and sends and receives with the host.

// RUN: hlo-run %s --test --verify-passes --function=infeed --infeed=2xf32=3,4 | FileCheck %s --check-prefix=INFEED
// RUN: hlo-run %s --test --function=infeed --infeed=2xf32=3,4 --target=rocdl-emu --chip=gfx942 | FileCheck %s --check-prefix=INFEED
// INFEED: outfeed: 2xf32=6,8

// RUN: hlo-run %s --test --function=channels --infeed=i32=10 | FileCheck %s --check-prefix=CHANNELS
// CHANNELS: channel 5: i32=7

// Each call gets the values from the first on, and only the first call prints.
// RUN: hlo-run %s --function=types_in_a_loop --benchmark=2 --infeed=2xi1=1,0 --infeed=2xi4=-8,7 '--infeed=2xcomplex<f32>=(1,2),(3,4)' \
// RUN:   --infeed=2xi1=0,1 --infeed=2xi4=1,-2 '--infeed=2xcomplex<f32>=(5,6),(7,8)' | FileCheck %s --check-prefix=LOOP
// LOOP:      outfeed: 2xi1=1,0
// LOOP-NEXT: outfeed: 2xi4=-8,7
// LOOP-NEXT: outfeed: 2xcomplex<f32>=(1,2),(3,4)
// LOOP-NEXT: outfeed: 2xi1=0,1
// LOOP-NEXT: outfeed: 2xi4=1,-2
// LOOP-NEXT: outfeed: 2xcomplex<f32>=(5,6),(7,8)
// LOOP-NOT:  outfeed

// RUN: not hlo-run %s --function=infeed 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: the program receives value 0 (2xf32) from the host, but the count of --infeed is 0
// RUN: not hlo-run %s --function=infeed --infeed=3xf32=1 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: infeed 0 is 3xf32, but the program receives 2xf32

func.func @infeed() -> tensor<2xf32> attributes {hlo.expect = ["3,4"]} {
  %start = stablehlo.create_token : !stablehlo.token
  %x, %token = "stablehlo.infeed"(%start) : (!stablehlo.token) -> (tensor<2xf32>, !stablehlo.token)
  %sum = stablehlo.add %x, %x : tensor<2xf32>
  %end = "stablehlo.outfeed"(%sum, %token) : (tensor<2xf32>, !stablehlo.token) -> !stablehlo.token
  return %x : tensor<2xf32>
}

func.func @channels(%x: tensor<i32>, %start: !stablehlo.token) -> tensor<i32>
    attributes {hlo.inputs = ["7"], hlo.expect = ["17"]} {
  %sent = "stablehlo.send"(%x, %start) {channel_handle = #stablehlo.channel_handle<handle = 5, type = 2>, is_host_transfer = true}
      : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
  %y, %end = "stablehlo.recv"(%sent) {channel_handle = #stablehlo.channel_handle<handle = 6, type = 3>, is_host_transfer = true}
      : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  %sum = stablehlo.add %x, %y : tensor<i32>
  return %sum : tensor<i32>
}

func.func @types_in_a_loop(%start: !stablehlo.token) -> !stablehlo.token {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %token = %start) : tensor<i32>, !stablehlo.token cond {
    %more = stablehlo.compare LE, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %read:4 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<2xi1>, tensor<2xi4>, tensor<2xcomplex<f32>>, !stablehlo.token)
    %written = "stablehlo.outfeed"(%read#0, %read#1, %read#2, %read#3)
        : (tensor<2xi1>, tensor<2xi4>, tensor<2xcomplex<f32>>, !stablehlo.token) -> !stablehlo.token
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %written : tensor<i32>, !stablehlo.token
  }
  return %0#1 : !stablehlo.token
}
