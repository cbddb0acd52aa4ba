"""Writes records to disk, grouped so that one partition of the patients can be read alone.

A spill file has a table of offsets, a block for each partition, and a final block at index
`partition_count` for the shared resources, the deletions and the merge links.
"""

from itertools import accumulate
from pathlib import Path
from struct import pack, unpack
from zlib import crc32

from msgspec import msgpack

from cds_service.atomic_files import open_private_file
from cds_service.population.scan.partitioning import (
    DELETION_OWNER,
    MERGE_OWNER,
    SHARED_OWNER,
    SpillRecord,
)

_MAX_BUFFER_BYTES = 48 * 2**20
# The estimated memory of a record, apart from `raw_json`.
_RECORD_OVERHEAD_BYTES = 200
# The size of an entry in the table of offsets, whose `struct` format is `Q`.
_OFFSET_BYTES = 8
_BLOCK_DECODER = msgpack.Decoder(list[SpillRecord])


class SpillWriter:
    """Buffers records by partition, and writes a new spill file at each `flush`."""

    def __init__(self, work_directory: Path, name_prefix: str, partition_count: int) -> None:
        self._work_directory, self._name_prefix = work_directory, name_prefix
        self._partition_count = partition_count
        self._buffers: list[list[SpillRecord]] = [[] for _ in range(partition_count + 1)]
        self._buffered_bytes = 0
        self.spill_names: list[str] = []

    def add_record(self, record: SpillRecord) -> None:
        owner, partition_count = record.owner, self._partition_count
        is_shared = owner in (SHARED_OWNER, DELETION_OWNER, MERGE_OWNER)
        block_index = partition_count if is_shared else get_partition(owner, partition_count)
        self._buffers[block_index].append(record)
        self._buffered_bytes += len(record.raw_json) + _RECORD_OVERHEAD_BYTES
        if self._buffered_bytes > _MAX_BUFFER_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._buffered_bytes:
            return
        blocks = [msgpack.encode(records) for records in self._buffers]
        table_bytes = _OFFSET_BYTES * (len(blocks) + 1)
        offsets = list(accumulate(map(len, blocks), initial=table_bytes))
        spill_name = f"{self._name_prefix}.{len(self.spill_names)}"
        self.spill_names.append(spill_name)
        with open_private_file(self._work_directory / spill_name) as file:
            file.writelines([pack(f"<{len(offsets)}Q", *offsets), *blocks])
        self._buffers, self._buffered_bytes = [[] for _ in self._buffers], 0


def get_partition(patient_id: str, partition_count: int) -> int:
    return crc32(patient_id.encode()) % partition_count


def read_partition(spill_path: Path, partition_index: int) -> list[SpillRecord]:
    with spill_path.open("rb") as file:
        file.seek(_OFFSET_BYTES * partition_index)
        start_offset, end_offset = unpack("<2Q", file.read(2 * _OFFSET_BYTES))
        file.seek(start_offset)
        return _BLOCK_DECODER.decode(file.read(end_offset - start_offset))
