import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="package")
def orders():
    """Synthetic. 华东 loses most of its orders in March, and 线上 has more returns."""
    random, size = np.random.default_rng(3), 6000
    frame = pd.DataFrame(
        {
            "订单号": np.arange(size) + 10000,
            "日期": pd.Timestamp("2023-07-01")
            + pd.to_timedelta(random.integers(0, 275, size), "D"),
            "地区": random.choice(["华东", "华南", "华北"], size),
            "渠道": random.choice(["线上", "门店"], size),
            "客户": [f"和平{number}号店" for number in random.integers(0, 900, size)],
            "单价": random.uniform(20, 60, size).round(2),
            "数量": random.integers(1, 6, size),
        }
    )
    frame["销售额"] = (frame["单价"] * frame["数量"]).round(2)
    frame["成本"] = (frame["数量"] * random.uniform(10, 18, size)).round(2)
    frame["利润"] = (frame["销售额"] - frame["成本"]).round(2)
    frame["是否退货"] = random.random(size) < np.where(frame["渠道"] == "线上", 0.2, 0.05)
    lost = (frame["地区"] == "华东") & (frame["日期"] >= "2024-03-01") & (random.random(size) < 0.7)
    return frame[~lost]
