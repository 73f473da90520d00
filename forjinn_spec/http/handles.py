"""File handles, of which each connection takes one: how many are free, and what happens when none is."""

import errno
import os
import sys
import threading
import time

_NONE_FREE = (errno.EMFILE, errno.ENFILE, 10024)  # The last is Windows' WSAEMFILE.


class OutOfHandles(Exception):
    """A connection could not be opened for want of a file handle, so nothing was sent."""


class Shortage:
    """Where requests that lack a handle ask the run's workers to make room. Any number of threads may use it."""

    def __init__(self) -> None:
        self.last_relief = 0.0  # When a worker last made room, by the monotonic clock.
        self._wanted = 0
        self._lock = threading.Lock()

    def ask_for_room(self) -> None:
        with self._lock:
            self._wanted += 1

    def claim(self) -> bool:
        """Whether room is wanted. The worker that is told so closes its connections and ends."""
        with self._lock:
            if not self._wanted:
                return False
            self._wanted -= 1
            self.last_relief = time.monotonic()
            return True


def means_none_free(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NONE_FREE


def none_free() -> bool:
    """Whether opening a file fails at this moment for want of a handle."""
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return means_none_free(error)
    return False


def free_handles() -> int | None:
    """How many more files this process may open. None where there is no limit to read."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return None
    try:
        return limit - len(os.listdir("/dev/fd"))
    except OSError as error:
        return 0 if means_none_free(error) else limit
