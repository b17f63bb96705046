"""What an ONNX graph may hold: standard operators that run once each, on weights stored inside it.

The graph is walked as bare protobuf, since recognition does not install `onnx`. Field numbers are onnx.proto's.
"""

from collections.abc import Iterator

MAX_FIELDS = 1_000_000
"""GestFormer's graphs have a few tens of thousands."""
INNER = {
    ("model", 7): "graph",
    ("graph", 1): "node",
    ("graph", 5): "tensor",
    ("node", 5): "attribute",
    ("attribute", 5): "tensor",
    ("attribute", 10): "tensor",
}
REFUSED = {
    ("tensor", 13): "weights in another file",
    ("tensor", 14): "weights in another file",
    ("model", 20): "a training graph",
    ("model", 25): "functions of its own",
    ("attribute", 6): "a loop or a branch",
    ("attribute", 11): "a loop or a branch",
    ("graph", 15): "sparse weights",
    ("attribute", 22): "sparse weights",
    ("attribute", 23): "sparse weights",
}
OP_TYPE, DOMAIN = ("node", 4), ("node", 7)
TEXT_OPERATORS = b"String", b"Regex"
"""No network needs them, and StringNormalizer opens the locale that the graph names."""


def check(model: bytes) -> None:
    """Raise ValueError if running `model` could do anything but arithmetic."""
    for count, (field, value) in enumerate(_walk("model", memoryview(model))):
        if count == MAX_FIELDS:
            raise ValueError(f"a graph has more than {MAX_FIELDS:,} parts")
        if field in REFUSED and (isinstance(value, memoryview) or value):
            raise ValueError(f"a graph has {REFUSED[field]}, which is not allowed")
        if field in (OP_TYPE, DOMAIN) and isinstance(value, memoryview):
            name = bytes(value[:40])
            if name.startswith(TEXT_OPERATORS) if field == OP_TYPE else name not in (b"", b"ai.onnx"):
                raise ValueError(f"a graph has an operator that is not allowed: {str(name)[1:]}")


def _walk(kind: str, message: memoryview) -> Iterator[tuple[tuple[str, int], int | memoryview]]:
    """Each field of `message`, and of the messages in it that can hold an operator or a weight."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        field, wire = (kind, tag >> 3), tag & 7
        # Protobuf drops a tag's bits past 32, and would see another field than this does.
        if tag >> 32 or wire not in (0, 1, 2, 5):
            raise ValueError("a graph is not ONNX")
        number, position = _varint(message, position) if wire in (0, 2) else (8 if wire == 1 else 4, position)
        if wire == 0:
            yield field, number
            continue
        value, position = message[position : position + number], position + number
        yield field, value
        if wire == 2 and field in INNER:
            yield from _walk(INNER[field], value)


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[start : start + 10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    raise ValueError("a graph is not ONNX")
