"""Spark's URLs, sessions and DataFrames, as a kind of data."""

from collections.abc import Mapping
from typing import Any

from agentgraph_lab.sources.back_end import BackEnd, not_alone
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.address import is_at
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spark.address import address_of, storable_url
from agentgraph_lab.sources.spark.objects import is_classic, is_spark, is_spark_frame, is_spark_url
from agentgraph_lab.sources.spark.source import open_spark


def _open(data: Mapping[str, Any], _: ReadOptions) -> Source:
    if not all(map(is_spark, data.values())):
        raise not_alone("Spark")
    return open_spark(data)


def _place(item: Any) -> str:
    if is_spark_url(item):
        return address_of(item).location
    session = item.sparkSession if is_spark_frame(item) else item
    if is_classic(session):
        return str(session.sparkContext.master)
    # The client has no public name for its port. Its session's id is too narrow, which is safe.
    builder = getattr(session.client, "_builder", None)
    return str(getattr(builder, "endpoint", None) or session.session_id)


SPARK = BackEnd("database", is_spark, _open, _place, storable_url, is_at)
