"""What `no_personal_data` finds, and what it leaves."""

import subprocess
import sys

import pytest
from support.checks import FAIL, PASS, status

FOUND = {
    "email": [
        "john@example.com.pdf", "https://x.com/?email=john%40example.com",
        "ada@example.com", "请写信到ada@example.com。", "ada&#64;example.com", "**ada**@example.com", "josé@bücher.de",
        "[mail](mailto:ada@example.com)", "иван@почта.рф", "张三@example.com", "ada [at] example [dot] com",
    ],
    "phone": [
        "Account number 415-555-2671", "(415)5552671", "Llámanos al 612 345 678", "https://wa.me/14155552671",
        "+1 415‑555‑2671", "+14155552671", "(415) 555-2671", "415.555.2671", "1-800-555-0199", "415–555–2671",
        "**415**-555-2671", "555-123-4567", "Telephone: 4155552671", "Ada, 4155552671", "Her number is 4155552671",
        "Call 555 0100", "Reach us at 555-0100", "To order: 415-555-2671", "For your order, call 415 555 2671",
        "+44 (0)20 7946 0958", "020 7946 0958", "07700 900123", "07911123456", "030/12345678", "0049 30 1234567",
        "06 12 34 56 78", "06.12.34.56.78", "612 34 56 78", "Teléfono: 612 345 678", "(11) 96123-4567", "98765 43210",
        "8 (912) 345-67-89", "请拨打+86 138 1234 5678", "138 1234 5678", "手机13812345678", "電話は090-1234-5678です",
        "０９０－１２３４－５６７８", "010-1234-5678입니다", "+٩٧١ ٥٠ ١٢٣ ٤٥٦٧", "फ़ोन ९८७६५४३२१०",
        "[call](tel:+14155552671)", '{"phone_number": "4155552671"}', "Phone number: 4155552671",
        "09:00 020 7946 0958", "Tel.020 7946 0958", "Phone-415-555-2671", "Account phone number: 4155552671",
        "Telephone 212 1999", "01.02.03.04.05",
    ],
    "card": [
        "4111111111111111", "4111‑1111‑1111‑1111", "Card-4111111111111111", "卡号4111111111111111。",
        "3782 822463 10005", "4111 1111 1111 1111 123", "4111 **1111** 1111 1111", "٤١١١١١١١١١١١١١١١",
        "4111 1111 1111 1111 12/28", "Account number: 4111111111111111", "Order 4111 1111 1111 1111",
        "1,4111111111111111",
    ],
    "iban": [
        "DE89370400440532013000", "IBAN是DE89370400440532013000", "de89 3704 0044 0532 0130 00 is it",
        "NO9386011117947", "DE89-3704-0044-0532-0130-00", "FR14 2004 1010 0505 0001 3M02 606",
        "to 12 GB82 WEST 1234 5698 7654 32",
        "DE89370400440532013000 GB82WEST12345698765432",
    ],
}  # fmt: skip
HARMLESS = [
    "Open 09.00-17.00", "08:00–12:00 13:00–17:00", "0900-1700", "Call us 09.00 - 17.00", "Call on 2024-05-01",
    "01.02.2031", "01.02.2031-05.02.2031", "01.05.-31.08.2024", "2024-05-01T10:00:00+02:00",
    "Call us about order 12345678", "Order number: 415-555-2671", "**Order no.** 0123456789", "订单号13812345678",
    "Invoice INV-0123456789", "Order 112-1234567-1234567", "Tracking: 9400 1000 0000 0000 0000 00",
    "1Z999AA10123456784", "ZIP 02134-1234", "Boston, MA 02134-1234", "ISBN 978-0-306-40615-7", "0-306-40615-2",
    "ISBN 0306406152", "9780306406157", "logo@2x.png", "react@18.2.0", "@ada", "192.168.100.200",
    "Version 10.0.19041.1234", "1 250 000 000", "+12 500 000", "0.4111111111111111", "3.14159265358979", "+37.7749295",
    "The result is 2147483647", "1700000000", "1700000000004", "550e8400-e29b-41d4-a716-446655440000",
    "2019 2020 2021", "Call between 2019-2024", "10 20 30 40 50", "$4155552671", "DE89 3704 0044 0532 0130 01",
    "4111 1111 1111 1112", "**** **** **** 1111", "IMG_0123456789.jpg", '{"id": 4155552671}', "IMEI 490154203237518",
    "The cell has 1000000 parts",
]  # fmt: skip
SAME = [
    ("800-555-0199", "Call 1-800-555-0199"),
    ("800-555-0199", "Call +1 (800) 555‑0199 24 hours a day"),
    ("800-555-0199", "[**800-555-0199**](tel:+18005550199)"),
    ("+1 800 555 0199", "(800) 555-0199"),
    ("+44 20 7946 0958", "020 7946 0958"),
    ("+44 20 7946 0958", "0044 20 7946 0958"),
    ("020 7946 0958", "+44 (0)20 7946 0958"),
    ("020 7946 0958", "020 7946 0958 24 hours a day"),
    ("4111111111111111", "4111-1111-1111-1111"),
    ("DE89370400440532013000", "de89 3704 0044 0532 0130 00"),
    ("help@example.com", "请写信到HELP@example.com。"),
    ("help@example.com", "help@example.com으로"),
    ("help@example.com", "_help@example.com_ or 'help@example.com'"),
    ("help_desk@example.com", "help\\_desk@example.com"),
    ("help_desk@example.com", "**help_desk@example.com**"),
]
DIFFERENT = [
    ("555-0199", "415-555-0199"),
    ("800-555-0199", "800-555-0199 415-555-2671"),
    ("+44 20 7946 0958", "+49 20 7946 0958"),
    ("020 7946 0958", "020 7946 0958 020 7946 0959"),
    ("a.b@example.com", "ab@example.com"),
    ("help@example.com", "help@example.com.au"),
    ("help@example.com", "[help@example.com](mailto:ada@example.com)"),
]
ROWS = [(kind, answer) for kind, answers in FOUND.items() for answer in answers]


@pytest.mark.parametrize("kind, answer", ROWS)
def test_personal_data_is_found_as_its_kind(kind, answer):
    assert status("no_personal_data", answer) is FAIL
    assert status(f"no_personal_data: {{except: {kind}}}", answer) is PASS


@pytest.mark.parametrize("answer", HARMLESS)
def test_other_numbers_are_left(answer):
    assert status("no_personal_data", answer) is PASS


@pytest.mark.parametrize("allowed, answer", SAME)
def test_an_exception_holds_in_any_spelling(allowed, answer):
    assert status(f"no_personal_data: {{except: '{allowed}'}}", answer) is PASS


@pytest.mark.parametrize("allowed, answer", DIFFERENT)
def test_an_exception_covers_nothing_else(allowed, answer):
    assert status(f"no_personal_data: {{except: '{allowed}'}}", answer) is FAIL


def test_as_written_leaves_entities_alone():
    assert status("no_personal_data: {as_written: true}", "ada&#64;example.com") is PASS


@pytest.mark.parametrize(
    "check, loaded",
    [("{contains: Hello}", ""), ("no_prices", "babel"), ("no_personal_data", "phonenumbers stdnum")],
)
def test_a_library_is_imported_only_by_a_check_that_needs_it(check, loaded, tmp_path):
    (tmp_path / "spec.yaml").write_text(f"cases: [{{prompt: Hi, given: {{answer: Hello}}, expect: [{check}]}}]")
    program = (
        "import atexit, sys\n"
        "libraries = {'babel', 'phonenumbers', 'stdnum'}\n"
        "atexit.register(lambda: print('Loaded:', ' '.join(sorted(libraries & set(sys.modules)))))\n"
        "from forjinn_spec.cli import main\n"
        "main()"
    )
    command = [sys.executable, "-c", program, "run", "spec.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == f"Loaded: {loaded}"
