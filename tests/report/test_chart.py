"""The scales and ticks that all charts share."""

import math

import pytest

from tensortune.report.html.chart import Scale, round_numbers, tick_step


def test_scale_may_run_upward():
    assert [Scale(0, 10, 300, -200).pixel(value) for value in (0, 5, 10)] == [300, 200, 100]


def test_logarithmic_scale_spaces_powers_evenly():
    scale = Scale(1, 100, 50, 200, math.log)
    assert [scale.pixel(value) for value in (1, 10, 100)] == [50, 150, 250]


def test_round_numbers_include_both_ends():
    assert round_numbers(0.5, 20) == [0.5, 1, 2, 5, 10, 20]


@pytest.mark.parametrize(("least", "step"), [(1, 1), (1.1, 2), (0.03, 0.05), (600, 1000)])
def test_tick_step_is_the_next_round_number(least, step):
    assert tick_step(least) == pytest.approx(step)
