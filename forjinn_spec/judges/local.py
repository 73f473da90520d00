"""The local judge: an entailment model on the CPU. docs/judges.md gives its accuracy, and how it was measured."""

import math
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from forjinn_spec.checks.judged.inputs import numbered, sentences
from forjinn_spec.checks.subject import Entailment, Missing
from forjinn_spec.judges.client import now
from forjinn_spec.judges.loading import LazyModel, valid_unicode
from forjinn_spec.judges.windows import stems, tidy, windows
from forjinn_spec.model import JudgeCall, NoVerdict
from forjinn_spec.text import brief

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
VERSION = "sentences-1"
_WINDOW_TOKENS = 200
_WINDOWS_READ = 4  # For each claim, the model reads only the windows that share most words with it.
_OVERLAP_WEIGHT = 12  # What it adds to the log-odds of support when the passages hold all of a claim's words.
_SUPPORT_BAR = 10.5  # The sum at which a claim is as likely supported as not.
_UNLIKELY = -5  # The highest log-odds of a contradiction that is not believed.
_SAME_SUBJECT = 0.4  # These models call unrelated sentences contradictory, so some words must be shared.
_SMALL_TALK = re.compile(
    r"(?i)\W*(?:(?:oh|well|yes|yeah|no|hmm|wow)\W+)*(?:i(?:'m| am) (?:not (?:\w+ )?sure|sorry|glad|happy)"
    r"|i (?:do not|don't) (?:know|have)|that(?:'s| is| sounds) (?:\w+ )?(?:great|cool|true|right|interesting|awesome)"
    r"|thank|sorry|hello|hi\b|you(?:'re| are) welcome|let me know|i hope)"
)


@dataclass(frozen=True, order=True)
class _LogOdds:
    """The model's output for one window and one claim. Above 0 is more likely than not. Entailment orders them."""

    entailment: float
    contradiction: float


def _asserts_something(sentence: str) -> bool:
    words = stems(sentence)
    if not words or sentence.endswith(("?", "\N{ARABIC QUESTION MARK}", ":")):
        return False
    is_small_talk = len(words) <= 3 and _SMALL_TALK.match(sentence) is not None
    return not is_small_talk


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))  # The floor keeps exp from overflowing.


class LocalJudge:
    """Decides whether passages support or contradict a claim, by an entailment model and by shared words."""

    def __init__(self, model: str = "", offline: bool = False) -> None:
        self.model = model or DEFAULT_MODEL
        self._offline = offline
        self._lock = threading.Lock()
        self._tokenizer_and_model = LazyModel(self._load)
        self._log_odds = lru_cache(maxsize=10_000)(self._run_model)

    def claims(self, text: str) -> list[str]:
        """The sentences that assert something; if none does, all of them."""
        tidied = [tidy(sentence) for sentence in sentences(text)]
        asserting = [sentence for sentence in tidied if _asserts_something(sentence)]
        return asserting or tidied

    def weigh(self, passages: Sequence[str], claims: Sequence[str], log: list[JudgeCall]) -> list[Entailment]:
        """One result for each claim, against the passages together."""
        with self._lock:
            self._tokenizer_and_model.get()  # A model that cannot be loaded is an error even with nothing to weigh.
            window_stems = {window: stems(window) for window in self._windows(passages)}
            passage_stems = stems(" ".join(passages))
            entailments = []
            for claim in claims:
                # A claim too long for the model is only as well supported as its weakest part.
                parts = [self._weigh_part(part, window_stems, passage_stems) for part in self._windows([claim])]
                support = min(part.support for part in parts)
                contradiction = max(part.contradiction for part in parts)
                entailments.append(Entailment(support, contradiction))
        log.append(self._log_entry(passages, claims, entailments))
        return entailments

    def _log_entry(self, passages: Sequence[str], claims: Sequence[str], entailments: list[Entailment]) -> JudgeCall:
        results = [f"support {each.support:.3f}, contradiction {each.contradiction:.3f}" for each in entailments]
        return JudgeCall(
            method="local",
            model=self.model,
            prompt_version=VERSION,
            time=now(),
            prompt=f"Passages:\n{numbered(passages)}\n\nClaims:\n{numbered(claims)}",
            raw_reply=numbered(results),
            tokens=0,
        )

    def _windows(self, texts: Sequence[str]) -> list[str]:
        tokenizer, _ = self._tokenizer_and_model.get()

        def token_count(text: str) -> int:
            return len(tokenizer.tokenize(valid_unicode(text)))

        return windows(texts, token_count, _WINDOW_TOKENS)

    def _weigh_part(self, claim: str, window_stems: dict[str, set[str]], passage_stems: set[str]) -> Entailment:
        """The model's odds and the share of the claim's words that the passages hold, together."""
        claim_stems = stems(claim)
        nearest = sorted(window_stems, key=lambda window: len(window_stems[window] & claim_stems), reverse=True)
        best = max(self._log_odds(window, claim) for window in nearest[:_WINDOWS_READ])
        overlap = len(claim_stems & passage_stems) / max(len(claim_stems), 1)

        support = _probability(best.entailment - best.contradiction + _OVERLAP_WEIGHT * overlap - _SUPPORT_BAR)
        # No amount of shared words makes up for a contradiction, or for a number that comes from nowhere.
        has_new_number = any(stem.isdigit() for stem in claim_stems - passage_stems)
        if best.contradiction > 0 or (best.entailment < 0 and has_new_number):
            support = min(support, _probability(best.entailment))

        if best.entailment < 0 and overlap >= _SAME_SUBJECT:
            contradiction_odds = self._log_odds(nearest[0], claim).contradiction
        else:
            contradiction_odds = min(best.contradiction, _UNLIKELY)
        return Entailment(support, _probability(contradiction_odds))

    def _load(self) -> tuple[Any, Any]:
        try:
            import torch  # noqa: F401
            import transformers
        except ImportError:
            remedy = 'install the extra `local`: pip install ".[local]"'
            raise Missing("the local judge is not installed", remedy) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.model, local_files_only=self._offline)
            classifier = transformers.AutoModelForSequenceClassification
            model = classifier.from_pretrained(self.model, local_files_only=self._offline).eval()
        except Exception as error:  # The hub, the tokenizer and torch each have errors of their own.
            message = f"the local judge {self.model} cannot be loaded: {brief(str(error), 200)}"
            raise NoVerdict(message, "check its name; it needs the network the first time") from None
        labels = {label.lower() for label in model.config.id2label.values()}
        if "entailment" not in labels or "contradiction" not in labels:
            raise NoVerdict(f"{self.model} is not an entailment model", f"use one such as {DEFAULT_MODEL}")
        return tokenizer, model

    def _run_model(self, window: str, claim: str) -> _LogOdds:
        import torch

        tokenizer, model = self._tokenizer_and_model.get()
        with torch.inference_mode():
            inputs = tokenizer(valid_unicode(window), valid_unicode(claim), return_tensors="pt")
            probabilities = model(**inputs).logits[0].double().softmax(0)
        by_label = {}
        for index, label in model.config.id2label.items():
            by_label[label.lower()] = float(torch.logit(probabilities[index], 1e-12))
        return _LogOdds(by_label["entailment"], by_label["contradiction"])
