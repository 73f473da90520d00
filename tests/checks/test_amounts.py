"""Which numbers `number` reads in an answer."""

import pytest
from support.checks import ERROR, FAIL, PASS, status

HELD = {
    42: ["In March 42 orders shipped"],
    2010: ["The 2010-11 season"],
    5.5: ["5½", "5 1/2"],
    5000: ["5 Tsd. Euro", "5 × 10^3"],
    100000: ["10^5", "₹1L"],
    -5: [
        "-5", "−5", "–5 °C", "$-5.00", "-$5", "-€5", "USD -5", "-USD 5", "|-5|", "`-5`", "**-5**", "-**5**",
        "&minus;5", "温度是-5度", "零下5度", "It is minus 5 degrees", "negative 5", "Balance: ($5.00)", "$(5.00)",
        "x=-5", "\\(-5\\)", "－５", "| a | b |\n|---|---|\n| 1 | -5 |", "from -10 to -5", "Low\n-5", "*-5*", "_-5_",
        "~-5", "3,-5",
    ],
    5: [
        "5", "5.", "5.00", "5,0", "+5", "±5", "2-5 weeks", "2–5", "5-10", "2 - 5", "$2-$5", "2%-5%", "2€-5€",
        "3天-5天", "- 5 apples", "A-5", "the total—5 items", "**Total**—5", "10 minus 5", "The fee ($5) is due", "5 m",
        "5km", "5kg", "5m long", "5 min", "5 MB", "Seat 5B", "有5个", "５", "٥", "۵", "५", "๕", "[5]", '{"a": [5]}',
        "1,5,9", "4/5 stars", "2*5*4", "3x5", "5²", "5千克", "Order 5 items", "1. Buy 5\n2. Go",
        "5 bin bags are in the box", "The answer is $5$.", "\\boxed{5}", "2\\times5", "USD5", "Rs.5",
        "5. That is all.", "5 may be enough", "5th", "- $5.00", "The values are [3, 5]", "(5)", "5%",
    ],
    1250: [
        "1250", "1,250", "1 250", "1\u202f250", "1'250", "CHF 1’250.00", "1.250,00", "1.250 €", "€1.250", "R$ 1.250",
        "१,२५०", "١٬٢٥٠", "１，２５０", "1{,}250", "1\\,250", "1.25k", "1,25k", "1.25 thousand", "1**,250**", "1.25e3",
        "Es gibt 1.250 Einwohner", "Hay 1.250 personas", "Hay 1,250 personas", "共1,250元", "Rp 1.250", "1.250,- €",
        "It costs 1.250 €", "Das kostet 1,250 €", "1.250 = 2,5 %", "Order total: 1250", "1,25 тыс.",
    ],
    1.25: ["1.25", "1,25", "The ratio is 1.250", "Es wiegt 1,250 kg", "١٫٢٥", "1{,}25", "[1.25,2.5]"],
    3.142: ["3.142", "Pi is 3.142", "$3.142 per gallon", "1 GBP = 3.142 PLN"],
    0.5: [".5", "$.50", "0,500", "0.500"],
    100: ["[100,200,300]", "[200,100]", "5\n100", "| 5 | 100 |", "In 2020 100 came", "<td>5</td><td>100</td>"],
    1961: ["(1961)", "May 5, 1961", "1950-1961", "1961年5月1日"],
    35000: ["3万5000", "3万5千", "3.5万", "3만 5000원", "35 mil euros", "35 bin TL", "35 हज़ार", "35 ألف", "35K"],
    250000: ["2,50,000", "2.5 lakh", "2 lakh 50 thousand", "२.५ लाख", "25万", "25萬", "250.000 €", "250 000"],
    2000000: [
        "2M", "$2m", "$2 M", "$2MM", "2 million", "2-million", "2m users", "2 Mio. €", "2 Millionen", "2 млн",
        "2 juta", "2 millones", "2 to 3 million", "$2–3 million", "2.000.000", "200万", "2百万", "0.2 crore",
    ],
    25000000: ["2千5百万", "2500万", "₹2.5 Cr"],
    120000000: ["1億2000万", "1億2千万", "1.2亿", "12 crore"],
    1200000000: ["1.2bn", "$1.2B", "1.2 billion", "1,2 Mrd.", "1,2 milliard"],
}  # fmt: skip
NOT_HELD = {
    5: [
        *HELD[-5][:8], "|-5|", "`-5`", "**-5**", "-**5**", "温度是-5度", "5k", "$5m", "5 million", "5万", "0.5", "15",
        "5,000", "2024-05-01", "05/01/2024", "5.1.2024", "1/5/24", "May 5", "5 May 2024", "5th of May", "2024年5月1日",
        "5:30", "10:05", "5pm", "9-5 pm", "5 Uhr", "v5", "version 5", "1.5.2", "See [5]", "It is so.[5]", "So [3, 5].",
        "So[^5]", "So【5†source】", "Source: [5]", "4. Stop\n5. Go", "report-5.pdf", "https://example.com/5",
        "Order #5", "B5", "ISBN 978-5-16-148410-0", "ada5@example.com",
        "Balance: - $5.00", "$5.00-", "5 Tsd. Euro", "₹5L", "5 mn", "5½", "5 1/2", "10^5", "5 × 10^3",
    ],
    -5: ["5", "2-5", "- 5", "A-5", "2%-5%", "2024-5-1", "--5", "10 - 5"],
    250: ["1,250", "1 250", "7{,}250", "7\\,250", "1'250", "1.250 €", "415-250-2671"],
    1.25: ["$1,250", "1.250 €", "There are 1,250", "1.25k"],
    102: ["10²"],
    9: ["Open 09.00-17.00", "9:00–17:00", "9am"],
    12345: ["Order 12345", "ZIP 12345", "Tracking number: 12345", "012345"],
}  # fmt: skip
AMBIGUOUS = [
    (12, "Sales: Jan 12, Feb 15"),
    (1250, "1.250"),
    (1.25, "1.250"),
    (1.25, "1,250"),
    (5000000, "5m"),
    (5, "Net: ($5)"),
    (200, "100 200 300"),
]


def rows(table):
    return [(number, answer) for number, answers in table.items() for answer in answers]


@pytest.mark.parametrize("number, answer", rows(HELD))
def test_a_number_is_found(number, answer):
    assert status(f"number: {number}", answer) is PASS


@pytest.mark.parametrize("number, answer", rows(NOT_HELD))
def test_a_number_is_surely_absent(number, answer):
    assert status(f"not: {{number: {number}}}", answer) is PASS


@pytest.mark.parametrize("number, answer", AMBIGUOUS)
def test_an_ambiguous_number_passes_in_neither_direction(number, answer):
    assert status(f"number: {number}", answer) is FAIL
    assert status(f"not: {{number: {number}}}", answer) is ERROR


def test_as_written_leaves_entities_alone():
    assert status("number: {equals: -5, as_written: true}", "&minus;5") is FAIL
