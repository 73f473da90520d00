"""The statistics."""

import pytest

from forjinn_spec.analysis.stats import sign_test, spread, wilson


def test_statistics_against_known_values():
    assert wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (sign_test(6, 0), sign_test(1, 1), sign_test(2, 8)) == (0.03125, 1, pytest.approx(0.109375))
    found = spread([*range(1, 21), None])
    assert (found.sum, found.mean, found.p50, found.p95, found.max) == (None, 10.5, 10, 19, 20)
