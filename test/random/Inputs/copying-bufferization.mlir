// Writes only to copies, so that a baseline shares no analysis of aliases with
// the pipeline under test.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    %0 = transform.apply_registered_pass "one-shot-bufferize"
        with options = {"allow-return-allocs-from-loops" = true, "copy-before-write" = true,
                        "unknown-type-conversion" = "identity-layout-map"}
        to %module : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
