// A failure at run time is an error that the caller gets, on any thread.
// RUN: not hlo-run %s --function=checked --input=i1=0 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: error: 100% of "it" is wrong
func.func @checked(%ok: i1) {
  cf.assert %ok, "100% of \"it\" is wrong"
  return
}

// RUN: not hlo-run %s --function=undefined 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: error: the program calls 'nowhere', which nothing defines; give its library to --shared-libs
func.func private @nowhere()
func.func @undefined() {
  call @nowhere() : () -> ()
  return
}

// RUN: not hlo-run %s 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: error: the program has no @main; choose one of checked, undefined, any_size, overrun with --function

// RUN: not hlo-run %s --function=any_size 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: error: input 0 needs an --input: ?xf32 has no fixed shape
// RUN: hlo-run %s --function=any_size --input=3xf32=1,2,3 --expect=3xf32=-1,-2,-3
// RUN: hlo-run %s --function=any_size --input=3xf32=1,2,3 --expect=3xf32=-1,-2,-3 --specialize \
// RUN:   --mlir-print-ir-before=hlo-simplify 2>&1 | FileCheck %s --check-prefix=SPECIALIZED
// SPECIALIZED: func.func @any_size(%{{.*}}: tensor<3xf32>)
func.func @any_size(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = stablehlo.negate %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// With guard pages, the first byte past a buffer ends the process.
// RUN: env HLO_GUARD_PAGES=1 hlo-run %s --function=overrun --input=3xi8=7 --input=index=2 --expect=i8=7
// RUN: env HLO_GUARD_PAGES=1 not --crash \
// RUN:   hlo-run %s --function=overrun --input=3xi8=7 --input=index=3
func.func @overrun(%x: memref<3xi8>, %i: index) -> i8 {
  %v = memref.load %x[%i] : memref<3xi8>
  return %v : i8
}
