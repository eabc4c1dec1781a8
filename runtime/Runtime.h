// The C interface of libhlo_runtime.so: memory, failures and threads.

#ifndef HLO_RUNTIME_RUNTIME_H
#define HLO_RUNTIME_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Returns `bytes` of memory aligned to 64, or null if the machine lacks it.
/// Freed blocks are kept for later calls, which then take no page faults.
void *hlo_try_alloc(size_t bytes);

/// Like `hlo_try_alloc`, but calls `hlo_fail` instead of returning null.
void *hlo_alloc(size_t bytes);

/// Frees a block of the runtime. Null is ignored.
void hlo_free(void *block);

/// Whether `pointer` is a live block.
int hlo_owns(const void *pointer);

/// Releases what is kept between calls: freed blocks, FFT tables, idle threads
/// and this thread's scratch block. Other threads may be calling meanwhile.
void hlo_trim(void);

/// The most bytes that were live at once since the last call of this function.
size_t hlo_take_peak_bytes(void);

/// Runs `body(context)`. Returns null, or the message of the `hlo_fail` that
/// ended it, which lasts until this thread's next failure. A failed body's
/// blocks are freed.
const char *hlo_guard(void (*body)(void *context), void *context);

/// Jumps to the innermost guard, without running destructors on the way. With
/// no guard, as under mlir-runner, prints the error and exits with status 1.
__attribute__((noreturn)) void hlo_fail(const char *message);

/// `hlo_fail` with a printf format.
__attribute__((noreturn, format(printf, 1, 2))) void
hlo_failf(const char *format, ...);

/// For a function that compiled code calls: the `RunOptions::userData` of the
/// innermost executable that this thread is running, or null.
void *hlo_get_user_data(void);

/// Calls `hlo_fail` if little of this thread's stack is left.
void hlo_check_stack(void);

/// Splits [0, count) into one contiguous share per thread and runs `task` on
/// each. Equal counts give each thread the same share, whose data is still in
/// its cache. If the loop was long when it last ran, each share runs in pieces,
/// which idle threads may steal. Concurrent callers divide the threads among
/// them, and a nested call runs on the thread that makes it.
void hlo_parallel_for(void (*task)(void *context, int64_t begin, int64_t end),
                      void *context, int64_t count);

/// Returns this thread's scratch block, grown to `bytes`. It is valid until the
/// thread's next call.
void *hlo_thread_scratch(size_t bytes);

/// Sets the threads that `hlo_parallel_for` uses, up to 1,024. 0 restores the
/// default: OMP_NUM_THREADS, or one for each CPU that the process may use.
void hlo_set_thread_count(int count);
int hlo_get_thread_count(void);

/// While the two words of a program's `rng` counter are registered, `fork`
/// moves the child's to another stream.
void hlo_register_rng_state(uint64_t *counter);
void hlo_unregister_rng_state(uint64_t *counter);

#ifdef __cplusplus
}
#endif

#endif // HLO_RUNTIME_RUNTIME_H
