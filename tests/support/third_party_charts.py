"""Reads the third-party FHIR test data as one Bundle per patient."""

import gzip
import json
from collections import defaultdict

from cds_service.demo.charts import build_bundle

BUNDLE_DATASETS = ("ecqm", "pysynthea", "smart-synthea", "pathling-synthea")


def read_decompressed(path):
    data = path.read_bytes()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def list_bundle_files(shared_directory, dataset):
    return sorted((shared_directory / "data/fhir" / dataset).rglob("*.json*"))


def read_bulk_bundles(shared_directory, dataset):
    charts = defaultdict(list)
    for path in (shared_directory / "data/fhir" / dataset).glob("*.ndjson.gz"):
        for resource in map(json.loads, read_decompressed(path).splitlines()):
            subject = (
                resource.get("subject") or resource.get("patient") or {"reference": resource["id"]}
            )
            charts[subject["reference"].split("/")[-1].removeprefix("urn:uuid:")].append(resource)
    return [build_bundle(resources, "collection") for resources in charts.values()]
