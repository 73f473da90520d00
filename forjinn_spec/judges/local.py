"""The local judge: an entailment model on the CPU. docs/judges.md gives its accuracy, and how it was measured."""

import math
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from forjinn_spec.checks.judged.inputs import numbered, sentences
from forjinn_spec.checks.subject import Entailment, Missing
from forjinn_spec.judges.client import now
from forjinn_spec.judges.windows import stems, tidy, windows
from forjinn_spec.model import JudgeCall, NoVerdict
from forjinn_spec.text import brief

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
VERSION = "sentences-1"
_WINDOW_TOKENS = 200
_WINDOWS_READ = 4
_OVERLAP_WEIGHT, _BAR = 12, 10.5
_SAME_SUBJECT = 0.4  # These models call unrelated sentences contradictory, so some words must be shared.
_SMALL_TALK = re.compile(
    r"(?i)\W*(?:(?:oh|well|yes|yeah|no|hmm|wow)\W+)*(?:i(?:'m| am) (?:not (?:\w+ )?sure|sorry|glad|happy)"
    r"|i (?:do not|don't) (?:know|have)|that(?:'s| is| sounds) (?:\w+ )?(?:great|cool|true|right|interesting|awesome)"
    r"|thank|sorry|hello|hi\b|you(?:'re| are) welcome|let me know|i hope)"
)


def _asserts(sentence: str) -> bool:
    words = stems(sentence)
    return bool(words) and not sentence.endswith(("?", ":")) and not (len(words) <= 3 and _SMALL_TALK.match(sentence))


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -50)))


class LocalJudge:
    def __init__(self, model: str = "", offline: bool = False) -> None:
        self.model, self._offline, self._lock = model or DEFAULT_MODEL, offline, threading.Lock()
        self._loaded: tuple[Any, Any] | NoVerdict | None = None
        self._odds = lru_cache(maxsize=10_000)(self._read)

    def claims(self, text: str) -> list[str]:
        said = [tidy(sentence) for sentence in sentences(text)]
        return list(filter(_asserts, said)) or said

    def weigh(self, passages: Sequence[str], claims: Sequence[str], log: list[JudgeCall]) -> list[Entailment]:
        with self._lock:
            tokenizer, _ = self._ready()

            def size(text: str) -> int:
                return len(tokenizer.tokenize(text.encode("utf-8", "replace").decode()))

            parts = {window: stems(window) for window in windows(passages, size, _WINDOW_TOKENS)}
            known = stems(" ".join(passages))
            # A claim too long for the model is only as well supported as its weakest part.
            pieces = ([self._weigh(each, parts, known) for each in windows([c], size, _WINDOW_TOKENS)] for c in claims)
            found = [Entailment(min(p.support for p in its), max(p.contradiction for p in its)) for its in pieces]
        asked = f"Passages:\n{numbered(passages)}\n\nClaims:\n{numbered(claims)}"
        said = numbered(f"support {each.support:.3f}, contradiction {each.contradiction:.3f}" for each in found)
        log.append(JudgeCall("local", self.model, VERSION, now(), asked, said, 0))
        return found

    def _weigh(self, claim: str, parts: dict[str, set[str]], known: set[str]) -> Entailment:
        """The model's odds and the share of the claim's words that the passages hold, together."""
        words = stems(claim)
        nearest = sorted(parts, key=lambda window: -len(parts[window] & words))[:_WINDOWS_READ]
        entails, contradicts = max(self._odds(window, claim) for window in nearest)
        overlap = len(words & known) / (len(words) or 1)
        support = _chance(entails - contradicts + _OVERLAP_WEIGHT * overlap - _BAR)
        # No amount of shared words makes up for a contradiction, or for a number that comes from nowhere.
        if contradicts > 0 or (entails < 0 and any(word.isdigit() for word in words - known)):
            support = min(support, _chance(entails))
        against = self._odds(nearest[0], claim)[1] if entails < 0 and overlap >= _SAME_SUBJECT else min(contradicts, -5)
        return Entailment(support, _chance(against))

    def _ready(self) -> tuple[Any, Any]:
        self._loaded = self._loaded or self._load()
        if isinstance(self._loaded, NoVerdict):
            raise NoVerdict(self._loaded.message, self._loaded.remedy)
        return self._loaded

    def _load(self) -> tuple[Any, Any] | NoVerdict:
        try:
            import torch  # noqa: F401
            import transformers
        except ImportError:
            raise Missing(
                "the local judge is not installed", 'install the extra `local`: pip install ".[local]"'
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.model, local_files_only=self._offline)
            kind = transformers.AutoModelForSequenceClassification
            model = kind.from_pretrained(self.model, local_files_only=self._offline).eval()
        except Exception as error:  # The hub, the tokenizer and torch each have errors of their own.
            message = f"the local judge {self.model} cannot be loaded: {brief(str(error), 200)}"
            return NoVerdict(message, "check its name; it needs the network the first time")
        if not {"entailment", "contradiction"} <= {label.lower() for label in model.config.id2label.values()}:
            return NoVerdict(f"{self.model} is not an entailment model", f"use one such as {DEFAULT_MODEL}")
        return tokenizer, model

    def _read(self, window: str, claim: str) -> tuple[float, float]:
        """The log-odds of entailment and of contradiction."""
        import torch

        tokenizer, model = self._ready()
        texts = (text.encode("utf-8", "replace").decode() for text in (window, claim))
        with torch.inference_mode():
            chances = model(**tokenizer(*texts, return_tensors="pt")).logits[0].double().softmax(0)
        odds = {label.lower(): float(torch.logit(chances[i], 1e-12)) for i, label in model.config.id2label.items()}
        return odds["entailment"], odds["contradiction"]
