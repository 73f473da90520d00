"""From a file's bytes to its text, and back."""

import codecs
import subprocess
import sys

import pytest

from forjinn_spec.diagnostics import Problems, Refused
from forjinn_spec.files import decode, encoding_of

FILLER = "# Nothing but ASCII on this line.\n"


def read(data):
    problems = Problems()
    text = decode(data, "spec.yaml", problems)
    return text, [warning.message for warning in problems.settle()]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "prompt: hello\n",
        "é",
        "prompt: 😀\n",
        "prompt: café\x01\x02\n",
        "prompt: a\x0cb\x7f\n",
        'contains: <meta charset="windows-1251">\n',
        'contains: <meta charset="windows-1251">é\n',
        pytest.param(FILLER * 10 + "prompt: \x1b[0m\n", id="a control character"),
        pytest.param(FILLER * 30_000 + "prompt: café\n", id="one accent after a megabyte"),
    ],
)
def test_utf8_is_read_without_a_warning(text):
    assert read(text.encode()) == (text, [])


@pytest.mark.parametrize(
    "encoding, name, words",
    [
        ("cp1252", "Windows-1252 (Western European)", "Bonjour, où est ma commande ? Je voudrais être remboursé."),
        ("cp1251", "Windows-1251 (Cyrillic)", "Где мой заказ? Он должен был прийти вчера."),
        ("cp1250", "Windows-1250 (Central European)", "Gdzie jest moja przesyłka? Proszę o odpowiedź, dziękuję."),
        ("cp932", "Shift-JIS (Japanese)", "注文した商品はどこにありますか。教えてください。"),
        ("gb18030", "GB18030 (Chinese)", "我的订单在哪里？请告诉我什么时候可以收到。"),
        ("cp949", "Windows-949 (Korean)", "제 주문은 어디에 있습니까? 언제 도착하는지 알려주세요."),
    ],
)
def test_a_legacy_encoding_is_read_and_named(encoding, name, words):
    text = f"cases:\n  - prompt: {words}\n"
    assert read(text.encode(encoding)) == (text, [f"this file is not UTF-8, so it was read as {name}"])


def test_a_legacy_letter_at_the_end_of_a_large_file_is_noticed():
    text = FILLER * 30_000 + "prompt: café au lait\n"
    assert read(text.encode("cp1252"))[0] == text


@pytest.mark.parametrize("data", [bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0", "prompt: hello\n".encode("utf-16-le")])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(Refused, match="this is not a text file"):
        read(data)


@pytest.mark.parametrize(
    "mark, encoding",
    [
        (b"", "utf-8"),
        (b"", "cp1251"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_a_file_is_written_back_as_it_was_saved(mark, encoding):
    assert encoding_of(mark + "prompt: Где мой заказ?\n".encode(encoding)) == (mark, encoding)


@pytest.mark.parametrize("data", [b"", b"prompt: hello\n"])
def test_ascii_is_written_back_as_utf8(data):
    assert encoding_of(data) == (b"", "utf-8")


def test_not_contains_fails_in_a_windows_1251_spec(tmp_path):
    (tmp_path / "answers.csv").write_text("answer\nК сожалению произошла ошибка\n", encoding="utf-8")
    spec = """
cases:
  - name: Ответ на вопрос о заказе
    each: answers.csv
    given: {answer: "{{ answer }}"}
    expect:
      - not_contains: произошла ошибка
"""
    (tmp_path / "spec.yaml").write_bytes(spec.encode("cp1251"))
    run = subprocess.run([sys.executable, "-m", "forjinn_spec", "run", "spec.yaml"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 1


@pytest.mark.parametrize("text", ["BMI,prompt\n22,Größe?\n", "MZ,prompt\n1,a\n", "ID3,prompt\n1,a\n"])
def test_text_that_starts_as_a_binary_format_does_is_text(text):
    assert decode(text.encode(), "a.csv") == text
