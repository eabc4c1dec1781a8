// What plugins have registered. It is kept in a context, not in the process, so
// that `hlo-run --compare` can have one context with a plugin and one without.

#ifndef HLO_PASSES_SUPPORT_CONTEXTLIST_H
#define HLO_PASSES_SUPPORT_CONTEXTLIST_H

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectInterface.h"

namespace mlir::hlo {
template <typename Derived, typename Entry>
class ContextList : public DialectInterface::Base<Derived> {
public:
  explicit ContextList(Dialect *dialect)
      : DialectInterface::Base<Derived>(dialect) {}

  /// A second entry with the same `identity` is ignored.
  static void add(DialectRegistry &registry, const void *identity,
                  Entry entry) {
    registry.addExtension(TypeID::getFromOpaquePointer(identity),
                          std::make_unique<Extension>(std::move(entry)));
  }

  static ArrayRef<Entry> get(MLIRContext *context) {
    auto *list = context->getLoadedDialect<BuiltinDialect>()
                     ->getRegisteredInterface<Derived>();
    return list ? ArrayRef(list->entries) : ArrayRef<Entry>();
  }

private:
  struct Extension final : DialectExtension<Extension, BuiltinDialect> {
    explicit Extension(Entry entry) : entry(std::move(entry)) {}

    void apply(MLIRContext *, BuiltinDialect *dialect) const override {
      auto *list = dialect->getRegisteredInterface<Derived>();
      (list ? *list : dialect->addInterface<Derived>())
          .entries.push_back(entry);
    }

    Entry entry;
  };

  std::vector<Entry> entries;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_CONTEXTLIST_H
