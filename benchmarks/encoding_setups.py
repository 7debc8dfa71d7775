"""One set-up of benchmarks/encoding.py, in a process of its own.

The rivals import nothing of newstape's, since ONNX and OpenVINO need an older transformers and so
another environment.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

# name: the backend, and its options
SENTENCE_TRANSFORMERS = {
    "st default": ("torch", {}),
    "st bf16": ("torch", {"dtype": "bfloat16"}),
    "st fp16": ("torch", {"dtype": "float16"}),
    "st onnx": ("onnx", {"file_name": "onnx/model.onnx"}),
    "st onnx int8": ("onnx", {"file_name": "onnx/model_qint8_avx512_vnni.onnx"}),
    # OpenVINO takes bf16 by itself where the processor has it.
    "st openvino": ("openvino", {"file_name": "openvino/openvino_model.xml"}),
    "st openvino int8": (
        "openvino",
        {
            "file_name": "openvino/openvino_model_int8.xml",
            "ov_config": {
                "INFERENCE_PRECISION_HINT": "f32",
                "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
            },
        },
    ),
}


def export(folder):
    """Writes the rivals' ONNX and OpenVINO files, so that no timing includes making them."""
    import nncf
    import openvino
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    onnx = SentenceTransformer(folder, backend="onnx")
    onnx[0].auto_model.save_pretrained(folder)
    export_dynamic_quantized_onnx_model(onnx, "avx512_vnni", folder)
    converted = SentenceTransformer(folder, backend="openvino")[0].auto_model
    converted.save_pretrained(folder)
    compressed = nncf.compress_weights(converted.model, mode=nncf.CompressWeightsMode.INT8_SYM)
    openvino.save_model(
        compressed, f"{folder}/openvino/openvino_model_int8.xml", compress_to_fp16=False
    )


def sentence_transformers(name, folder):
    from sentence_transformers import SentenceTransformer

    backend, options = SENTENCE_TRANSFORMERS[name]
    model = SentenceTransformer(folder, backend=backend, model_kwargs=options)
    return lambda texts, size: model.encode(texts, batch_size=size)


def transformers(name, folder):
    """sentence-transformers' loop, for a machine without it. CLS pooling only."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = torch.float16 if name.endswith("fp16") else torch.float32
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder, dtype=dtype).to(device)

    @torch.inference_mode()
    def encode(texts, size):
        order = np.argsort([-len(text) for text in texts])
        vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
        for start in range(0, len(texts), size):
            rows = order[start : start + size]
            batch = [texts[row] for row in rows]
            inputs = tokenizer(
                batch, padding=True, truncation=True, max_length=512, return_tensors="pt"
            )
            vectors[rows] = model(**inputs.to(device))[0][:, 0].float().cpu().numpy()
        return vectors

    return encode


def newstape(name, folder):
    from models.encoder import load_encoder

    variant = name.removeprefix("newstape").strip()
    encoder = load_encoder(folder, precision=variant if variant in ("half", "full") else "auto")
    if variant == "compiled":
        import torch

        encoder.engine.network = torch.compile(encoder.engine.network, dynamic=True)
    return lambda texts, _: encoder.encode(texts).vectors


def measure(job):
    load = {"st": sentence_transformers, "transformers": transformers, "newstape": newstape}
    encode = load[job["name"].split()[0]](job["name"], job["folder"])
    timings = []
    for size in job["batch_sizes"]:
        if job["warm_up"]:
            encode(job["warm_up"], size)
        started = time.perf_counter()
        vectors = encode(job["texts"], size)
        timings.append((time.perf_counter() - started, size))
    seconds, size = min(timings)
    torch = sys.modules.get("torch")
    on_gpu = torch.cuda.max_memory_allocated() if torch and torch.cuda.is_available() else 0
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    np.savez(job["result"], vectors=vectors, seconds=seconds, size=size, peak=peak, on_gpu=on_gpu)


if __name__ == "__main__":
    if sys.argv[1] == "export":
        export(sys.argv[2])
    else:
        measure(json.loads(Path(sys.argv[1]).read_bytes()))
