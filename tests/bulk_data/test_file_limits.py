"""The limits on gzip expansion and on one document, scaled down from MB to 10 KB units."""

import gzip
import json
from random import Random

import pytest

from cds_service.bulk_data import export_files
from cds_service.bulk_data.export_files import iter_chart_documents, iter_resources
from cds_service.domain.errors import InputError

MAX_DOCUMENT_BYTES, MAX_CHART_BYTES = 1_280_000, 2_560_000
PATIENT = b'{"resourceType": "Patient", "id": "p"}\n'
READ_FUNCTIONS = [iter_chart_documents, iter_resources]


@pytest.fixture(autouse=True)
def _reduce_limits(monkeypatch):
    monkeypatch.setattr(export_files, "MAX_DOCUMENT_BYTES", MAX_DOCUMENT_BYTES)
    monkeypatch.setattr(export_files, "MAX_CHART_GZIP_BYTES", MAX_CHART_BYTES)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export"


def pad_lines(data, byte_count):
    return data.ljust(byte_count, b"\n")


@pytest.mark.parametrize("read_documents", READ_FUNCTIONS)
def test_an_excessive_ratio_is_refused_before_any_record_is_read(read_documents, path):
    path.write_bytes(gzip.compress(pad_lines(PATIENT, MAX_DOCUMENT_BYTES)))
    assert len(list(read_documents(path))) == 1

    path.write_bytes(gzip.compress(pad_lines(PATIENT, MAX_DOCUMENT_BYTES + 1)))
    with pytest.raises(InputError, match="export expands to over 1 MB"):
        next(read_documents(path))


@pytest.mark.parametrize("read_documents", READ_FUNCTIONS)
def test_the_limit_covers_all_members_of_a_gzip_file(read_documents, path):
    path.write_bytes(gzip.compress(pad_lines(PATIENT, MAX_DOCUMENT_BYTES // 2)) * 3)

    with pytest.raises(InputError, match="expands to over"):
        list(read_documents(path))


def test_at_an_ordinary_ratio_only_one_chart_has_a_size_limit(path):
    binary = json.dumps({"resourceType": "Binary", "data": Random(1).randbytes(20_000).hex()})
    path.write_bytes(gzip.compress(pad_lines(binary.encode(), MAX_CHART_BYTES)))
    assert len(list(iter_chart_documents(path))) == 1

    path.write_bytes(gzip.compress(pad_lines(binary.encode(), MAX_CHART_BYTES + 1)))
    assert len(list(iter_resources(path))) == 1
    with pytest.raises(InputError, match="expands to over 2 MB"):
        next(iter_chart_documents(path))


@pytest.mark.parametrize("read_documents", READ_FUNCTIONS)
@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_an_oversized_document_is_refused(read_documents, encode, path):
    document = b'{\n "resourceType": "Patient"\n}'
    path.write_bytes(encode(document.ljust(MAX_DOCUMENT_BYTES - 1)))
    assert len(list(read_documents(path))) == 1

    path.write_bytes(encode(document.ljust(MAX_DOCUMENT_BYTES)))
    with pytest.raises(InputError, match="one resource or Bundle of over 1 MB"):
        next(read_documents(path))
