"""What a run is asked to do."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    """Each field is the flag of that name; None leaves the choice to the specs and the settings."""

    paths: tuple[str, ...] = ()
    config: str | None = None
    env: str | None = None
    host: str | None = None
    insecure: bool = False
    retries: int = 2
    chatflow: str | None = None
    variables: tuple[str, ...] = ()
    streaming: bool | None = None
    timeout: float | None = None
    jobs: int | None = None
    allow_skips: bool = False
    judge_all: bool = False
    fail_fast: bool = False

    keyword: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    max_cases: int | None = None
    shard: str | None = None
    resume: bool = False
    failed: bool = False

    repeat: int | None = None
    max_calls: int | None = None
    max_output_tokens: int = 2048
    record: bool = False
    replay: bool = False
    recordings: str | None = None

    name: str = ""
    min_pass_rate: float | None = None
    max_error_rate: float = 0
    fail_under: tuple[str, ...] = ()
    baseline: str | None = None
    tolerance: float = 0

    junit: str | None = None
    json: str | None = None
    markdown: str | None = None
    html: str | None = None
    public: bool = False

    @property
    def reports(self) -> dict[str, Path]:
        asked = {"junit": self.junit, "json": self.json, "markdown": self.markdown, "html": self.html}
        return {kind: Path(path) for kind, path in asked.items() if path}
