"""Rebuild rtau/assets/networks from Google's files: python scripts/networks.py [FOLDER]

The files come from the installed mediapipe==0.10.14. The detectors are copied. The attention mesh has three operations
that stock LiteRT lacks, so it is cut in two around them, and `rtau.face.mesh` does their work.
"""

import copy
import hashlib
import json
import sys
from importlib.metadata import distribution
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

SOURCES = {
    "face_detection_short_range": "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    "face_detection_full_range_sparse": "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    "face_landmark_with_attention": "e06a804e0144f9929eda782122916b35d60c697c3c9344013ca2bbe76a6ce2b4",
}
# Tensors of the attention mesh.
PICTURE, MESH, FEATURE_MAP, PRESENCE, WHOLE_ACTIVATIONS = 0, 186, 35, 710, 169
PATCHES = [199, 200, 201]  # the lips, the person's right eye and their left
DETAILS = [684, 687, 693, 690, 696]  # the points of the lips, of both eyes and of both irises
DETAIL_ACTIVATIONS = [603, 605, 607, 609, 611]
TRANSFORMS = slice(192, 195)  # the operators that place the patches
OPERATORS = schema.BuiltinOperator


def original(name: str) -> bytes:
    modules = Path(str(distribution("mediapipe").locate_file("mediapipe/modules")))
    content = next(modules.glob(f"*/{name}.tflite")).read_bytes()
    if hashlib.sha256(content).hexdigest() != SOURCES[name]:
        sys.exit(f"{name} has the wrong SHA-256; install mediapipe==0.10.14")
    return content


def part(whole: schema.ModelT, inputs: list[int], outputs: list[int]) -> schema.ModelT:
    """Only the operators, tensors and weights that lead from `inputs` to `outputs`."""
    model = copy.deepcopy(whole)
    graph, needed, operators = model.subgraphs[0], {*inputs, *outputs}, []
    for operator in reversed(graph.operators):
        if operator.outputs[0] in needed and operator.outputs[0] not in inputs:
            operators.insert(0, operator)
            needed.update(operator.inputs.tolist())
    tensors = sorted(needed)
    codes = sorted({operator.opcodeIndex for operator in operators})
    buffers = sorted({0, *(graph.tensors[at].buffer for at in tensors)})
    for operator in operators:
        operator.inputs, operator.outputs = (
            [*map(tensors.index, ends)] for ends in (operator.inputs, operator.outputs)
        )
        operator.opcodeIndex = codes.index(operator.opcodeIndex)
    graph.operators, graph.tensors = operators, [graph.tensors[at] for at in tensors]
    graph.inputs, graph.outputs = [*map(tensors.index, inputs)], [*map(tensors.index, outputs)]
    for tensor in graph.tensors:
        tensor.buffer = buffers.index(tensor.buffer)
    model.operatorCodes, model.buffers = (
        [model.operatorCodes[at] for at in codes],
        [model.buffers[at] for at in buffers],
    )
    model.metadata = model.metadataBuffer = model.signatureDefs = None
    return model


def added(model: schema.ModelT, shape: list[int], values: list[int] | None = None, **fields: object) -> int:
    """A new tensor, which is constant if it has `values`."""
    if values is not None:
        model.buffers.append(schema.BufferT(np.array(values, np.int32).view(np.uint8)))
        fields |= {"type": schema.TensorType.INT32, "buffer": len(model.buffers) - 1}
    model.subgraphs[0].tensors.append(schema.TensorT(shape, **fields))
    return len(model.subgraphs[0].tensors) - 1


def operation(model: schema.ModelT, code: int, inputs: list[int], outputs: list[int], *options: object) -> object:
    model.operatorCodes.append(schema.OperatorCodeT(code, builtinCode=code))
    return schema.OperatorT(len(model.operatorCodes) - 1, inputs, outputs, *options)


def taking_bytes(model: schema.ModelT) -> schema.ModelT:
    """Let the network scale its picture from 0-255 to 0-1 itself, so that a crop can be drawn straight into it."""
    graph = model.subgraphs[0]
    scaling = schema.QuantizationParametersT(scale=[1 / 255], zeroPoint=[0])
    pixels = added(model, graph.tensors[graph.inputs[0]].shape, type=schema.TensorType.UINT8, quantization=scaling)
    graph.operators.insert(0, operation(model, OPERATORS.DEQUANTIZE, [pixels], graph.inputs))
    graph.inputs = [pixels]
    return model


def taking_one_array(model: schema.ModelT) -> schema.ModelT:
    """Stack the inputs, since each array that is fetched from a network has its cost."""
    graph, count = model.subgraphs[0], len(model.subgraphs[0].inputs)
    stack = added(model, [count, *graph.tensors[graph.inputs[0]].shape[1:]])
    options = schema.BuiltinOptions.SplitOptions, schema.SplitOptionsT(count)
    graph.operators.insert(0, operation(model, OPERATORS.SPLIT, [added(model, [], [0]), stack], graph.inputs, *options))
    graph.inputs = [stack]
    return model


def reshaped(model: schema.ModelT, tensor: int, *shape: int) -> int:
    out = added(model, list(shape))
    target = added(model, [len(shape)], list(shape))
    model.subgraphs[0].operators.append(operation(model, OPERATORS.RESHAPE, [tensor, target], [out]))
    return out


def joined(model: schema.ModelT, tensors: list[int]) -> int:
    """One flat tensor with the values of them all."""
    graph = model.subgraphs[0]
    sizes = [int(np.prod(graph.tensors[each].shape)) for each in tensors]
    flat = [reshaped(model, each, size) for each, size in zip(tensors, sizes, strict=True)]
    if len(flat) == 1:
        return flat[0]
    options = schema.BuiltinOptions.ConcatenationOptions, schema.ConcatenationOptionsT(0)
    graph.operators.append(operation(model, OPERATORS.CONCATENATION, flat, [added(model, [sum(sizes)])], *options))
    return len(graph.tensors) - 1


def with_wide_slopes(model: schema.ModelT) -> schema.ModelT:
    """Repeat each PReLU's slopes along a row, so that XNNPACK makes a call for each row rather than for each pixel."""
    graph = model.subgraphs[0]
    makers = {each.outputs[0]: each for each in graph.operators}
    for each in graph.operators:
        if model.operatorCodes[each.opcodeIndex].deprecatedBuiltinCode == OPERATORS.PRELU:
            _, _, width, depth = graph.tensors[each.inputs[0]].shape
            slopes, stored = graph.tensors[each.inputs[1]], graph.tensors[makers[each.inputs[1]].inputs[0]]
            if width >= 8:
                model.buffers[stored.buffer].data = np.tile(model.buffers[stored.buffer].data, width)
                slopes.shape = stored.shape = [1, width, depth]
    return model


def first_half(whole: schema.ModelT) -> schema.ModelT:
    model = taking_bytes(with_wide_slopes(part(whole, [PICTURE], [PRESENCE, MESH, FEATURE_MAP, WHOLE_ACTIVATIONS])))
    outputs = model.subgraphs[0].outputs
    outputs[1], outputs[3] = reshaped(model, outputs[1], 468, 3), joined(model, outputs[3:])
    return model


def second_half(whole: schema.ModelT) -> schema.ModelT:
    model = taking_one_array(with_wide_slopes(part(whole, PATCHES, DETAILS + DETAIL_ACTIVATIONS)))
    graph = model.subgraphs[0]
    graph.outputs = [joined(model, graph.outputs[: len(DETAILS)]), joined(model, graph.outputs[len(DETAILS) :])]
    return model


def packed(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def patches(whole: schema.ModelT) -> bytes:
    """For each patch, the two landmarks that level it and the landmarks that it refines."""
    options = [
        flexbuffers.Loads(np.array(each.customOptions).tobytes()) for each in whole.subgraphs[0].operators[TRANSFORMS]
    ]
    listed = [
        {"level": [each["left_rotation_idx"], each["right_rotation_idx"]], "points": each["subset_idxs"]}
        for each in options
    ]
    return json.dumps(listed).encode()


def build() -> dict[str, bytes]:
    near, far, attention = map(original, SOURCES)
    whole = schema.ModelT.InitFromPackedBuf(attention, 0)
    return {
        "near.tflite": near,
        "far.tflite": far,
        "mesh.tflite": packed(first_half(whole)),
        "details.tflite": packed(second_half(whole)),
        "patches.json": patches(whole),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "rtau" / "assets" / "networks"
    for file, content in build().items():
        (folder / file).write_bytes(content)
        print(hashlib.sha256(content).hexdigest(), file)
