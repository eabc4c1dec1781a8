// The C library aborts from within free, while it holds the lock that a handler would need to allocate.
// RUN: timeout 60 not --crash hlo-run %s --threads=2 2>&1 | FileCheck %s
// UNSUPPORTED: sanitize
// CHECK: error: the process crashed

llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

func.func @main() {
  %bytes = llvm.mlir.constant(5000 : i64) : i64
  %first = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  %second = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  llvm.store volatile %second, %first : !llvm.ptr, !llvm.ptr
  llvm.call @free(%first) : (!llvm.ptr) -> ()
  llvm.call @free(%first) : (!llvm.ptr) -> ()
  return
}
