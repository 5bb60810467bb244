"""Telling Spark's objects from others, without importing it."""

import re


def is_spark(item: object) -> bool:
    return is_spark_url(item) or is_spark_session(item) or is_spark_frame(item)


def is_spark_url(item: object) -> bool:
    return isinstance(item, str) and bool(re.match(r"\s*sc://", item, re.IGNORECASE))


def is_spark_session(item: object) -> bool:
    return _is_a(item, "SparkSession")


def is_spark_frame(item: object) -> bool:
    return _is_a(item, "DataFrame")


def is_classic(session: object) -> bool:
    """Whether its JVM is this process's own, and not reached by Spark Connect."""
    return "_jsparkSession" in vars(session)


def _is_a(item: object, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.startswith("pyspark.sql.")
        for kind in type(item).__mro__
    )
