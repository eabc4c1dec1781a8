"""Compares the plugin's structs with those of OpenXLA's headers: check_abi.py ROOT PJRT_INCLUDE_DIRECTORY"""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

HEADERS = """
#include "plugins/pjrt/Ffi.h"
#include "xla/ffi/api/c_api.h"
#include "xla/pjrt/c/pjrt_c_api_ffi_extension.h"
#include "xla/pjrt/c/pjrt_c_api_layouts_extension.h"
#include "xla/pjrt/c/pjrt_c_api_shardings_extension.h"
using namespace mlir::hlo::pjrt;
"""
# The ABI has only pointers to these.
OPAQUE = {"Error", "ExecuteContext", "ffi::Context", "ffi::State"}
ENUMERATORS = {
    "ErrorCode::InvalidArgument": "PJRT_Error_Code_INVALID_ARGUMENT",
    "ErrorCode::NotFound": "PJRT_Error_Code_NOT_FOUND",
    "ErrorCode::ResourceExhausted": "PJRT_Error_Code_RESOURCE_EXHAUSTED",
    "ErrorCode::FailedPrecondition": "PJRT_Error_Code_FAILED_PRECONDITION",
    "ErrorCode::Unimplemented": "PJRT_Error_Code_UNIMPLEMENTED",
    "ErrorCode::Internal": "PJRT_Error_Code_INTERNAL",
    "HostBufferSemantics::ImmutableZeroCopy": "PJRT_HostBufferSemantics_kImmutableZeroCopy",
    "HostBufferSemantics::MutableZeroCopy": "PJRT_HostBufferSemantics_kMutableZeroCopy",
    "NamedValue::Int64": "PJRT_NamedValue_kInt64",
    "NamedValue::Int64List": "PJRT_NamedValue_kInt64List",
    "NamedValue::Float": "PJRT_NamedValue_kFloat",
    "Buffer_MemoryLayout::Tiled": "PJRT_Buffer_MemoryLayout_Type_Tiled",
    "Extension_Base::Ffi": "PJRT_Extension_Type_FFI",
    "Extension_Base::Layouts": "PJRT_Extension_Type_Layouts",
    "Extension_Base::Shardings": "PJRT_Extension_Type_Shardings",
    "ffi::Stage::Instantiate": "XLA_FFI_ExecutionStage_INSTANTIATE",
    "ffi::Stage::Execute": "XLA_FFI_ExecutionStage_EXECUTE",
    "ffi::AttributeKind::Array": "XLA_FFI_AttrType_ARRAY",
    "ffi::AttributeKind::Dictionary": "XLA_FFI_AttrType_DICTIONARY",
    "ffi::AttributeKind::Scalar": "XLA_FFI_AttrType_SCALAR",
    "ffi::AttributeKind::String": "XLA_FFI_AttrType_STRING",
    "ffi::ValueKind::Buffer": "XLA_FFI_ArgType_BUFFER",
}


def check_source(source, *flags):
    jaxlib = Path(importlib.util.find_spec("jaxlib").origin).parent
    includes = [f"-I{directory}" for directory in (*sys.argv[1:], jaxlib / "include")]
    command = ["clang++", "-std=c++23", "-fsyntax-only", "-ferror-limit=0", "-w", *includes, *flags, "-xc++", "-"]
    return subprocess.run(command, input=HEADERS + source, stdout=subprocess.PIPE, text=True, check=True).stdout


layouts = check_source("", "-Xclang", "-fdump-record-layouts-complete")
conditions = [f"int({ours}) == int({theirs})" for ours, theirs in ENUMERATORS.items()]
for name, body in re.findall(r"^ +0 \| struct mlir::hlo::pjrt::([\w:]+)\n(.*?)\[sizeof", layouts, re.M | re.S):
    if name in OPAQUE:
        continue
    theirs = name.replace("ffi::", "XLA_FFI_") if name.startswith("ffi::") else f"PJRT_{name}"
    for field in re.findall(r"\|   \S.* (\w+)$", body, re.M):
        conditions.append(f"offsetof({name}, {field}) == offsetof({theirs}, {field})")
        conditions.append(f"sizeof({name}::{field}) == sizeof({theirs}::{field})")
assert len(conditions) > 1500, len(conditions)
conditions += ["sizeof(Api) == sizeof(PJRT_Api)", "sizeof(ffi::Api) == sizeof(XLA_FFI_Api)"]
check_source("".join(f"static_assert({condition});\n" for condition in conditions))
