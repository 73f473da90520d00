"""A machine that is short of threads."""

import threading


def limit_threads(monkeypatch, available):
    start = threading.Thread.start
    started = []

    def start_if_available(thread):
        if threading.current_thread() is threading.main_thread():  # The test's server starts threads too.
            if len(started) == available:
                raise RuntimeError("can't start new thread")
            started.append(thread)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_if_available)
