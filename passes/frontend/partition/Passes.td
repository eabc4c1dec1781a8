#ifndef HLO_PASSES_FRONTEND_PARTITION_PASSES_TD
#define HLO_PASSES_FRONTEND_PARTITION_PASSES_TD

include "mlir/Pass/PassBase.td"

def PropagateShardingsPass : Pass<"hlo-propagate-shardings", "ModuleOp"> {
  let summary = "Gives each tensor a closed `sdy.sharding`";
  let description = [{
    Spreads the shardings of arguments, results, constraints and `shard_map`s
    through the program. GSPMD's `mhlo.sharding` strings are converted first.
    Calls should be inlined first, since one that stays takes whole arrays.
  }];
  let dependentDialects = ["sdy::SdyDialect"];
}

def SplitShardsPass : Pass<"hlo-split-shards", "ModuleOp"> {
  let summary = "Turns a sharded program into the program of one partition";
  let description = [{
    Gives each tensor the type of its shard, inserts the collectives, and
    inlines each `sdy.manual_computation`. Shardings that are missing or open
    are propagated first.

    `hlo.argument_shards` and `hlo.result_shards` say where the shards of a
    public function lie in the whole arrays: row `p` of a table counts the
    shards before that of partition `p`, in each dimension. `unit` stands for an
    array that every partition has whole. If shards are padded, the entry is a
    dictionary of that table, `positions`, and the whole `shape`.
  }];
  let dependentDialects = ["mhlo::MhloDialect", "sdy::SdyDialect"];
}

#endif // HLO_PASSES_FRONTEND_PARTITION_PASSES_TD
