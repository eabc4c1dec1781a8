// Gives each op called OP_NAME the attribute ATTRIBUTE_NAME. The test fills in the words in capitals.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["OP_NAME"]} in %root : (!transform.any_op) -> !transform.any_op
    %value = transform.param.constant ATTRIBUTE_VALUE -> !transform.any_param
    transform.annotate %ops "ATTRIBUTE_NAME" = %value : !transform.any_op, !transform.any_param
    transform.yield
  }
}
