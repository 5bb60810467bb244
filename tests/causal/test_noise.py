"""Noise of any kind is seldom called abnormal, and a real move in it still is."""

import pytest
from noise_series import NOISES, SHAPES, alarm


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_seldom_abnormal(noise):
    alarms = [alarm(seed, noise, shape, 4) for shape in SHAPES for seed in range(30)]
    assert sum(alarms) <= 0.05 * len(alarms)


@pytest.mark.parametrize("noise", NOISES)
def test_a_lasting_move_in_one_segment_is_found(noise):
    assert sum(alarm(seed, noise, "182 days", 4, fault=3) for seed in range(10)) >= 9
