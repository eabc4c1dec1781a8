#include "compiler/profile/Instrument.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dominance.h"
#include "passes/cpu/schedule/Schedule.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using LLVM::LLVMFuncOp;

namespace {
/// What an op of the host code means to a profile.
enum class Role {
  /// Too short to matter. Its time goes to the site before it.
  Negligible,
  /// A call of the runtime that computes nothing, such as an allocation.
  Overhead,
  /// A kernel that is too short for a mark of its own.
  Inlined,
  Timed,
  /// A call of a function that has marks itself.
  HostCall,
};

struct ClassifiedOp {
  Operation *op;
  Role role;
  Site members;
};

class Instrumenter {
public:
  Instrumenter(ModuleOp module, KernelInfoTable &kernels, Timeline &timeline,
               Instrumentation &result)
      : symbols(module), kernels(kernels), timeline(timeline), result(result),
        b(module.getLoc(), module.getContext()) {}

  void instrumentFunction(LLVMFuncOp function, bool isEntry);

  /// The functions that instrumented ones call, directly and on their thread.
  SetVector<LLVMFuncOp> callees;

private:
  Site findMembers(Operation *op, KernelKind kind, StringRef defaultName);
  ClassifiedOp classifyCopy(Operation *op);
  ClassifiedOp classifyCall(LLVM::CallOp call);
  ClassifiedOp classify(Operation *op);

  void instrumentLoops(ArrayRef<CFGLoop *> loops, LLVMFuncOp function);
  void instrumentAsOneSite(const CFGLoop &loop, LLVMFuncOp function);
  void instrumentBlock(ArrayRef<ClassifiedOp> ops);
  const int64_t *createBlockCounter(Block *block, LLVMFuncOp function);

  SiteId addSite(Site members) {
    result.sites.push_back(std::move(members));
    return result.sites.size() - 1;
  }

  Value createWord(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI64Type(), value);
  }

  template <typename Pointer>
  Value createAddress(Pointer pointer) {
    Value word = createWord(reinterpret_cast<int64_t>(pointer));
    return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                    word);
  }

  void createAddToMemory(Value address, Value addend) {
    Value old = LLVM::LoadOp::create(b, b.getI64Type(), address);
    LLVM::StoreOp::create(b, LLVM::AddOp::create(b, old, addend), address);
  }

  void createMarkBefore(Operation *op, SiteId site) {
    b.setInsertionPoint(op);
    SmallVector<Value> operands = {createAddress(timeline.getMarkFunction()),
                                   createAddress(&timeline), createWord(site)};
    auto type = LLVM::LLVMFunctionType::get(
        b.getType<LLVM::LLVMVoidType>(),
        {operands[1].getType(), operands[2].getType()});
    LLVM::CallOp::create(b, type, operands);
  }

  SymbolTable symbols;
  KernelInfoTable &kernels;
  Timeline &timeline;
  Instrumentation &result;
  ImplicitLocOpBuilder b;
  /// Of the current function: its blocks that have no marks yet, and returns.
  DenseMap<Block *, SmallVector<ClassifiedOp, 0>> pendingBlocks;
  SmallVector<Operation *> returnOps;
};
} // namespace

/// Resumed IR has no infos, so its kernels go by their names alone.
Site Instrumenter::findMembers(Operation *op, KernelKind kind,
                               StringRef defaultName) {
  Site members;
  for (const KernelInfo *info : KernelInfoTable::lookup(op->getLoc())) {
    if (kind != KernelKind::Kernel && info->kind != kind)
      continue;
    if (info->kind != KernelKind::Loop)
      members.push_back({{info}});
    for (const KernelRuns &runs : info->body)
      members.push_back({runs});
  }
  if (members.empty()) {
    auto name = op->getAttrOfType<StringAttr>(kKernelNameAttrName);
    members.push_back({{&kernels.create(
        kind, name ? name.getValue() : defaultName, op->getLoc())}});
  }
  return members;
}

ClassifiedOp Instrumenter::classifyCopy(Operation *op) {
  constexpr double kMaxInlinedBytes = 4096;
  Site members = findMembers(op, KernelKind::Copy, "copy");
  bool isInlined = !isa<LLVM::CallOp>(op) &&
                   members.front().kernel->bytes <= kMaxInlinedBytes;
  return {op, isInlined ? Role::Inlined : Role::Timed, members};
}

ClassifiedOp Instrumenter::classifyCall(LLVM::CallOp call) {
  StringRef name = call.getCallee().value_or("");
  auto callee = symbols.lookup<LLVMFuncOp>(name);
  if (!callee)
    return {call, Role::Overhead, {}};
  if (name == "hlo_parallel_for") {
    auto task = call.getOperand(0).getDefiningOp<LLVM::AddressOfOp>();
    return {call, Role::Timed,
            findMembers(call, KernelKind::Kernel,
                        task ? task.getGlobalName() : name)};
  }
  if (cpu::isEmittedKernel(callee))
    return {call, callee.getAlwaysInline() ? Role::Inlined : Role::Timed,
            findMembers(call, KernelKind::Kernel, name)};
  if (name == "memrefCopy" || name == "mgpuMemcpy" ||
      name.starts_with("mgpuMemset"))
    return classifyCopy(call);

  auto wrapped = symbols.lookup<LLVMFuncOp>(("_mlir_ciface_" + name).str());
  if ((wrapped && wrapped.isExternal()) ||
      llvm::any_of(
          KernelInfoTable::lookup(call.getLoc()), [&](const KernelInfo *info) {
            return info->kind == KernelKind::Library && info->name == name;
          }))
    return {call, Role::Timed, findMembers(call, KernelKind::Library, name)};
  if (callee.isExternal())
    return {call, Role::Overhead, {}};
  callees.insert(callee);
  return {call, Role::HostCall, {}};
}

ClassifiedOp Instrumenter::classify(Operation *op) {
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    return classifyCall(call);
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return {op, Role::Timed,
            findMembers(op, KernelKind::Kernel, launch.getKernelName())};
  if (isa<LLVM::MemcpyOp, LLVM::MemmoveOp>(op))
    return classifyCopy(op);
  return {op, Role::Negligible, {}};
}

/// The counter stays in a register, and is added to memory at each return.
const int64_t *Instrumenter::createBlockCounter(Block *block,
                                                LLVMFuncOp function) {
  int64_t *total = &result.counters.emplace_back();
  b.setInsertionPointToStart(&function.front());
  Value counter = LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                         b.getI64Type(), createWord(1));
  LLVM::StoreOp::create(b, createWord(0), counter);
  b.setInsertionPoint(block->getTerminator());
  createAddToMemory(counter, createWord(1));
  for (Operation *returnOp : returnOps) {
    b.setInsertionPoint(returnOp);
    Value count = LLVM::LoadOp::create(b, b.getI64Type(), counter);
    createAddToMemory(createAddress(total), count);
  }
  return total;
}

void Instrumenter::instrumentAsOneSite(const CFGLoop &loop,
                                       LLVMFuncOp function) {
  Site members;
  for (Block *block : loop.getBlocks()) {
    const int64_t *counter = nullptr;
    for (const ClassifiedOp &classified : pendingBlocks[block])
      for (SiteMember member : classified.members) {
        if (!counter)
          counter = createBlockCounter(block, function);
        member.counter = counter;
        members.push_back(member);
      }
    pendingBlocks.erase(block);
  }
  Block *header = loop.getHeader();
  if (members.empty())
    members.push_back({{&kernels.create(KernelKind::Loop, "loop",
                                        header->getTerminator()->getLoc())}});
  SiteId site = addSite(members);
  for (Block *predecessor : header->getPredecessors())
    if (!loop.contains(predecessor))
      createMarkBefore(predecessor->getTerminator(), site);
}

void Instrumenter::instrumentLoops(ArrayRef<CFGLoop *> loops,
                                   LLVMFuncOp function) {
  auto needsMarks = [&](Block *block) {
    return llvm::any_of(pendingBlocks[block], [](const ClassifiedOp &op) {
      return op.role == Role::Timed || op.role == Role::HostCall;
    });
  };
  for (CFGLoop *loop : loops) {
    if (llvm::any_of(loop->getBlocks(), needsMarks))
      instrumentLoops(loop->getSubLoops(), function);
    else
      instrumentAsOneSite(*loop, function);
  }
}

static bool haveSameKernels(const Site &lhs, const Site &rhs) {
  return llvm::equal(lhs, rhs, [](const SiteMember &a, const SiteMember &b) {
    return a.kernel == b.kernel;
  });
}

void Instrumenter::instrumentBlock(ArrayRef<ClassifiedOp> ops) {
  const ClassifiedOp *previous = nullptr;
  SiteId site = kIdleSite;
  for (const ClassifiedOp &current : ops) {
    bool continuesRole = previous && previous->role == current.role;
    if (current.role == Role::HostCall) {
      // The callee's first mark ends the site, and its last may be the idle
      // one.
      createMarkBefore(current.op->getNextNode(), kHostSite);
    } else if (current.role == Role::Overhead) {
      if (!continuesRole)
        createMarkBefore(current.op, kHostSite);
    } else if (current.role == Role::Inlined && continuesRole) {
      result.sites[site].append(current.members);
    } else if (!continuesRole ||
               !haveSameKernels(previous->members, current.members)) {
      // Otherwise a schedule has split one kernel into several launches.
      site = addSite(current.members);
      createMarkBefore(current.op, site);
    }
    previous = &current;
  }
}

void Instrumenter::instrumentFunction(LLVMFuncOp function, bool isEntry) {
  pendingBlocks.clear();
  returnOps.clear();
  for (Block &block : function) {
    for (Operation &op : block)
      if (ClassifiedOp classified = classify(&op);
          classified.role != Role::Negligible)
        pendingBlocks[&block].push_back(std::move(classified));
    if (isa<LLVM::ReturnOp>(block.getTerminator()))
      returnOps.push_back(block.getTerminator());
  }
  createMarkBefore(&function.front().front(), kHostSite);
  if (!function.getBody().hasOneBlock()) {
    DominanceInfo dominance;
    CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
    instrumentLoops(loops.getTopLevelLoops(), function);
  }
  for (Block &block : function)
    instrumentBlock(pendingBlocks.lookup(&block));
  if (isEntry)
    for (Operation *returnOp : returnOps)
      createMarkBefore(returnOp, kIdleSite);
}

void hlo::instrumentHostCode(ModuleOp module, KernelInfoTable &kernels,
                             Timeline &timeline, Instrumentation &result) {
  Instrumenter instrumenter(module, kernels, timeline, result);
  for (auto function : module.getOps<LLVMFuncOp>())
    if (!function.isExternal() && function.isPublic() &&
        function.getLinkage() == LLVM::Linkage::External)
      instrumenter.callees.insert(function);
  size_t entryCount = instrumenter.callees.size();
  for (size_t index = 0; index < instrumenter.callees.size(); ++index)
    instrumenter.instrumentFunction(instrumenter.callees[index],
                                    index < entryCount);
}
