// An FFI handler, as a user of jax.ffi would register one.

#include "xla/ffi/api/c_api.h"

/// Multiplies each element by the attribute `factor`, and adds its index in
/// memory. Fails if `factor` is 0.
extern "C" XLA_FFI_Error *scaleElements(XLA_FFI_CallFrame *frame) {
  // jaxlib asks for the version when the handler is registered.
  if (auto *query = reinterpret_cast<XLA_FFI_Metadata_Extension *>(
          frame->extension_start)) {
    *query->metadata = {};
    query->metadata->api_version.major_version = XLA_FFI_API_MAJOR;
    query->metadata->api_version.minor_version = XLA_FFI_API_MINOR;
    return nullptr;
  }
  auto *input = static_cast<XLA_FFI_Buffer *>(frame->args.args[0]);
  auto *output = static_cast<XLA_FFI_Buffer *>(frame->rets.rets[0]);
  auto *attribute = static_cast<XLA_FFI_Scalar *>(frame->attrs.attrs[0]);
  float factor = *static_cast<float *>(attribute->value);
  if (factor == 0) {
    XLA_FFI_Error_Create_Args error = {XLA_FFI_Error_Create_Args_STRUCT_SIZE,
                                       nullptr, "factor is 0",
                                       XLA_FFI_Error_Code_INVALID_ARGUMENT};
    return frame->api->XLA_FFI_Error_Create(&error);
  }
  for (int64_t index = 0; index < input->dims[0] * input->dims[1]; ++index)
    static_cast<float *>(output->data)[index] =
        factor * static_cast<float *>(input->data)[index] + index;
  return nullptr;
}
