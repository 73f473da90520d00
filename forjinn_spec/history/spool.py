"""A run's results in file order, held on disk once they grow large, so that memory stays flat."""

from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from forjinn_spec import codec, limits
from forjinn_spec.results import CaseResult, Lazy

_IN_MEMORY = 8 * limits.MB


class Spool:
    def __init__(self) -> None:
        self._kept: dict[int, CaseResult | tuple[int, int]] = {}
        self._size = 0
        self._file: IO[bytes] | None = None

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def __contains__(self, position: int) -> bool:
        return position in self._kept

    def add(self, result: CaseResult, written: str) -> None:
        self._kept[result.case.position] = result
        self._size += len(written)
        if self._size > _IN_MEMORY:
            import tempfile

            with suppress(OSError):  # With no room on disk, memory has to do.
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                start = self._file.seek(0, 2)
                if self._file.write(written.encode()) == len(written):
                    self._kept[result.case.position] = start, len(written)

    def _fetch(self, position: int) -> CaseResult:
        if isinstance(kept := self._kept[position], CaseResult):
            return kept
        assert self._file
        self._file.seek(kept[0])
        return codec.decode(CaseResult, codec.loads(self._file.read(kept[1])))

    def results(self) -> Sequence[CaseResult]:
        positions = sorted(self._kept)
        return Lazy(len(positions), lambda index: self._fetch(positions[index]))
