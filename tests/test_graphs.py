"""Graphs that a stranger could have put in a model file."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from gestkit.errors import ModelError
from gestkit.runtime import operators
from gestkit.runtime.graph import Graph

ONE = np.ones((1, 1), np.float32)


def graph(*nodes, weights=(), **options):
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy")
    return helper.make_graph(nodes, "g", *ends, weights, **options)


def model(*nodes, functions=(), **options):
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    made = helper.make_model(graph(*nodes, **options), opset_imports=opsets, ir_version=10, functions=functions)
    return made.SerializeToString()


def node(name, *inputs, out="y", **attributes):
    return helper.make_node(name, inputs, [out], **attributes)


def outside():
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="private.bin")
    return tensor


ADD = node("Add", "x", "w")
PLAIN = model(ADD, weights=[numpy_helper.from_array(2 * ONE, "w")])
SPARSE = helper.make_sparse_tensor(outside(), numpy_helper.from_array(np.zeros(1, np.int64)), [1])
REFUSED = {
    "weights in another file": model(ADD, weights=[outside()]),
    "in another file": model(node("Constant", out="w", value=outside()), ADD),
    "another file": PLAIN + model(weights=[outside()]),  # Protobuf merges a graph that comes twice.
    "sparse weights": model(ADD, sparse_initializer=[SPARSE]),
    "sparse": model(node("Constant", out="w", sparse_value=SPARSE), ADD),
    "a loop": model(node("Loop", "", "", "x", body=graph(ADD))),
    "functions": model(node("f", "x"), functions=[helper.make_function("", "f", ["x"], ["y"], [ADD], [])]),
    "com.microsoft": model(node("EPContext", "x", domain="com.microsoft", ep_cache_context="private.bin")),
    "ai.onnx.contrib": model(node("PyOp", "x", domain="ai.onnx.contrib")),
    "StringNormalizer": model(node("StringNormalizer", "x", locale="private.bin")),
    "not ONNX": PLAIN + b"\xba\x80\x80\x80\x10\x00",
}


def test_arithmetic_runs():
    assert Graph(PLAIN, width=1)(ONE) == 3


@pytest.mark.parametrize("cause", REFUSED)
def test_anything_else_is_refused_before_onnx_runtime_sees_it(cause, monkeypatch):
    monkeypatch.delattr("onnxruntime.InferenceSession")
    with pytest.raises(ValueError, match=cause):
        Graph(REFUSED[cause])


def test_a_graph_of_endless_parts_is_refused(monkeypatch):
    monkeypatch.setattr(operators, "MAX_FIELDS", 1000)
    with pytest.raises(ValueError, match="more than 1,000 parts"):
        Graph(PLAIN + b"\x08\x0a" * 1000)


@pytest.mark.parametrize("first", [node("Expand", "x", "n", out="v"), node("ConstantOfShape", "n", out="v")])
def test_a_small_graph_cannot_take_much_memory(first):
    shape = numpy_helper.from_array(np.array([1, 600_000_000]), "n")
    hungry = Graph(model(first, node("ReduceSum", "v", out="w"), ADD, weights=[shape]), name="m.gest")
    with pytest.raises(ModelError, match=r"m\.gest: has a graph that cannot run.*smaller than requested"):
        hungry(ONE)
    assert Graph(PLAIN)(ONE) == 3


def test_an_answer_of_the_wrong_shape_is_an_error():
    with pytest.raises(ModelError, match=r"gives float32 shaped \(1, 1\)"):
        Graph(PLAIN, width=4)(ONE)


@settings(max_examples=400)
@given(st.sampled_from([PLAIN, *REFUSED.values()]), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255))))
def test_what_passes_holds_nothing_forbidden_when_onnx_itself_reads_it(original, edits):
    data = bytearray(original)
    for position, byte in edits[:3]:
        data[position % len(data)] = byte
    try:
        operators.check(bytes(data))
    except ValueError:
        return
    try:
        parsed = onnx.ModelProto.FromString(bytes(data))
    except Exception:  # Then ONNX Runtime cannot read it either.
        return
    attributes = [attribute for each in parsed.graph.node for attribute in each.attribute]
    tensors = [*parsed.graph.initializer, *(attribute.t for attribute in attributes)]
    assert not any(tensor.external_data or tensor.data_location for tensor in tensors)
    assert not any(attribute.HasField("g") or attribute.HasField("sparse_tensor") for attribute in attributes)
    assert {each.domain for each in parsed.graph.node} <= {"", "ai.onnx"}
    assert not parsed.functions
    assert not parsed.graph.sparse_initializer
