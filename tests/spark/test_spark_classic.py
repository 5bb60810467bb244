"""A classic session, in a process of its own, since it would change PySpark for the others."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import spark_server

import agentgraph_lab as agl
from agentgraph_lab.errors import ConnectionLost, QueryError
from agentgraph_lab.sources import open_source

ENDLESS = "SELECT MAX(XXHASH64(id)) FROM RANGE(10000000000000)"


def test_a_classic_session(tmp_path):
    if reason := spark_server.missing():
        pytest.skip(reason)
    paths = [str(Path(spark_server.__file__).parent), os.environ.get("PYTHONPATH", "")]
    own = {"SPARK_LOCAL_IP": "127.0.0.1", "PYTHONPATH": os.pathsep.join(paths)}
    command = [sys.executable, __file__]
    subprocess.run(command, cwd=tmp_path, env=os.environ | own, check=True, timeout=600)


def use_a_classic_session():
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.config(map=spark_server.SETTINGS).getOrCreate()
    rows = "VALUES ('East', 1.5), ('West', 2.0), ('West', 4.0) AS given(region, revenue)"
    orders = spark.sql(f"SELECT * FROM {rows}")
    orders.createTempView("orders")
    for data in (orders, spark):
        found = agl.investigate("Total revenue by region", data).result
        assert dict(found.iloc[:, :2].to_numpy()) == {"West": 6.0, "East": 1.5}
    source = open_source(spark)
    with pytest.raises(QueryError, match="ran out of time"):
        source.run(ENDLESS, seconds=3)
    # There is room for one task, so this runs only if that one has ended.
    assert source.run("SELECT SUM(id) FROM RANGE(3)").frame.iloc[0, 0] == 3
    spark.stop()
    with pytest.raises(ConnectionLost, match="ended the session"):
        source.run("SELECT COUNT(*) FROM orders")


if __name__ == "__main__":
    use_a_classic_session()
