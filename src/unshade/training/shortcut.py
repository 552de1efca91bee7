"""Lets an exported network skip its second stage on a picture that does not need it.

The second stage is three fifths of a pass. Most faces have no shadow, and a glance at a scene
needs no detail.
"""

import onnx
from onnx import TensorProto, helper

# The first stage's mask reaches 0.88 somewhere on every measured face that is then corrected.
_WORTH_REFINING = 0.3


def add_shortcut(graph: onnx.GraphProto, *, glances: bool) -> None:
    """Move a `Corrector`'s refiner into a branch, in place. The other branch adds no detail.

    With `glances` it runs only under a mask, and otherwise where the first stage sees a shadow.
    """
    chance = next(node for node in graph.node if node.op_type == "Sigmoid").output[0]
    coarse = [node for node in graph.node if node.op_type == "Split"][-1].input[0]
    last = next(node for node in graph.node if node.op_type == "DepthToSpace")
    detail = last.output[0]

    always = {chance, *(output.name for output in graph.output)}
    own = _needed(graph, {detail}) - _needed(graph, always, without=detail)
    place = list(graph.node).index(last)
    refiner = [node for node in graph.node if node.output[0] in own]
    before = [node for node in graph.node[:place] if node.output[0] not in own]
    after = list(graph.node[place + 1 :])
    # The runtime lays weights out for speed only within the graph that holds them.
    weights = [tensor for tensor in graph.initializer if tensor.name in own]
    others = [tensor for tensor in graph.initializer if tensor.name not in own]

    refine = [*refiner, helper.make_node(last.op_type, last.input, ["refined"])]
    refine[-1].attribute.extend(last.attribute)
    skip = [helper.make_node("Sub", [coarse, coarse], ["unrefined"])]
    sign, least = ("hint", 0.0) if glances else (chance, _WORTH_REFINING)
    choice = [
        helper.make_node("ReduceMax", [sign], ["highest_sign"], keepdims=0),
        helper.make_node("Constant", [], ["least_sign"], value_float=least),
        helper.make_node("Greater", ["highest_sign", "least_sign"], ["worth_refining"]),
        helper.make_node(
            "If",
            ["worth_refining"],
            [detail],
            then_branch=_branch(refine, weights),
            else_branch=_branch(skip, []),
        ),
    ]
    nodes = [*before, *choice, *after]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, others))


def all_weights(graph: onnx.GraphProto) -> list[TensorProto]:
    """The graph's weights, with those in its branches."""
    branches = (attribute.g for node in graph.node for attribute in node.attribute)
    return [tensor for each in (graph, *branches) for tensor in each.initializer]


def _needed(graph: onnx.GraphProto, names: set[str], without: str = "") -> set[str]:
    """These values and all that they are computed from, other than by way of `without`."""
    needed = set(names)
    for node in reversed(graph.node):
        if without not in node.output and needed.intersection(node.output):
            needed.update(node.input)
    return needed


def _branch(nodes: list[onnx.NodeProto], weights: list[TensorProto]) -> onnx.GraphProto:
    result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    return helper.make_graph(nodes, result.name, [], [result], weights)
