"""The ids of our chats: UUIDs that can be told from those of real users."""

import itertools
import re
import secrets
import uuid

_PREFIX = "7e577e57-"  # "testtest", in the digits that a UUID allows.
_OURS = re.compile(_PREFIX + r"(?:[0-9a-f]{4}-){3}[0-9a-f]{12}")
# Where an id holds the number of its chat's mocks, in hexadecimal.
MOCK_SET_START = len(_PREFIX)
MOCK_SET_END = MOCK_SET_START + 4
PASSWORD_LENGTH = 12  # The last group of a UUID.
_SERIAL_NUMBERS = itertools.count()


def new_password() -> str:
    return secrets.token_hex(PASSWORD_LENGTH // 2)


def new_chat_id(mock_set: int = 0, password: str = "") -> str:
    """A fresh id. A copy's mocked tools read `mock_set` from it, so that one copy can serve many cases at once.

    The copy of a sub-flow answers only a chat whose id ends in its `password`.
    """
    if password:
        # Too few digits are left for random ones never to repeat.
        serial = f"{next(_SERIAL_NUMBERS) % 0x1000000:06x}"
        return f"{_PREFIX}{mock_set:04x}-4{serial[:3]}-8{serial[3:]}-{password}"
    random_part = str(uuid.uuid4())[MOCK_SET_END:]
    return f"{_PREFIX}{mock_set:04x}{random_part}"


def is_ours(chat_id: str) -> bool:
    return bool(_OURS.fullmatch(chat_id))
