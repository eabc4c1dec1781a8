hlo_tablegen(KernelOps.td
  KernelDialect.h.inc "-gen-dialect-decls -dialect=kernel"
  KernelDialect.cpp.inc "-gen-dialect-defs -dialect=kernel"
  KernelAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=kernel"
  KernelAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=kernel"
  KernelInterfaces.h.inc -gen-op-interface-decls
  KernelInterfaces.cpp.inc -gen-op-interface-defs
  KernelOps.h.inc -gen-op-decls
  KernelOps.cpp.inc -gen-op-defs)

hlo_sources(Bufferization.cpp IndexExpr.cpp KernelOps.cpp)
