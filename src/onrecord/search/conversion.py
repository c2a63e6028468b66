"""Builds an 8-bit ONNX graph from a BERT model's safetensors, so that none needs torch.

Many models are published without ONNX files. The graph uses onnxruntime's fused operators, takes
one unpadded text, and gives token vectors or, for a cross-encoder, one score.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

_RUNTIME = "com.microsoft"
# Seven bits: without VNNI, an x86 processor saturates when it adds two eight-bit products.
_WEIGHT_RANGE = 63


def is_convertible(config: Mapping[str, Any]) -> bool:
    """Return whether a model's config is of a BERT with GELU and absolute positions."""
    positions = config.get("position_embedding_type", "absolute")
    return (config.get("model_type"), config.get("hidden_act"), positions) == (
        "bert",
        "gelu",
        "absolute",
    )


def convert(config: Mapping[str, Any], weights: Weights) -> bytes:
    """Return the serialised ONNX graph for a BERT model's config and weights."""
    graph = _Graph(config, {name.removeprefix("bert."): w for name, w in weights.items()})
    hidden = graph.embeddings()
    for number in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{number}")
    return graph.finished(graph.score(hidden) if "classifier.weight" in weights else hidden)


class _Graph:
    """An ONNX graph builder. Methods that add nodes return the name of their result."""

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        """Add the sum of the word, token type and position embeddings."""
        words = self._weight("embeddings.word_embeddings.weight")
        scales = np.abs(words).max(axis=1, keepdims=True).clip(1e-9) / 127
        rows = self._node("Gather", np.rint(words / scales).astype(np.int8), "input_ids")
        rows = self._node("Cast", rows, to=TensorProto.FLOAT)
        rows = self._node("Mul", rows, self._node("Gather", scales, "input_ids"))
        types = self._weight("embeddings.token_type_embeddings.weight")
        rows = self._node("Add", rows, self._node("Gather", types, "token_type_ids"))
        length = self._node("Shape", "input_ids", start=1)
        table = self._weight("embeddings.position_embeddings.weight")[None]
        positions = self._node("Slice", table, np.array([0]), length, np.array([1]))
        return self._normalised(rows, positions, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        """Add one encoder layer: self-attention, then the feed-forward block."""
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        joined = self._quantised_dense(hidden, *parts)
        split = [f"{joined}.{part}" for part in "qkv"]
        self._nodes.append(helper.make_node("Split", [joined], split, axis=2))
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *split, domain=_RUNTIME, num_heads=heads)
        attended = self._quantised_dense(attended, f"{name}.attention.output.dense")
        hidden = self._normalised(attended, hidden, f"{name}.attention.output")
        inner = self._quantised_dense(hidden, f"{name}.intermediate.dense")
        outer = self._quantised_dense(
            self._node("Gelu", inner, domain=_RUNTIME), f"{name}.output.dense"
        )
        return self._normalised(outer, hidden, f"{name}.output")

    def score(self, hidden: str) -> str:
        """Add a cross-encoder's pooler and classifier."""
        first = self._node("Gather", hidden, np.array(0), axis=1)
        pooled = self._node("Tanh", self._float_dense(first, "pooler.dense"))
        return self._float_dense(pooled, "classifier")

    def finished(self, result: str) -> bytes:
        """Return the serialised model, with `result` as its output."""
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())

    def _quantised_dense(self, hidden: str, *names: str) -> str:
        """Add the named linear layers as one quantised product, with their outputs joined."""
        matrix = np.concatenate([self._weight(f"{name}.weight") for name in names]).T
        bias = np.concatenate([self._weight(f"{name}.bias") for name in names])
        scales = np.abs(matrix).max(axis=0).clip(1e-9) / _WEIGHT_RANGE
        quantised = np.rint(matrix / scales).astype(np.int8)
        return self._node(
            "DynamicQuantizeMatMul", hidden, quantised, scales, "", bias, domain=_RUNTIME
        )

    def _float_dense(self, hidden: str, name: str) -> str:
        return self._node("Gemm", hidden, *self._weight_and_bias(name), transB=1)

    def _normalised(self, hidden: str, skip: str, name: str) -> str:
        """Add a residual connection followed by layer normalisation."""
        given = (hidden, skip, *self._weight_and_bias(f"{name}.LayerNorm"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("SkipLayerNormalization", *given, domain=_RUNTIME, epsilon=epsilon)

    def _weight_and_bias(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32, copy=False)

    def _node(self, operator: str, *given: str | NDArray[Any], **attributes: Any) -> str:
        inputs = [item if isinstance(item, str) else self._constant(item) for item in given]
        result = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name
