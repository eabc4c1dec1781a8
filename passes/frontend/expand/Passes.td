#ifndef HLO_PASSES_FRONTEND_EXPAND_PASSES_TD
#define HLO_PASSES_FRONTEND_EXPAND_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChloLegalizeToHloPass : Pass<"chlo-legalize-to-hlo", "func::FuncOp"> {
  let summary = "Replaces chlo ops by mhlo ops";
  let description = [{
    A broadcasting op becomes explicit broadcasts and the plain op. Where a
    shape is dynamic, they go into a `shape.assuming` that checks the shapes
    first. An op with an mhlo equivalent becomes that equivalent, `scan` becomes a loop, and
    the special functions become arithmetic.

    Ops on unranked tensors stay, unless they have an equivalent op. Run rank
    specialization first.

    Example:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
      %0 = chlo.broadcast_add %x, %y : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
      %1 = chlo.square %0 : tensor<2x3xf32> -> tensor<2x3xf32>
      return %1 : tensor<2x3xf32>
    }
    ```
  }];
  let options = [
    Option<"legalizeBroadcasts", "legalize-broadcasts", "bool", "true",
           "Replace the broadcasting ops and constant_like">,
    Option<"expandCompositions", "expand-compositions", "bool", "true",
           "Replace all other chlo ops">,
  ];
  let dependentDialects = [
    "arith::ArithDialect", "mhlo::MhloDialect", "shape::ShapeDialect",
    "tensor::TensorDialect"
  ];
}

def ChloLegalizeToHighLevelMhloPass
    : Pass<"chlo-legalize-to-high-level-mhlo", "func::FuncOp"> {
  let summary = "Replaces the chlo ops that have an mhlo equivalent";
  let description = [{
    These are `acos`, `acosh`, `asin`, `asinh`, `atanh`, `cosh`, `sinh`, `tan`,
    `erf`, `constant`, `top_k` and `ragged_dot`. The other ops stay.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["mhlo::MhloDialect", "tensor::TensorDialect"];
}

def ChloLegalizeToStablehloPass
    : Pass<"chlo-legalize-to-stablehlo", "ModuleOp"> {
  let summary = "Replaces chlo ops by stablehlo ops";
  let description = [{
    As `chlo-legalize-to-hlo`, and the equivalent ops are expanded too: `top_k` becomes a
    sort, and `ragged_dot` of static shapes a masked `dot_general`. Ops on
    unranked tensors stay.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = chlo.atan %x : tensor<4xf32> -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "mhlo::MhloDialect", "shape::ShapeDialect",
    "stablehlo::StablehloDialect", "tensor::TensorDialect"
  ];
}

def HloExpandQuantizedPass : Pass<"hlo-expand-quantized", "ModuleOp"> {
  let summary = "Replaces quantized types in mhlo by their storage types";
  let description = [{
    An op that computes with quantized values dequantizes its operands, works on
    floats and quantizes its results, as the specification says. An op that only
    moves values, and a function's signature, take the stored integers.

    Example:

    ```mlir
    func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32> {
      %0 = mhlo.uniform_dequantize %x : (tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = [
    "mhlo::MhloDialect", "shape::ShapeDialect", "tensor::TensorDialect"
  ];
}

def StablehloLegalizeQuantToMathPass
    : Pass<"stablehlo-legalize-quant-to-math", "ModuleOp"> {
  let summary = "Replaces quantized types in stablehlo by their storage types";
  let description = [{
    As `hlo-expand-quantized`, except that a dot or a convolution of two per-
    tensor operands of up to 8 bits multiplies integers and sums them in i32.

    Example:

    ```mlir
    func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32> {
      %0 = stablehlo.uniform_dequantize %x : (tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = [
    "mhlo::MhloDialect", "shape::ShapeDialect", "stablehlo::StablehloDialect",
    "tensor::TensorDialect"
  ];
}

def StablehloLegalizeQuantizedOpToQdqPass
    : Pass<"stablehlo-legalize-quantized-op-to-qdq", "ModuleOp"> {
  let summary = "Splits quantized ops into dequantize, a float op and quantize";
  let description = [{
    Ops that only move values stay as they are.

    Example:

    ```mlir
    func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.5>> {
      %0 = stablehlo.tanh %x : tensor<4x!quant.uniform<i8:f32, 0.5>>
      return %0 : tensor<4x!quant.uniform<i8:f32, 0.5>>
    }
    ```
  }];
  let dependentDialects = ["mhlo::MhloDialect", "stablehlo::StablehloDialect"];
}

def StablehloLegalizeQdqToQuantizedOpPass
    : Pass<"stablehlo-legalize-qdq-to-quantized-op", "ModuleOp"> {
  let summary = "Joins dequantize, a float op and quantize into a quantized op";
  let description = [{
    Each operand of the float op must be dequantized, its only user must
    quantize it, and the specification must allow the op those quantized types.

    Example:

    ```mlir
    func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.5>> {
      %0 = stablehlo.uniform_dequantize %x : (tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32>
      %1 = stablehlo.tanh %0 : tensor<4xf32>
      %2 = stablehlo.uniform_quantize %1 : (tensor<4xf32>) -> tensor<4x!quant.uniform<i8:f32, 0.5>>
      return %2 : tensor<4x!quant.uniform<i8:f32, 0.5>>
    }
    ```
  }];
  let dependentDialects = ["mhlo::MhloDialect", "stablehlo::StablehloDialect"];
}

def HloStructureBranchesPass : Pass<"hlo-structure-branches", "func::FuncOp"> {
  let summary = "Replaces a function's branches by scf ops";
  let description = [{
    As upstream's `lift-cf-to-scf`, but a tensor that is never read is a
    `tensor.empty`, so that the result can be bufferized.

    Example:

    ```mlir
    func.func @f(%p: i1, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
      cf.cond_br %p, ^join(%x : tensor<f32>), ^join(%y : tensor<f32>)
    ^join(%z: tensor<f32>):
      return %z : tensor<f32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "memref::MemRefDialect", "mhlo::MhloDialect",
    "scf::SCFDialect", "tensor::TensorDialect", "ub::UBDialect"
  ];
}

def HloExpandShapeTypesPass : Pass<"hlo-expand-shape-types", "func::FuncOp"> {
  let summary = "Expands the shape ops that convert-shape-to-std leaves";
  let description = [{
    `!shape.shape` becomes a tensor of extents, and `!shape.size` an `index`.
    `from_extents`, `concat`, `div`, `max`, `min`, `meet` and the conversions
    become ops of the tensor and arith dialects.

    Example:

    ```mlir
    func.func @f(%n: index) -> tensor<2xindex> {
      %0 = shape.from_extents %n, %n : index, index
      %1 = shape.to_extent_tensor %0 : !shape.shape -> tensor<2xindex>
      return %1 : tensor<2xindex>
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect",
                           "tensor::TensorDialect"];
}

def HloExpandShapesPass : Pass<"hlo-expand-shapes", "func::FuncOp"> {
  let summary = "Lowers what is left of shape computations";
  let description = [{
    A `dynamic_reshape` from or to an unranked tensor becomes `tensor.reshape`.
    A `tensor.generate` of extents becomes scalar code, so that no kernel is
    made for it.

    Example:

    ```mlir
    func.func @f(%x: tensor<*xf32>, %shape: tensor<1xindex>) -> tensor<?xf32> {
      %0 = mhlo.dynamic_reshape %x, %shape : (tensor<*xf32>, tensor<1xindex>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

#endif // HLO_PASSES_FRONTEND_EXPAND_PASSES_TD
