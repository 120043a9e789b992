"""Rewards that are amounts of money."""

import pytest
from data_forms import text

OPTIONS = "--arm ad --reward paid"


def log(*amounts, delimiter=","):
    return text([["ad", "paid"], *enumerate(amounts)], delimiter)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "amounts",
    [
        {"$12.50": 12.5, "$0.00": 0, "$1,200.00": 1200, "-$200.00": -200, "$-200": -200, "7": 7},
        {"($200.00)": -200, "$(3.50)": -3.5, " $ -   ": 0, "(4)": -4, "USD 5": 5, "US$6": 6},
        {"12,50 €": 12.5, "-1.200,00\u00a0€": -1200, "€ 3,-": 3, "4,00- EUR": -4, "1.200 €": 1200},
        {"EUR 12.50": 12.5, "eur -3": -3, "−€4": -4},
        {"1 200,00 kr": 1200, "kr. 5,50": 5.5},
        {"R$ 1.234,56": 1234.56, "-R$ 2,00": -2},
        {"£0.99": 0.99, "GBP 1,000": 1000},
        {"¥500": 500, "￥30": 30, "20円": 20},
        {"CHF 1’234.50": 1234.5, "CHF 5.–": 5},
        {"₹1,23,456.50": 123456.5, "₹0": 0},
        {"$5.00 CAD": 5, "CA$6.00": 6},
    ],
)
def test_spellings(data_log, each_parser, delimiter, amounts):
    sums, _ = data_log(OPTIONS, log(*amounts, delimiter=delimiter))
    assert [total for _, total in sums.values()] == list(amounts.values())


def test_three_digits_after_a_mark(data_log):
    assert data_log(OPTIONS, log("¥1,200", "¥0"))[0]["0"] == (1, 1200)
    assert "could be 1.2 or 1200. Give --decimal" in data_log(OPTIONS, log("1.200 €", "0 €"), status=2)
    assert data_log(f"{OPTIONS} --decimal comma", log("1.200 €", "0 €"))[0]["0"] == (1, 1200)


@pytest.mark.parametrize(("first", "second"), [("$", "€"), ("$", "R$"), ("SEK", "NOK")])
def test_two_currencies_are_refused(data_log, each_parser, first, second):
    message = f"is in {second!r}, but earlier rows are in {first!r}"
    assert message in data_log(OPTIONS, log(f"{first}1", f"{second}2"), status=2)
    assert message in data_log(OPTIONS, log(f"{first}1"), log(f"{second}2"), status=2)


@pytest.mark.parametrize("cell", ["SKU123", "$", "$1.2k", "1$2", "$5%", "-($5)", "($5", "$5 €", "5 USD EUR"])
def test_other_text_is_no_amount(data_log, cell):
    assert "is not a number" in data_log(OPTIONS, log("1", cell), status=2)


def test_money_is_no_count_of_clicks(data_log):
    err = data_log(f"{OPTIONS} --trials views", "ad,views,paid\na,100,$30.00\nb,100,$2.00", status=2)
    assert "'$30.00' in column 'paid' is money. With --trials" in err


def test_wide_logs_may_have_prices_for_names(data_log):
    assert data_log("--wide", "$5,$9\n$5.00,$0.00\n\n$5.00,$9.00")[0] == {"$5": (2, 10), "$9": (2, 9)}
