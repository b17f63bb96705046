"""A model's graphs joined into one: from each branch's window to the fused probabilities."""

import json
from collections.abc import Iterable

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

from gestkit.runtime.archive import ENCODER, HEAD, Archive
from gestkit.types import IDLE

SAY, OUTPUT = "branch_weights", "label_probabilities"
"""No branch can have these names."""


class _Builder:
    def __init__(self) -> None:
        self.graph, self.opset, self.ir_version = onnx.GraphProto(name="gestkit"), 0, 0

    def node(self, operator: str, *inputs: str | np.ndarray, out: str = "", **attributes: int) -> str:
        """Add an operator, whose array inputs are constants, and give the name of its result."""
        name = f"_{len(self.graph.node)}"
        names = [value if isinstance(value, str) else f"{name}_{index}" for index, value in enumerate(inputs)]
        constants = ((value, key) for value, key in zip(inputs, names, strict=True) if not isinstance(value, str))
        self.graph.initializer.extend(numpy_helper.from_array(*constant) for constant in constants)
        self.graph.node.append(helper.make_node(operator, names, [out or name], name, **attributes))  # type: ignore[arg-type]
        return out or name

    def inline(self, model: onnx.ModelProto, given: str) -> str:
        """Add a whole graph, and give the name of its result."""
        graph = compose.add_prefix_graph(model.graph, f"_{len(self.graph.node)}/")
        self.node("Identity", given, out=graph.input[0].name)
        self.graph.node.extend(graph.node)
        self.graph.initializer.extend(graph.initializer)
        self.opset = max(self.opset, *(opset.version for opset in model.opset_import if not opset.domain))
        self.ir_version = max(self.ir_version, model.ir_version)
        return graph.output[0].name

    def input(self, name: str, kind: int, shape: Iterable[int]) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, kind, [1, *shape]))
        return name


def joined(content: Archive) -> bytes:
    card, built, axis = content.card, _Builder(), np.array([0])
    votes = []
    for name, branch in card.branches.items():
        head, *encoder = (
            onnx.load_from_string(content.parts[name][part]) for part in [HEAD, ENCODER][: 1 + branch.encoder]
        )
        form = (encoder or [head])[0].graph.input[0].type.tensor_type
        shape = [branch.frontend.frames] * branch.encoder + [size.dim_value for size in form.shape.dim[1:]]
        window = built.input(name, form.elem_type, shape)
        if encoder:
            window = built.node("Unsqueeze", built.inline(encoder[0], built.node("Squeeze", window, axis)), axis)
        # Idle, which a fused model may have and this network lack, comes after its classes.
        idle = np.array([[0 if branch.rejects else -np.inf]], np.float32)
        logits = built.node("Concat", built.inline(head, window), idle, axis=1)
        order = np.array([[*branch.classes, IDLE].index(label) for label in card.labels])
        votes.append(built.node("Softmax", built.node("Gather", logits, order, axis=1)))

    if len(votes) == 1:
        built.node("Identity", votes[0], out=OUTPUT)
    else:
        say = built.input(SAY, TensorProto.FLOAT, [len(votes)])
        total = built.node("MatMul", say, built.node("Concat", *votes, axis=0))
        built.node("Div", total, built.node("ReduceSum", total), out=OUTPUT)
    built.graph.output.append(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, [1, len(card.labels)]))
    opsets = [helper.make_opsetid("", built.opset)]
    model = helper.make_model(built.graph, opset_imports=opsets, ir_version=built.ir_version, producer_name="gestkit")
    helper.set_model_props(model, {"labels": json.dumps(card.labels), "card": card.model_dump_json()})
    return model.SerializeToString()
