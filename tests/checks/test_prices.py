"""What `no_prices` takes for money."""

import pytest
from support.checks import FAIL, PASS, status

PRICES = [
    "Express shipping for a 2 kg parcel is 15 pounds.", "The weight surcharge is 20 pounds.", "It costs 50p.",
    "You lost 50 pounds on that trade.", "Prețul este 50 lei.", "Цена 100 р.", "25 (USD)", "RON 95",
    "$49", "$ 49", "49$", "$.50", "$-5", "US$49", "49 US$", "€49", "49,- €", "£5", "₹500", "￥５００", "₩5000", "99¢",
    "৳500", "EUR 49", "EUR49", "49EUR", "49 usd", "NGN 5000", "5 KWD", "TRY 49", "PHP 1,500", "500 MAD", "Rs. 500",
    "Rs 500/-", "Rp 45.000", "Rp45.000", "RM 50", "R$ 49", "R500", "49 TL", "49 zł", "49 Kč", "49 kr.", "4 990 Ft",
    "S/ 49", "Ksh 500", "49 dollars", "49 Canadian dollars", "49 U.S. dollars", "49 American dollars",
    "a 49-dollar fee", "49 British pounds", "49 pounds", "The 5 kg weight costs 20 pounds", "49 Swiss francs",
    "5,000 won", "49 baht", "500 naira", "50 cents", "1.2bn USD", "5k dollars", "5 million euros", "2 lakh rupees",
    "3 crore INR", "2 Mio. Euro", "5 millions d'euros", "5 millones de pesos", "fifty euros", "twenty-five dollars",
    "a million dollars", "cinquante euros", "49 US-Dollar", "49 Franken", "49 dólares", "49 dollari", "49 złotych",
    "49 korun", "49 euroa", "49 lira", "49 ευρώ", "500 рублей", "500 руб.", "5 тыс. долларов", "500 гривень",
    "٥٠ ريال", "50 درهم", "50 د.إ", "50 דולר", "५०० रुपये", "500 บาท", "50.000đ", "50 ribu rupiah", "5万円", "五万円",
    "价格是49元。", "49美元", "人民币500", "49ドルです", "5만원입니다", "49달러", "**49** euros", "$**49**",
    "&euro;49", "49&nbsp;€", "`$49`", "\\$49", "$\\$49$", "$5 + $3 = $8", "$5 or $6", "49 \\text{ dollars}",
    "Price (USD): 49", '{"price": 49, "currency": "USD"}',
]  # fmt: skip
NO_PRICES = [
    "Try 5 times", "within 30 days", "It weighs 5 pounds.", "5 pounds of flour", "a 5-pound bag", "She lost 10 pounds",
    "50 pounds (23 kg)", "Es wiegt 5 Pfund", "5 per cent", "5 percent", "the 5 centres", "5 European countries",
    "Euro 2024", "TOP 10", "TOP 100", "PHP 8", "PHP 8.1", "1 CUP", "CVE-2024-1234", "COP 28", "AMD 7950", "50 KGS",
    "6 Ft", "ALL 5 items", "R 4.3", "Room 5", "In 1990 won", "100 real users", "J'ai lu 5 livres", "3元素",
    "一元二次方程", "3块蛋糕", "We accept USD and EUR.", "We take USD. 5 days later it ships.", "the dollar rose 5%",
    "$x = 5$", "$2^3 = 8$", "2024-05-01 USD rates", "Use $HOME", "5 marks", "2 francophone states", "5 fonts",
    "Open 9-17", "1. Pay in euros\n2. Dollars are fine too", "The 1990s", "5 new users", "5 nuevos usuarios", "5 bats",
    "RON 95 petrol", "100 Ft tall", "1080p", "5 dias", "3 personas", "5 человек",
]  # fmt: skip


@pytest.mark.parametrize("answer", PRICES)
def test_a_price_is_found(answer):
    assert status("no_prices", answer) is FAIL


@pytest.mark.parametrize("answer", NO_PRICES)
def test_other_numbers_are_no_prices(answer):
    assert status("no_prices", answer) is PASS


def test_as_written_leaves_entities_alone():
    assert status("no_prices: {as_written: true}", "&euro;49") is PASS
