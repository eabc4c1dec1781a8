#include "compiler/Serialization.h"

#include "compiler/Array.h"
#include "compiler/CpuCheck.h"
#include "compiler/Jit.h"
#include "runtime/ByteStream.h"
#include "runtime/cpu/CpuFeatures.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::hlo;
using hlo_runtime::ByteReader;
using hlo_runtime::ByteWriter;

/// The payload follows, and then its checksum.
static constexpr llvm::StringLiteral kExecutableMagic = "HLOEXEC\n";

llvm::Expected<std::string>
hlo::serializeExecutable(const CodeRequirements &requirements,
                         const hlo_runtime::Signature &signature,
                         const ObjectCode &code) {
  llvm::Expected<RequiredCpu> cpu = getRequiredCpu(requirements.cpu);
  if (!cpu)
    return cpu.takeError();
  ByteWriter writer{kExecutableMagic.str()};
  writer.writeString(getBuildIdentity());
  writer.writeString(requirements.target);
  writer.writeString(requirements.chips);
  writer.writeString(cpu->name);
  writer.writeString(cpu->features);
  writer.writeString(signature.serialize());
  writer.writeWord(code.hasConstructor);
  writer.writeWord(code.hasDestructor);
  writer.writeWord(code.objects.size());
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : code.objects)
    writer.writeString(object->getBuffer());
  writer.writeWord(code.constants.size());
  for (const LargeConstant &constant : code.constants) {
    writer.writeString(constant.symbol);
    writer.writeString({constant.bytes.data(), constant.bytes.size()});
    writer.writeWord(constant.size);
    writer.writeWord(llvm::Log2(constant.alignment));
  }
  writer.writeWord(llvm::xxh3_64bits(writer.bytes));
  return std::move(writer.bytes);
}

/// The constants point into the reader's bytes.
static ObjectCode readObjectCode(ByteReader &reader) {
  ObjectCode code;
  code.hasConstructor = reader.readWord();
  code.hasDestructor = reader.readWord();
  code.objects.resize(reader.readCount());
  for (std::unique_ptr<llvm::MemoryBuffer> &object : code.objects)
    object = llvm::MemoryBuffer::getMemBufferCopy(reader.readString());
  code.constants.resize(reader.readCount());
  for (LargeConstant &constant : code.constants) {
    constant.symbol = reader.readString();
    std::string_view bytes = reader.readString();
    constant.bytes = {bytes.data(), bytes.size()};
    constant.size = reader.readWord();
    constant.alignment = llvm::Align(uint64_t{1} << reader.readWord());
  }
  return code;
}

static llvm::Expected<CodeRequirements>
readRequirements(ByteReader &reader, StringRef targetName, StringRef chips) {
  if (StringRef build = reader.readString(); build != getBuildIdentity())
    return makeError("the executable is from the build ", build,
                     ", but this is ", getBuildIdentity(),
                     "; compile the program again");
  CodeRequirements requirements;
  requirements.target = reader.readString();
  requirements.chips = reader.readString();
  auto formatTarget = [](StringRef name, StringRef chips) {
    return (name + (chips.empty() ? "" : " with the chip ") + chips).str();
  };
  if (requirements.target != targetName || requirements.chips != chips)
    return makeError("the executable is for the target ",
                     formatTarget(requirements.target, requirements.chips),
                     ", but the target is ", formatTarget(targetName, chips));
  requirements.cpu.cpu = reader.readString();
  std::string features(reader.readString());
  hlo_runtime::CpuRequirement cpu = {requirements.cpu.cpu.c_str(),
                                     features.c_str()};
  if (const char *message = hlo_runtime::hlo_check_cpu(&cpu))
    return makeError(message);
  // In the syntax of `CpuOptions`, for when the executable is serialized again.
  if (!features.empty())
    requirements.cpu.features =
        "+" + llvm::join(llvm::split(features, ','), ",+");
  return requirements;
}

llvm::Expected<std::shared_ptr<hlo_runtime::Executable>>
hlo::deserializeExecutable(StringRef bytes, const CompileOptions &options) {
  constexpr size_t kChecksumBytes = sizeof(uint64_t);
  if (!bytes.starts_with(kExecutableMagic))
    return makeError("the bytes are not a serialized executable");
  StringRef payload = bytes.drop_back(kChecksumBytes);
  if (ByteReader{bytes.take_back(kChecksumBytes)}.readWord() !=
      llvm::xxh3_64bits(payload))
    return makeError("the serialized executable is truncated or corrupt; "
                     "compile the program again");

  MaybeTarget target = Target::create(options);
  if (!target)
    return target.takeError();
  ByteReader reader{payload.substr(kExecutableMagic.size())};
  llvm::Expected<CodeRequirements> requirements =
      readRequirements(reader, options.target, (*target)->getChips());
  if (!requirements)
    return requirements.takeError();
  auto signature =
      toLLVMExpected(hlo_runtime::Signature::deserialize(reader.readString()));
  if (!signature)
    return signature.takeError();
  auto jit = Jit::create(readObjectCode(reader), options, *requirements);
  if (!jit)
    return jit.takeError();
  return (*jit)->createExecutable(std::move(*signature),
                                  (*target)->getDeviceKind());
}
