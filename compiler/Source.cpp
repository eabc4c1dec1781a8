#include "compiler/Source.h"

#include "compiler/Array.h"
#include "compiler/BytecodeLayout.h"
#include "compiler/JaxExport.h"
#include "dialects/bytecode/Builtins.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/portable/Passes.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr int kMostOpenBrackets = 500;

namespace {
struct Brackets {
  int deepest = 0, openAtEnd = 0;
  /// How many modules start outside all brackets.
  int moduleCount = 0;
  /// Where `array<index` opens, which crashes MLIR's parser.
  std::optional<size_t> indexArray;
};
} // namespace

static bool startsWithModule(StringRef text) {
  text.consume_front("\"");
  text.consume_front("builtin.");
  return text.starts_with("module");
}

static Brackets countBrackets(StringRef text) {
  Brackets result;
  int &open = result.openAtEnd;
  // Nearly all of a large file is strings, which `find` skips quickly.
  for (size_t at = 0; at < text.size(); ++at) {
    if (!open && (!at || llvm::isSpace(text[at - 1])))
      result.moduleCount += startsWithModule(text.drop_front(at));
    switch (text[at]) {
    case '"':
      for (bool escaped = true; escaped;) {
        at = text.find('"', at + 1);
        if (at == StringRef::npos)
          return {result.deepest, open + 1, result.moduleCount,
                  result.indexArray};
        escaped = (at - text.find_last_not_of('\\', at) - 1) % 2;
      }
      break;
    case '/':
      at = std::min(text.find('\n', at), text.size());
      break;
    case '<':
      if (text.take_front(at).rtrim().ends_with("array") &&
          text.drop_front(at + 1).ltrim().starts_with("index"))
        result.indexArray = at;
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      result.deepest = std::max(result.deepest, ++open);
      break;
    case '>':
      if (at && text[at - 1] == '-')
        break;
      [[fallthrough]];
    case ')':
    case ']':
    case '}':
      open = std::max(open - 1, 0);
    }
  }
  return result;
}

static std::unique_ptr<llvm::MemoryBuffer>
convertToUtf8(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef text = file->getBuffer();
  ArrayRef<char> bytes(text.begin(), text.end());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  else if (!text.consume_front("\xef\xbb\xbf"))
    return file;
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              file->getBufferIdentifier());
}

/// MLIR 22 refuses any version of these two dialects. Version 1 only appends a
/// property, `dlti`, to modules and functions, and the reader stops before it.
static bool isRemovableVersion(const VersionedDialect &dialect) {
  return (dialect.name == "builtin" || dialect.name == "func") &&
         BytecodeCursor(dialect.version).number() == 1 &&
         dialect.entry.size() <= sizeof(uint64_t);
}

/// Null if there is no memory for it.
static std::unique_ptr<llvm::WritableMemoryBuffer>
copyBytecode(StringRef bytes, StringRef name) {
  // Resources are aligned relative to the start of the file.
  constexpr size_t kAlignment = 4096;
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes.size(), name, llvm::Align(kAlignment));
  if (copy)
    llvm::copy(bytes, copy->getBufferStart());
  return copy;
}

static std::unique_ptr<llvm::MemoryBuffer>
removeDialectVersions(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef bytes = file->getBuffer();
  auto dialects =
      llvm::filter_to_vector(readVersionedDialects(bytes), isRemovableVersion);
  if (dialects.empty())
    return file;
  auto copy = copyBytecode(bytes, file->getBufferIdentifier());
  if (!copy)
    return file;
  // The name's index, with a clear flag, becomes a number as long as the entry
  // was, so that every offset stays.
  for (const VersionedDialect &dialect : dialects) {
    size_t length = dialect.entry.size();
    llvm::support::ulittle64_t number((dialect.nameIndex << 2 | 1)
                                      << (length - 1));
    std::memcpy(copy->getBufferStart() + (dialect.entry.data() - bytes.data()),
                &number, length);
  }
  return copy;
}

std::unique_ptr<llvm::MemoryBuffer>
hlo::normalizeEncoding(std::unique_ptr<llvm::MemoryBuffer> file) {
  if (std::optional<JaxExport> exported = JaxExport::parse(file->getBuffer()))
    if (auto copy =
            copyBytecode(exported->bytecode, file->getBufferIdentifier()))
      file = std::move(copy);
  return isBytecode(*file) ? removeDialectVersions(std::move(file))
                           : convertToUtf8(std::move(file));
}

llvm::Error hlo::checkSource(llvm::MemoryBufferRef source) {
  StringRef text = source.getBuffer(), name = source.getBufferIdentifier();
  if (isBytecode(source)) {
    if (llvm::Error error = checkBytecodeLayout(text, kMostOpenBrackets))
      return makeError("'", name, "' is damaged: ", toString(std::move(error)));
    return llvm::Error::success();
  }
  if (text.ltrim().starts_with("HloModule"))
    return makeError("'", name,
                     "' is XLA's HLO text, not MLIR; in JAX, save "
                     "jax.jit(f).lower(...).as_text() instead");
  if (text.starts_with("\x93NUMPY") || text.starts_with("PK\3\4") ||
      text.substr(4).starts_with(StringRef("\0\0\0\0{", 5)))
    return makeError("'", name,
                     "' is an array file or a zip archive, not a "
                     "program; arrays go to --input");
  if (JaxExport::hasPlausibleStart(text))
    return makeError("'", name,
                     "' is not MLIR; if exported.serialize() wrote it, it is "
                     "cut short or corrupt");
  Brackets brackets = countBrackets(text);
  if (brackets.deepest > kMostOpenBrackets)
    return makeError("'", name, "' nests brackets ", brackets.deepest,
                     " deep; the most is ", kMostOpenBrackets);
  if (brackets.indexArray)
    return makeError(
        name, ":", text.take_front(*brackets.indexArray).count('\n') + 1,
        ": MLIR cannot read array<index: ...>; write array<i64: ...>");
  return llvm::Error::success();
}

char hlo::DiagnosticsError::ID;

llvm::Error hlo::explainParseError(llvm::Error error, StringRef contents) {
  constexpr StringRef kBytecodeMagic = "ML\xefR";
  if (contents.starts_with(kBytecodeMagic))
    return error;
  std::string text = toString(std::move(error)), cause;
  Brackets brackets = countBrackets(contents);
  size_t separatorCount = contents.count("\n// -----");
  if (contents.contains(kBytecodeMagic)) {
    text = "error: this file is not MLIR, but holds some";
    cause = "of a jax.export.Exported, save .serialize() or "
            ".mlir_module_serialized as it is";
  } else if (contents.contains("{...}") || contents.contains("dense<...>") ||
             contents.contains("elided_large_const")) {
    cause = "a constant was elided when this file was printed";
  } else if (brackets.openAtEnd) {
    cause = "a bracket is never closed; the file may be cut short";
  } else if (brackets.moduleCount > 1) {
    cause = describeSeveralModules(brackets.moduleCount);
  } else if (separatorCount) {
    cause = describeSeveralModules(separatorCount + 1);
  }
  return llvm::make_error<DiagnosticsError>(
      cause.empty() ? text : text + "\nnote: " + cause);
}

/// An op or a type of an unknown dialect affects the program's results, unless
/// the op is a declaration beside the functions.
static LogicalResult checkKnownDialects(ModuleOp module) {
  StringAttr unknown;
  AttrTypeWalker walker;
  auto record = [&](auto opaque) {
    unknown = opaque.getDialectNamespace();
    return WalkResult::interrupt();
  };
  walker.addWalk([&](OpaqueType type) { return record(type); });
  walker.addWalk([&](OpaqueAttr encoding) { return record(encoding); });
  auto isUnknown = [&](Type type) {
    return walker.walk(type).wasInterrupted();
  };
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (!op->getDialect() && !isForeignDeclaration(op))
      return op->emitOpError("is of a dialect that is not loaded; hlo-run and "
                             "hlo-compile take --load-dialect-plugin");
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (llvm::any_of(op->getResultTypes(), isUnknown) ||
        (function && isUnknown(function.getFunctionType())))
      return op->emitOpError("has a type that uses the dialect '")
             << unknown.getValue() << "', which is not loaded";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

OwningOpRef<ModuleOp>
hlo::parseSource(const std::shared_ptr<llvm::SourceMgr> &file,
                 MLIRContext &context) {
  context.allowUnregisteredDialects();
  ParserConfig config(&context);
  addBuiltinReaders(config.getBytecodeReaderConfig());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(file, config);
  if (!module || failed(checkOneModule(*module)) ||
      failed(deserialize(*module)) || failed(checkKnownDialects(*module)))
    return nullptr;
  return module;
}
