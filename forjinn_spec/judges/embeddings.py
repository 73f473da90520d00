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
from forjinn_spec.judges.loading import LazyModel, valid_unicode
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import brief

if TYPE_CHECKING:
    from forjinn_spec.judges.openai import OpenAIServer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WINDOW_TOKENS = 256  # The length that the default model was trained for.


def cosine(first: Sequence[float], second: Sequence[float]) -> float:
    """The cosine of the angle between two vectors."""
    norms = math.hypot(*first) * math.hypot(*second)
    if len(first) != len(second) or not 0 < norms < math.inf:
        raise _no_usable_vector()
    return sum(a * b for a, b in zip(first, second, strict=True)) / norms


def _no_usable_vector() -> NoVerdict:
    return NoVerdict("the embedding model gave no usable vector", "check `embeddings` in forjinn.yaml")


class LocalEmbedder:
    """An embedding model on this machine.

    `model` is a name on the Hugging Face hub, or a folder; either holds onnx/model.onnx and tokenizer.json.
    """

    def __init__(self, model: str, offline: bool) -> None:
        self._model = model or DEFAULT_MODEL
        self._offline = offline
        self._lock = threading.Lock()
        self._session_and_tokenizer = LazyModel(self._load)
        self._cached_embedding = lru_cache(maxsize=1024)(self._embedding)

    def similarity(self, first: str, second: str) -> float:
        with self._lock:
            return cosine(self._cached_embedding(first), self._cached_embedding(second))

    def _load(self) -> tuple[Any, Any]:
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer
        except ImportError:
            remedy = 'install the extra `embeddings`: pip install ".[embeddings]"'
            raise Missing("no embedding model is installed", remedy) from None

        def path_of(name: str) -> str:
            if Path(self._model).is_dir():
                return str(Path(self._model, name))
            return str(hf_hub_download(self._model, name, local_files_only=self._offline))

        try:
            onnxruntime.disable_telemetry_events()
            session = onnxruntime.InferenceSession(path_of("onnx/model.onnx"), providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(path_of("tokenizer.json"))
        except Exception as error:  # Three libraries, each with errors of its own.
            message = f"the embedding model {self._model} cannot be loaded: {brief(str(error), 200)}"
            remedy = "it needs onnx/model.onnx and tokenizer.json, and the network the first time"
            raise NoVerdict(message, remedy) from None
        tokenizer.no_padding()
        tokenizer.enable_truncation(_WINDOW_TOKENS)
        return session, tokenizer

    def _embedding(self, text: str) -> list[float]:
        """The mean of the vectors of all the text's tokens. A long text is read in windows, not cut."""
        session, tokenizer = self._session_and_tokenizer.get()
        import numpy  # Only after loading, which says how to install it.

        encoded = tokenizer.encode(valid_unicode(text))
        token_vectors = []
        for window in (encoded, *encoded.overflowing):
            available = {
                "input_ids": window.ids,
                "attention_mask": window.attention_mask,
                "token_type_ids": window.type_ids,
            }
            names = [model_input.name for model_input in session.get_inputs()]
            batch = {name: numpy.array([available[name]], dtype=numpy.int64) for name in names}
            hidden_states = session.run(None, batch)[0]
            token_vectors.append(hidden_states[0])
        return list(numpy.concatenate(token_vectors).mean(axis=0).tolist())


class RemoteEmbedder:
    """An embedding model on a server.

    Without a server it replays from the recordings; with both, it records into them. `scrub` removes secrets.
    """

    def __init__(
        self, server: "OpenAIServer | None", recordings: Recordings | None, scrub: Callable[[str], str]
    ) -> None:
        self._server = server
        self._recordings = recordings
        self._scrub = scrub

    def similarity(self, first: str, second: str) -> float:
        texts = [self._scrub(first), self._scrub(second)]
        recording_key = json.dumps(["similarity", *texts])
        if self._server is None:
            return self._replay(recording_key)
        response = self._server.call("/embeddings", {"input": texts})
        score = round(cosine(*_two_vectors(response)), 6)
        if self._recordings:
            judgement = RecordedJudgement(FORMAT, method="embeddings", model=self._server.model, reply=str(score))
            self._recordings.save_judgement(recording_key, judgement)
        return score

    def _replay(self, recording_key: str) -> float:
        judgement = self._recordings.judgement(recording_key) if self._recordings else None
        score = coerce.parsed(judgement.reply) if judgement else None
        if not isinstance(score, int | float):
            raise NoVerdict("the likeness of these two texts was not recorded", RECORD_AGAIN)
        return score


def _two_vectors(response: dict[str, Any]) -> tuple[list[float], list[float]]:
    try:
        first_row, second_row = coerce.mappings(response.get("data"))
        first = [float(number) for number in first_row["embedding"]]
        second = [float(number) for number in second_row["embedding"]]
    except (KeyError, TypeError, ValueError):
        raise _no_usable_vector() from None
    return first, second
