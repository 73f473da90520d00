"""Signals that would end the process before it has deleted what it put on a server."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


def stop_signals() -> list[signal.Signals]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and under nohup a run is meant to outlive its terminal.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers


@contextmanager
def handling(numbers: Iterable[signal.Signals], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Only the main thread can receive signals, so in any other this does nothing."""
    old_handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            if signal.getsignal(number) is not None:  # Else a handler outside Python has it.
                old_handlers[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, old_handler in old_handlers.items():
            signal.signal(number, old_handler)


@contextmanager
def ending_in_order() -> Iterator[None]:
    """A signal that would kill the process at once acts as Ctrl-C first, and kills it at the end of the block."""
    received: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt

    deadly = [number for number in stop_signals() if signal.getsignal(number) is signal.SIG_DFL]
    try:
        with handling(deadly, interrupt):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def putting_off_a_signal(on_first: Callable[[], None]) -> Iterator[None]:
    """The first signal waits for the end of the block. A second one interrupts it."""
    received: list[int] = []

    def put_off(number: int, frame: Any) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt
        with suppress(RuntimeError):  # The signal may have come in the middle of a print.
            on_first()

    heeded = [number for number in stop_signals() if signal.getsignal(number) is not signal.SIG_IGN]
    with handling(heeded, put_off):
        yield
    if received:
        signal.raise_signal(received[0])
