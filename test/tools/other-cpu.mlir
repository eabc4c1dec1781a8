// Code for a CPU with more features gives an error. No CPU has both XOP and AVX-512.

// REQUIRES: x86_64
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{call} = clang -I. %S/Inputs/print_error.c ./model.so -Wl,-rpath,%t -o call && ./call

// RUN: hlo-compile %s -o model.so --cpu=sapphirerapids --features=+xop
// RUN: %{call} | FileCheck %s
// RUN: llvm-objdump -d model.so --disassemble-symbols=model_main,model_free \
// RUN:   | FileCheck %s --check-prefix=BASELINE --implicit-check-not=vmov --implicit-check-not=vzero
// BASELINE: hlo_check_cpu

// RUN: hlo-compile %s -o model.so --target=vulkan --cpu=sapphirerapids --features=+xop
// RUN: %{call} | FileCheck %s
// RUN: not hlo-run %s --options='cpu=sapphirerapids features=+xop' 2>&1 | FileCheck %s
// CHECK: code for sapphirerapids cannot run here: this CPU lacks {{.*(xop|avx512f)}}

// RUN: hlo-compile %s -o model.so --cpu=x86-64
// RUN: %{call} | FileCheck %s --check-prefix=RUNS
// RUNS: no error

func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = stablehlo.add %x, %x : tensor<64xf32>
  return %y : tensor<64xf32>
}
