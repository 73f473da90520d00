"""What the tests of a judge's back ends share."""

YES = '{"reason": "it is", "verdict": "yes"}'
NO = '{"reason": "it is not", "verdict": "no"}'
ONE = "prompt: Sorry, expect: [{judge: The answer apologises}]"


def asked(heard):
    return heard.body["messages"][0]["content"]
