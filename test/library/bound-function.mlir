// DEFINE: %{file} = %S/Inputs/functions.mlir
// DEFINE: %{bind} = --options=custom-calls=my.scale:scale_rows@%{file},sum_and_difference@%{file},product@%{file}
// RUN: hlo-run %s --test %{bind}
// RUN: hlo-run %s --test %{bind} --target=rocdl-emu --chip=gfx942

// A file with a byte order mark and CRLF, in a path with a space.
// RUN: sed -e '1s/^/\xEF\xBB\xBF/' -e 's/$/\r/' %{file} > "%t file.mlir"
// RUN: hlo-run %s --test \
// RUN:   --options='custom-calls={my.scale:scale_rows@%t file.mlir},sum_and_difference@%{file},product@%{file}'

func.func @row_major(%x: tensor<2x3xf32>) -> tensor<2x3xf32> attributes {
    hlo.inputs = ["1,2,3, 4,5,6"], hlo.expect = ["2,4,6, 108,110,112"]} {
  %0 = stablehlo.custom_call @my.scale(%x) {api_version = 4 : i32, backend_config = {factor = 2.0, step = 100}}
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// In this layout, the function's rows are the program's columns.
func.func @column_major(%x: tensor<2x3xf32>) -> tensor<2x3xf32> attributes {
    hlo.inputs = ["1,2,3, 4,5,6"], hlo.expect = ["1,12,23, 4,15,26"]} {
  %0 = stablehlo.custom_call @my.scale(%x) {mhlo.backend_config = {factor = 1.0, step = 10},
      operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>]}
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

func.func @in_loop(%x: tensor<2x1xf32>) -> tensor<2x1xf32> attributes {hlo.inputs = ["1,2"], hlo.expect = ["8,23"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %count = stablehlo.constant dense<3> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<2x1xf32> cond {
    %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %0 = stablehlo.custom_call @my.scale(%y) {mhlo.backend_config = {factor = 2.0, step = 1}}
        : (tensor<2x1xf32>) -> tensor<2x1xf32>
    stablehlo.return %next, %0 : tensor<i32>, tensor<2x1xf32>
  }
  return %r#1 : tensor<2x1xf32>
}

func.func @combine(%x: tensor<3xui8>, %y: tensor<3xui8>) -> tensor<3xui8> attributes {
    hlo.inputs = ["3,4,200", "1,2,1"], hlo.expect = ["2,3,1"]} {
  %0:2 = stablehlo.custom_call @sum_and_difference(%x, %y) : (tensor<3xui8>, tensor<3xui8>) -> (tensor<3xui8>, tensor<3xui8>)
  %1 = stablehlo.divide %0#0, %0#1 : tensor<3xui8>
  return %1 : tensor<3xui8>
}

func.func @linalg_on_buffers(%a: tensor<2x3xf32>) -> tensor<2x2xf32> attributes {
    hlo.inputs = ["1,2,3, 4,5,6"], hlo.expect = ["14,32, 32,77"]} {
  %b = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %0 = stablehlo.custom_call @product(%a, %b) : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
