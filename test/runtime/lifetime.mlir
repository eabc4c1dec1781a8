// UNSUPPORTED: sanitize
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: hlo-compile %s -o model.so --function=compute --function=factor --function=draw
// RUN: clang -Wall -Werror %S/Inputs/lifetime.c -pthread -o lifetime
// RUN: env OMP_NUM_THREADS=3 ./lifetime ./model.so

!matrix = tensor<256x256xf32>
!spectrum = tensor<256x256xcomplex<f32>>

// Uses threads, scratch, FFT tables and Highway.
func.func @compute(%x: !matrix) -> !matrix {
  %0 = stablehlo.dot %x, %x : (!matrix, !matrix) -> !matrix
  %1 = stablehlo.convert %0 : (!matrix) -> !spectrum
  %2 = stablehlo.fft %1, type = FFT, length = [256] : (!spectrum) -> !spectrum
  %3 = stablehlo.real %2 : (!spectrum) -> !matrix
  %4, %indices = chlo.top_k(%3, k = 256) : !matrix -> (!matrix, tensor<256x256xi32>)
  return %4 : !matrix
}

func.func @factor(%x: !matrix) -> !matrix {
  %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%x) {mhlo.backend_config = {uplo = 76 : ui8}}
      : (!matrix) -> (!matrix, tensor<i32>)
  return %0#0 : !matrix
}

func.func @draw() -> tensor<1xui64> {
  %low = stablehlo.constant dense<0> : tensor<ui64>
  %high = stablehlo.constant dense<0xFFFFFFFFFFFFFFFF> : tensor<ui64>
  %shape = stablehlo.constant dense<1> : tensor<1xi64>
  %0 = stablehlo.rng %low, %high, %shape, distribution = UNIFORM
      : (tensor<ui64>, tensor<ui64>, tensor<1xi64>) -> tensor<1xui64>
  return %0 : tensor<1xui64>
}
