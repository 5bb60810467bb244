"""Hashes of names, contents and files that are the same in every process."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from agentgraph_lab.sources.base import TableInfo


def digest(*parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def identity_of(tables: Mapping[str, TableInfo]) -> str:
    return digest(sorted((name, list(table.columns)) for name, table in tables.items()))


def file_stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return digest(str(path))
    return digest(str(path), status.st_size, status.st_mtime_ns)


def content_hash(table: pa.Table) -> str:
    """Depends on names, types and values, and not on how they are chunked or sliced."""
    return digest([(field.name, str(field.type)) for field in table.schema], *map(_hash, table))


def _hash(column: pa.ChunkedArray) -> str:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    hasher = xxhash.xxh3_128()
    if column.null_count:
        hasher.update(np.packbits(column.is_null().to_numpy()).data)
        column = column.drop_null()
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        hasher.update(pc.binary_length(column).to_numpy().data)
        for chunk in column.cast(pa.large_string()).chunks:
            if len(chunk):
                _, offsets, text = chunk.buffers()
                ends = np.frombuffer(offsets, np.int64)
                hasher.update(text[ends[chunk.offset] : ends[chunk.offset + len(chunk)]])
    elif (pa.types.is_primitive(kind) or pa.types.is_decimal(kind)) and _has_whole_bytes(kind):
        for chunk in column.chunks:
            if len(chunk):
                start = chunk.offset * kind.byte_width
                hasher.update(chunk.buffers()[1][start : start + len(chunk) * kind.byte_width])
    elif pa.types.is_boolean(kind):
        hasher.update(column.to_numpy().data)
    else:
        hasher.update(repr(column.to_pylist()).encode())
    return hasher.hexdigest()


def _has_whole_bytes(kind: pa.DataType) -> bool:
    return not (pa.types.is_boolean(kind) or pa.types.is_null(kind))
