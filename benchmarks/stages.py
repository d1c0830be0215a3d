"""Where the time of `analyze_many` goes, and how little the work could take on this core."""

import pkgutil
import time
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import onnx
import onnxruntime
from corpora import corpus, problems
from timing import one_core, race, scoring

from scd_ray.models.folder import read_model

STAGES = {
    "splitting and roles": "scd_ray.models.model.Model._prepare",
    "cutting grams": "scd_ray.models.allpairs.model.cut",
    "describing paragraphs": "scd_ray.models.allpairs.model.Vocabulary.describe",
    "comparing pairs": "scd_ray.models.allpairs.windows.network_inputs",
    "the network": "onnxruntime.InferenceSession.run",
    "decoding": "scd_ray.models.allpairs.model.decide",
}


def shares(score):
    """Of the time, for each stage. A profiler would inflate the stages written in Python."""
    spent = Counter()

    def timed(stage, function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            spent[stage] += time.perf_counter() - started
            return result

        return call

    with ExitStack() as stack:
        for stage, name in STAGES.items():
            stack.enter_context(patch(name, timed(stage, pkgutil.resolve_name(name))))
        timed("all", score)()
    return {stage: spent[stage] / spent["all"] for stage in STAGES}


def multiplications(saved, texts):
    """In all the network's matrix products, counted by running a graph that shows them."""
    graph = onnx.load_from_string(saved.files["network.onnx"])
    sizes = {weight.name: weight.dims[0] for weight in graph.graph.initializer if weight.dims}
    products = [node for node in graph.graph.node if node.op_type in ("MatMul", "Gemm")]
    graph.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in products)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    model, counts = saved.start(), []

    def forward(inputs):
        found = session.run(None, {node.name: inputs[node.name] for node in session.get_inputs()})
        counts.extend(a.size * sizes[n.input[1]] for a, n in zip(found[2:], products, strict=True))
        return found[:2]

    model.forward = forward
    scoring(model, texts)()
    return sum(counts)


def matrix_rate():
    """Multiplications a second, in the runtime that scores."""
    make, side = onnx.helper, 512
    matrix = np.ones((side, side), np.float32)
    graph = make.make_graph(
        [make.make_node("MatMul", ["x", "w"], ["y"])],
        "product",
        *([make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in "xy"),
        [onnx.numpy_helper.from_array(matrix, "w")],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = make.make_model_gen_version(graph, opset_imports=[make.make_opsetid("", 18)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return side**3 / race(lambda: session.run(None, {"x": matrix}), rounds=50)[0]


if __name__ == "__main__":
    texts = ["\n".join(problem.paragraphs) for problem in problems("pan21/validation")]
    files, micro = list(corpus("pan21/validation").glob("problem-*")), 1e6 / len(texts)
    with one_core():
        [reading] = race(lambda: [path.read_bytes() for path in files])
        rate = matrix_rate()
        print(f"{rate / 1e9:.0f} billion multiplications/s; reading: {reading * micro:.0f} µs")
        for name in ("pan21", "general"):
            saved = read_model(name)
            score = scoring(saved.start(), texts)
            [whole] = race(score, rounds=3)
            print(f"{name}: {whole * micro:.0f} µs a document")
            for stage, share in shares(score).items():
                print(f"  {stage:24}{share:5.0%}")
            limit = reading + multiplications(saved, texts) / rate
            print(f"  the limit: {limit * micro:.0f} µs; this takes {whole / limit:.1f} times that")
