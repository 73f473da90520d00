"""Embeddings and a tiny vector index for the lab's document store."""

import base64
import re
import struct
import zlib

VECTORS = []


def embed(text):
    vector = [0.0] * 512
    for word in re.findall(r"\w{4,}", str(text).lower()):
        vector[zlib.crc32(word[:5].encode()) % 512] += 1.0
    vector[0] += 0.01
    return vector


def embeddings(body):
    texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
    vectors = [embed(t) for t in texts]
    if body.get("encoding_format") == "base64":
        vectors = [base64.b64encode(struct.pack("<512f", *v)).decode() for v in vectors]
    data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
    return {"object": "list", "data": data, "model": body["model"], "usage": {"prompt_tokens": 1, "total_tokens": 1}}


def vector_index(path, body):
    if "upsert" in path:
        VECTORS.extend(body)
        return "Success"
    scored = [
        row | {"score": sum(a * b for a, b in zip(row["vector"], body["vector"], strict=False))} for row in VECTORS
    ]
    return sorted(scored, key=lambda row: -row["score"])[:2]
