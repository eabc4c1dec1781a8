// A name from a program stays text in a C header, a file name and a graph.
// RUN: rm -rf %t && mkdir -p %t/work && cd %t/work

// RUN: hlo-compile %s -o model.so
// RUN: clang -Wall -Werror -fsyntax-only model.h
// RUN: FileCheck %s --check-prefix=HEADER --implicit-check-not=#error < model.h
// HEADER: const char *model____a_b______touch__x______error(

// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-draw-kernels -o /dev/null \
// RUN:   | dot -Tsvg | FileCheck %s --check-prefix=GRAPH
// GRAPH: >../a b&quot;}; $(touch {{.*}}x) */</text>

// RUN: hlo-run %s --input=2xf32=1,2 --expect=2xf32=-1,-2 --target=rocdl-emu --options=dump-dir=dump
// RUN: hlo-run %s --input=2xf32=1,2 --expect=2xf32=-1,-2 --target=vulkan --options=dump-dir=dump
// RUN: ls dump/*.hsaco dump/*.spv
// RUN: find %t -type f | not grep -vE '/work/(model[.](h|so)|dump/[A-Za-z0-9_.-]+)$'

func.func @"../a b\"}; $(touch  x) */\n#error"(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.negate %x : tensor<2xf32>
  return %y : tensor<2xf32>
}
