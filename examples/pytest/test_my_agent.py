"""Checks inside an ordinary test, on any function that takes a prompt."""


def my_agent(prompt):
    return "Refunds are available within 30 days."


def test_gives_the_refund_period(forjinn_expect):
    forjinn_expect(my_agent, [{"contains": "30 days"}, "no_prices", {"max_seconds": 5}], prompt="Can I get a refund?")
