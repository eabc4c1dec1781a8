// The functions that a compiled program calls to use a GPU. The `mgpu` ones
// have the signatures that the stock gpu-to-llvm expects. They use the calling
// thread's current `Stream`. Without one, as under mlir-runner, they use a GPU
// of the vendor that the last module is for.

#ifndef HLO_RUNTIME_GPU_ENTRYPOINTS_H
#define HLO_RUNTIME_GPU_ENTRYPOINTS_H

#include "runtime/gpu/TensorMap.h"

#include <cstddef>
#include <cstdint>

extern "C" {
void *mgpuModuleLoad(void *object, size_t bytes);
void *mgpuModuleLoadJIT(void *text, int optLevel);
void mgpuModuleUnload(void *module);
void *mgpuModuleGetFunction(void *module, const char *name);
void mgpuLaunchKernel(void *kernel, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, void *stream,
                      void **arguments, void **extra, size_t numArguments);

void *mgpuMemAlloc(uint64_t bytes, void *stream, bool hostShared);
void mgpuMemFree(void *address, void *stream);
/// The stock signature has no direction, so this looks both addresses up in the
/// device's allocations.
void mgpuMemcpy(void *to, const void *from, size_t bytes, void *stream);
void mgpuMemset16(void *to, uint16_t value, size_t count, void *stream);
void mgpuMemset32(void *to, uint32_t value, size_t count, void *stream);
void mgpuMemHostRegister(void *address, uint64_t bytes);
void mgpuMemHostUnregister(void *address);
void mgpuMemHostRegisterMemRef(int64_t rank, void *descriptor,
                               int64_t elementBytes);
void mgpuMemHostUnregisterMemRef(int64_t rank, void *descriptor,
                                 int64_t elementBytes);

/// Every stream is the device's one queue, so events have nothing to order.
void *mgpuStreamCreate();
void mgpuStreamDestroy(void *stream);
void mgpuStreamSynchronize(void *stream);
void mgpuStreamWaitEvent(void *stream, void *event);
void *mgpuEventCreate();
void mgpuEventDestroy(void *event);
void mgpuEventRecord(void *event, void *stream);
void mgpuEventSynchronize(void *event);
/// For this thread, where no `Stream` is current.
void mgpuSetDefaultDevice(int32_t index);

/// Gives the bytes of each argument of this thread's next launch, which may
/// then become a part of a graph.
void hlo_gpu_set_argument_sizes(const uint8_t *sizes);

/// Returns the device's copy of a constant of the program, made on first use.
void *hlo_gpu_constant(void *data, size_t bytes);
/// Queues no work.
void hlo_encode_tensor_map(hlo_runtime::TensorMap *map,
                           const hlo_runtime::TensorMapSpec *spec);
}

namespace hlo_runtime {
/// What `mgpuSetDefaultDevice` has set on this thread, or 0.
int getDefaultDeviceIndex();
} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_ENTRYPOINTS_H
