"""Splits a graph of ATen ops into segments that are compiled, and the ops that PyTorch runs between them."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node


def get_operator(node: Node) -> Any:
    """The ATen op that computes `node`, or None. An element of a tuple counts as part of the op that returns it."""
    if node.target is operator.getitem:
        return get_operator(node.all_input_nodes[0])
    return node.target if isinstance(node.target, torch._ops.OpOverload) else None


def is_metadata(node: Node) -> bool:
    """Whether `node` is a view or a size, which PyTorch computes without reading any element."""
    if not isinstance(node.meta.get("val"), torch.Tensor | list | tuple):
        return True
    op = get_operator(node)
    return op is not None and (op.is_view or op is torch.ops.aten._unsafe_view.default)


def _assign_stages(graph: Graph, can_compile: Callable[[Node], bool]) -> dict[Node, int]:
    """Even stages run in PyTorch, and odd ones are compiled. Each kind keeps its order, as random ops need."""
    stages: dict[Node, int] = {}
    last_stages = [0, 1]
    for node in graph.nodes:
        stage = max((stages[source] for source in node.all_input_nodes), default=0)
        if node.target is operator.getitem or (is_metadata(node) and stage % 2 == 0 and get_operator(node) is None):
            stages[node] = stage
        elif node.op in ("placeholder", "get_attr"):
            stages[node] = 0
        elif node.op != "output":
            parity = int(can_compile(node))
            stages[node] = last_stages[parity] = max(last_stages[parity], stage + (stage + parity) % 2)
    stages.pop(graph.output_node(), None)
    return stages


def _extract_segment(nodes: Sequence[Node], outputs: Sequence[Node]) -> tuple[GraphModule, list[Node]]:
    """Returns a module that computes `outputs`, and the nodes outside `nodes` that it takes."""
    segment = Graph()
    members = set(nodes)
    inputs = list(dict.fromkeys(source for node in nodes for source in node.all_input_nodes if source not in members))
    copies = {node: segment.placeholder(node.name) for node in inputs}
    for node in nodes:
        copies[node] = segment.node_copy(node, copies.__getitem__)
    segment.output([copies[node] for node in outputs])
    return GraphModule({}, segment), inputs


def split_graph(
    module: GraphModule, can_compile: Callable[[Node], bool], compile_segment: Callable[[GraphModule], Any]
) -> GraphModule:
    """Replaces each segment of `module` by a call of `compile_segment(segment)`, which must return a list.

    A view that leaves a segment is taken by PyTorch, so that it copies no weight and aliases what it should.
    """
    stages = _assign_stages(module.graph, can_compile)
    graph = Graph()
    copies: dict[Node, Node] = {}
    for stage, group in itertools.groupby(sorted(stages, key=stages.__getitem__), stages.__getitem__):
        nodes = list(group)
        is_uncompiled = dict.fromkeys(nodes, stage % 2 == 0)
        outputs = []
        for node in reversed(nodes if stage % 2 else []):
            if any(is_uncompiled.get(user, True) for user in node.users):
                if is_metadata(node):
                    is_uncompiled[node] = True
                else:
                    outputs.append(node)
        if outputs:
            segment, inputs = _extract_segment(nodes, outputs)
            call = graph.call_function(compile_segment(segment), tuple(copies[node] for node in inputs))
            copies |= {node: graph.call_function(operator.getitem, (call, i)) for i, node in enumerate(outputs)}
        for node in filter(is_uncompiled.__getitem__, nodes):
            copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.node_copy(module.graph.output_node(), copies.__getitem__)
    return GraphModule(module, graph)
