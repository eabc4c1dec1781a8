// Errors, and the events that carry them.

#include "plugins/pjrt/Errors.h"

namespace mlir::hlo::pjrt {
static constexpr Error_FunctionTable kErrorFunctions = {
    sizeof(Error_FunctionTable),
    sizeof(void *),
    nullptr,
    [](Error *error) { delete error; },
    [](const Error *error, const char **message, size_t *size) {
      exportString(error->message, *message, *size);
    },
    [](const Error *error) { return error->code; },
    [](const Error *, void *, void *) {}};

Error::Error(ErrorCode code, std::string message)
    : vtable(&kErrorFunctions), code(code), message(std::move(message)) {}

Error::Error(hlo_runtime::Error error)
    : Error(ErrorCode::Internal, std::move(error.message)) {
  if (message.contains("out of memory"))
    code = ErrorCode::ResourceExhausted;
}

void handleCall(Error_Destroy_Args &args) { delete args.error; }

void handleCall(Error_Message_Args &args) {
  exportString(args.error->message, args.message, args.message_size);
}

void handleCall(Error_GetCode_Args &args) { args.code = args.error->code; }

void handleCall(Error_ForEachPayload_Args &) {}

Event createReadyEvent(hlo_runtime::Status status) {
  if (status)
    return {};
  Event event = Event::createPending();
  event.complete(std::move(status));
  return event;
}

void handleCall(Event_Create_Args &args) {
  args.event = new Event(Event::createPending());
}

void handleCall(Event_Set_Args &args) {
  if (args.error_code == ErrorCode::Ok)
    return args.event->complete({});
  args.event->complete(
      hlo_runtime::createError({args.error_message, args.error_message_size}));
}

void handleCall(Event_Destroy_Args &args) { delete args.event; }

void handleCall(Event_IsReady_Args &args) {
  args.is_ready = args.event->isReady();
}

Status handleCall(Event_Error_Args &args) { return args.event->wait(); }

Status handleCall(Event_Await_Args &args) { return args.event->wait(); }

void handleCall(Event_OnReady_Args &args) {
  args.event->callWhenReady([callback = args.callback, context = args.user_arg](
                                const hlo_runtime::Status &status) {
    callback(status ? nullptr : new Error(status.error()), context);
  });
}
} // namespace mlir::hlo::pjrt
