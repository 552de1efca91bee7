"""Trained networks to ONNX, checked against torch, and back."""

import copy
import dataclasses
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxscript.optimizer
import torch
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper
from torch import Tensor, nn

from unshade.errors import ModelError
from unshade.models.network_file import KEY, Card
from unshade.training.network import OUTPUTS, Corrector, Shape
from unshade.training.shortcut import add_shortcut, all_weights


class _Outputs(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, photo: Tensor, hint: Tensor) -> tuple[Tensor, ...]:
        out = self.network(photo, hint)
        if isinstance(out, Tensor):
            return (out,)
        logits = (getattr(out, name) for name in ("mask", *OUTPUTS))
        return out.clean, *(x.sigmoid() for x in logits if x is not None)


def _output_names(shape: Shape | None) -> list[str]:
    if shape is None:
        return ["clean"]
    return ["clean", "mask", *(name for name in OUTPUTS if getattr(shape, name))]


def export(
    network: nn.Module, path: Path, *, tasks: Sequence[str], size: int, compact: bool = False
) -> None:
    """Write a network for `--model`.

    A `Corrector` takes any multiple of 32 pixels. Any other module must map a size x size
    (photo, hint) to the clean picture. `compact` stores the large weights in 8 bits.
    """
    module = _Outputs(copy.deepcopy(network)).cpu().float().eval()
    shape = network.shape if isinstance(network, Corrector) else None
    packed = _round_weights(module) if compact else {}
    model = _trace(module, _example(shape, 64, 96) if shape else _example(None, size, size), shape)
    _store_rounded(model, packed)
    card = Card(list(tasks), size, dataclasses.asdict(shape) if shape else None)
    helper.set_model_props(model, {KEY: card.dump()})
    _check(model.SerializeToString(), module, _example(shape, size, size))
    if shape and shape.refine and shape.score and not shape.additive:
        add_shortcut(model.graph, glances=shape.glances)
    path.write_bytes(model.SerializeToString())


def load_corrector(path: Path) -> tuple[Corrector, Card]:
    """An exported compact network, back in torch for more training."""
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except (OSError, DecodeError) as error:
        raise ModelError(f"cannot read the model {path}: {error}") from error
    card = Card.parse({entry.key: entry.value for entry in model.metadata_props}, path)
    if card.shape is None:
        raise ModelError(f"{path} is not the compact network, so training cannot start from it")
    card.shape["widths"] = tuple(card.shape["widths"])
    network = Corrector(Shape(**card.shape), pretrained=False)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in all_weights(model.graph)}
    for name, tensor in _Outputs(network).state_dict().items():
        if tensor.is_floating_point():
            values = stored[name] if name in stored else stored[f"{name}.q"] * stored[f"{name}.s"]
            # Format 1's head has three more channels, of an output that is no longer used.
            tensor.copy_(torch.tensor(values[: len(tensor)]))
    return network, card


def _example(shape: Shape | None, height: int, width: int) -> tuple[Tensor, Tensor]:
    photo = torch.rand(1, 3, height // 8, width // 8, generator=torch.Generator().manual_seed(0))
    photo = nn.functional.interpolate(photo, (height, width), mode="bilinear")
    return photo, torch.zeros(1, shape.hints if shape else 1, height, width)


def _trace(
    module: nn.Module, example: tuple[Tensor, Tensor], shape: Shape | None
) -> onnx.ModelProto:
    free = {2: 32 * torch.export.Dim("rows"), 3: 32 * torch.export.Dim("columns")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            example,
            input_names=["photo", "hint"],
            output_names=_output_names(shape),
            dynamic_shapes=(free, free) if shape else None,
            opset_version=18,
            optimize=False,  # it would fold the batch norms, and training could not go on
            verbose=False,
        )
    assert program is not None
    weights = set(program.model.graph.initializers.values())
    onnxscript.optimizer.inline(program.model)
    onnxscript.optimizer.fold_constants(
        program.model, should_fold=lambda node: False if weights & set(node.inputs) else None
    )
    onnxscript.optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.initializer, *graph.input, *graph.output):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained
    del graph.value_info[:]
    return model


def _round_weights(module: nn.Module) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Round large weights in place to 255 levels an output channel; return levels and steps."""
    packed = {}
    for name, weight in module.state_dict().items():
        if weight.ndim > 1 and weight.numel() > 12_000 and weight.shape[1] > 1:
            step = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(1e-9) / 127
            levels = (weight / step).round()
            weight.copy_(levels * step)
            packed[name] = levels.to(torch.int8).numpy(), step.numpy()
    return packed


def _store_rounded(
    model: onnx.ModelProto, packed: dict[str, tuple[np.ndarray, np.ndarray]]
) -> None:
    """The runtime multiplies these out once, as it loads; the arithmetic stays in float32."""
    graph = model.graph
    for tensor in [tensor for tensor in graph.initializer if tensor.name in packed]:
        name = tensor.name
        levels, step = packed[name]
        tensor.CopyFrom(numpy_helper.from_array(levels, f"{name}.q"))
        graph.initializer.append(numpy_helper.from_array(step, f"{name}.s"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.f", f"{name}.s"], [name]))
        graph.node.insert(0, helper.make_node("Cast", [f"{name}.q"], [f"{name}.f"], to=1))


def _check(data: bytes, module: nn.Module, example: tuple[Tensor, Tensor]) -> None:
    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    feed = {"photo": example[0].numpy(), "hint": example[1].numpy()}
    with torch.no_grad():
        for expected, found in zip(module(*example), session.run(None, feed), strict=True):
            if not np.allclose(found, expected.numpy(), rtol=2e-3, atol=2e-3):
                raise ModelError("the exported network does not give torch's result")
