hlo_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Import")

hlo_sources(AsyncCollectives.cpp Convert.cpp FrontendAttributes.cpp
            Normalize.cpp)
