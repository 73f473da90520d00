"""An embedding model in ONNX form: its files, its tokenizer and its pooling."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import coerce
from forjinn_spec.checks.subject import Missing
from forjinn_spec.extras import remedy_for_extra
from forjinn_spec.judges.loading import valid_unicode
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import brief, listing

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WINDOW_TOKENS = 256  # The length that the default model was trained for.
_POOLED_OUTPUT = "sentence_embedding"  # The output of a model that does its own pooling.
_POOLING_FILE = "1_Pooling/config.json"
_POOLINGS = ("mean", "cls", "max", "lasttoken", "weightedmean", "mean_sqrt_len_tokens")
# Older files have a flag for each pooling, and some flags are named differently.
_POOLING_OF_FLAG = {
    "mean_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
    "weightedmean_tokens": "weightedmean",
}


class ModelFiles(NamedTuple):
    """The files of a model, in a folder or on the Hugging Face hub."""

    model: str  # The folder, or the name on the hub.
    offline: bool  # Use only what has been downloaded.

    def path(self, name: str) -> str:
        from huggingface_hub import hf_hub_download

        if Path(self.model).is_dir():
            return str(Path(self.model, name))
        return str(hf_hub_download(self.model, name, local_files_only=self.offline))

    def optional_path(self, name: str) -> str | None:
        """The path of a file that only some models have."""
        from huggingface_hub.errors import EntryNotFoundError

        if self.model == DEFAULT_MODEL:  # It has none of them, and asking the hub takes time.
            return None
        try:
            path = self.path(name)
        except EntryNotFoundError:
            return None
        return path if Path(path).is_file() else None


class OnnxModel:
    """A loaded model, which turns a text into a vector."""

    def __init__(self, files: ModelFiles) -> None:
        try:
            import huggingface_hub  # noqa: F401
            import onnxruntime
            import tokenizers  # noqa: F401
        except ImportError:
            raise Missing("no embedding model is installed", remedy_for_extra("embeddings")) from None

        self._name = files.model
        try:
            graph_path = files.path("onnx/model.onnx")
            files.optional_path("onnx/model.onnx_data")  # A large model's weights, which are read beside its graph.
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(graph_path, providers=["CPUExecutionProvider"])
            self._tokenizer = _tokenizer_from(files.path("tokenizer.json"))
            self._before, self._after = _special_tokens(self._tokenizer)
            poolings = poolings_in(files.optional_path(_POOLING_FILE))
        except Exception as error:  # Three libraries, each with errors of its own.
            message = f"the embedding model {self._name} cannot be loaded: {brief(str(error), 200)}"
            remedy = "it needs onnx/model.onnx and tokenizer.json, and the network the first time"
            raise NoVerdict(message, remedy) from None
        if len(poolings) != 1 or poolings[0] not in _POOLINGS:
            message = f"the pooling in {_POOLING_FILE} of the embedding model {self._name} is not supported"
            raise NoVerdict(message, f"choose a model with one of {listing(_POOLINGS, 'or')}")
        self._pooling = poolings[0]

    def embedding(self, text: str) -> list[float]:
        """The text's vector. A long text is read in windows, which count by their length."""
        import numpy

        windows = self._windows(valid_unicode(text))
        try:
            vectors = [self._vector_of(window) for window in windows]
        except Exception as error:  # ONNX Runtime's errors share no base class.
            message = f"the embedding model {self._name} cannot be run: {brief(str(error), 200)}"
            raise NoVerdict(message, "choose a sentence embedding model under `embeddings` in forjinn.yaml") from None
        weights = [len(window) for window in windows]
        return list(numpy.average(vectors, axis=0, weights=weights).tolist())

    def _windows(self, text: str) -> list[list[int]]:
        """The text's tokens in pieces that the model can take, each between the special tokens."""
        tokens = list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        room = _WINDOW_TOKENS - len(self._before) - len(self._after)
        starts = range(0, max(len(tokens), 1), room)
        return [self._before + tokens[start : start + room] + self._after for start in starts]

    def _vector_of(self, window: list[int]) -> Any:
        import numpy

        available = {
            "input_ids": window,
            "attention_mask": [1] * len(window),
            "token_type_ids": [0] * len(window),
            "position_ids": list(range(len(window))),
        }
        names = [model_input.name for model_input in self._session.get_inputs() if model_input.name in available]
        batch = {name: numpy.array([available[name]], dtype=numpy.int64) for name in names}
        if any(output.name == _POOLED_OUTPUT for output in self._session.get_outputs()):
            return self._session.run([_POOLED_OUTPUT], batch)[0][0]
        output = self._session.run(None, batch)[0][0]
        if output.ndim != 2:
            raise ValueError("it gives no vector for each token")
        return pooled(output, self._pooling)


def pooled(token_vectors: Any, pooling: str) -> Any:
    """One vector from those of a window's tokens."""
    import numpy

    match pooling:
        case "cls":
            return token_vectors[0]
        case "lasttoken":
            return token_vectors[-1]
        case "max":
            return token_vectors.max(axis=0)
        case "weightedmean":
            return numpy.average(token_vectors, axis=0, weights=range(1, len(token_vectors) + 1))
        case _:  # The two other means differ only in length, which a cosine ignores.
            return token_vectors.mean(axis=0)


def poolings_in(path: str | None) -> list[str]:
    """The poolings that a sentence-transformers file names. Without a file it is the mean."""
    if path is None:
        return ["mean"]
    config = coerce.mapping(json.loads(Path(path).read_text("utf-8")))
    named = config.get("pooling_mode")
    if isinstance(named, list):
        return [coerce.text(name) for name in named]
    if named:
        return [coerce.text(named)]
    prefix = "pooling_mode_"
    flags = [key.removeprefix(prefix) for key, is_on in config.items() if key.startswith(prefix) and is_on]
    return [_POOLING_OF_FLAG.get(flag, flag) for flag in flags]


def _tokenizer_from(path: str) -> Any:
    """A tokenizer that neither pads nor cuts."""
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0 on, only a compiled one encodes.
        tokenizer.padding = None
        tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The tokens that the model expects before a text, and those after it."""
    bare = list(tokenizer.encode("a", add_special_tokens=False).ids)
    whole = list(tokenizer.encode("a").ids)
    start = whole.index(bare[0])
    return whole[:start], whole[start + len(bare) :]
