// Makes ops on tensors from the shared descriptions; lmhlo/BufferForm.td makes
// ops on buffers from the same. The includer sets `opDialect` and
// `isStablehlo`.

defvar onTensors = true;

// Rank specialization works on elementwise ops of unknown rank.
defvar anyRank = !if(isStablehlo, []<HLO_Kind>, [HLO_Unranked]);

class In<list<HLO_Kind> kinds, int rank = -1> : HLO_Value<kinds, rank>;
class Ins<list<HLO_Kind> kinds, int rank = -1>
    : Variadic<HLO_Value<kinds, rank>>;
class Out<list<HLO_Kind> kinds, int rank = -1> : In<kinds, rank>;
class Outs<list<HLO_Kind> kinds> : Ins<kinds>;

// `tensorTraits` hold only for this form, `traits` for both.
class HLO_Op<string mnemonic, list<Trait> tensorTraits = [],
             list<Trait> traits = []>
    : Op<opDialect, mnemonic, tensorTraits # traits # [HLO_HasOpRules]> {
  dag inputs = (ins);
  dag attrs = (ins);
  dag outputs = (outs);
  // An empty syntax is the generic one.
  string syntax = "";
  string stablehloSyntax = syntax;
  bit handWrittenSyntax = false;
  // The graph builders can do without result types, though MLIR's cannot.
  bit builderInfers = false;
  list<OpBuilder> tensorBuilders = [];
  code tensorDeclarations = "";
  code tensorDefinitions = "";

  defvar format = !if(isStablehlo, stablehloSyntax, syntax);
  let arguments = !con(inputs, attrs);
  let results = outputs;
  let assemblyFormat = !if(!empty(format), ?, format);
  let hasCustomAssemblyFormat = handWrittenSyntax;
  let builders = tensorBuilders;
  let extraClassDeclaration = tensorDeclarations;
  let extraClassDefinition = tensorDefinitions;
}
