"""Embedding models: on this machine through ONNX Runtime, or behind an OpenAI-style server."""

import json
import math
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forjinn_spec import coerce
from forjinn_spec.agents.recordings import FORMAT, RECORD_AGAIN, RecordedJudgement, Recordings
from forjinn_spec.checks.subject import Missing
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import brief

if TYPE_CHECKING:
    from forjinn_spec.judges.openai import OpenAIServer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WINDOW = 256  # The length that the default model was trained for.


def cosine(first: Sequence[float], second: Sequence[float]) -> float:
    size = math.hypot(*first) * math.hypot(*second)
    if len(first) != len(second) or not 0 < size < math.inf:
        raise NoVerdict("the embedding model gave no usable vector", "check `embeddings` in forjinn.yaml")
    return sum(a * b for a, b in zip(first, second, strict=True)) / size


class LocalEmbedder:
    """`model` is a name on the Hugging Face hub, or a folder; either holds onnx/model.onnx and tokenizer.json."""

    def __init__(self, model: str, offline: bool) -> None:
        self._model, self._offline, self._lock = model or DEFAULT_MODEL, offline, threading.Lock()
        self._loaded: tuple[Any, Any] | NoVerdict | None = None
        self._vector = lru_cache(maxsize=1024)(self._embed)

    def similarity(self, first: str, second: str) -> float:
        with self._lock:
            return cosine(self._vector(first), self._vector(second))

    def _load(self) -> tuple[Any, Any] | NoVerdict:
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer
        except ImportError:
            remedy = 'install the extra `embeddings`: pip install ".[embeddings]"'
            raise Missing("no embedding model is installed", remedy) from None

        def file(name: str) -> str:
            if Path(self._model).is_dir():
                return str(Path(self._model, name))
            return str(hf_hub_download(self._model, name, local_files_only=self._offline))

        try:
            onnxruntime.disable_telemetry_events()
            session = onnxruntime.InferenceSession(file("onnx/model.onnx"), providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(file("tokenizer.json"))
        except Exception as error:  # Three libraries, each with errors of its own.
            message = f"the embedding model {self._model} cannot be loaded: {brief(str(error), 200)}"
            return NoVerdict(message, "it needs onnx/model.onnx and tokenizer.json, and the network the first time")
        tokenizer.no_padding()
        tokenizer.enable_truncation(_WINDOW)
        return session, tokenizer

    def _embed(self, text: str) -> list[float]:
        self._loaded = self._loaded or self._load()
        if isinstance(self._loaded, NoVerdict):
            raise NoVerdict(self._loaded.message, self._loaded.remedy)
        import numpy

        session, tokenizer = self._loaded
        encoded, states = tokenizer.encode(text.encode("utf-8", "replace").decode()), []
        for part in (encoded, *encoded.overflowing):  # A long text is read in windows, not cut.
            given = {"input_ids": part.ids, "attention_mask": part.attention_mask, "token_type_ids": part.type_ids}
            inputs = {each.name: numpy.array([given[each.name]], dtype=numpy.int64) for each in session.get_inputs()}
            states.append(session.run(None, inputs)[0][0])
        return list(numpy.concatenate(states).mean(axis=0).tolist())


class RemoteEmbedder:
    """Without a server it replays from the recordings; with both, it records into them."""

    def __init__(
        self, server: "OpenAIServer | None", recordings: Recordings | None, scrub: Callable[[str], str]
    ) -> None:
        self._server, self._recordings, self._scrub = server, recordings, scrub

    def similarity(self, first: str, second: str) -> float:
        texts = [self._scrub(first), self._scrub(second)]
        asked = json.dumps(["similarity", *texts])
        if self._server is None:
            found = self._recordings and self._recordings.judgement(asked)
            if not found or not isinstance(score := coerce.parsed(found.reply), int | float):
                raise NoVerdict("the likeness of these two texts was not recorded", RECORD_AGAIN)
            return score
        rows = coerce.mappings(self._server.call("/embeddings", {"input": texts}).get("data"))
        try:
            one, other = ([float(number) for number in row["embedding"]] for row in rows)
        except (KeyError, TypeError, ValueError):
            one = other = []
        score = round(cosine(one, other), 6)
        if self._recordings:
            self._recordings.save_judgement(
                asked, RecordedJudgement(FORMAT, "embeddings", self._server.model, str(score))
            )
        return score
