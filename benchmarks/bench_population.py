"""Times the `population` command, against DuckDB only extracting the same rows.

BENCH_PATIENTS sets the patient count, and BENCH_SEED the export's random seed. A patient takes
about 60 KB of disk.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from datetime import date
from math import ceil
from statistics import median
from typing import NamedTuple

import psutil
from isal import igzip

from benchmarks.rows import Row
from cds_service.content.loading import load_site_content
from cds_service.demo.population import write_export
from tests.support.processes import COMMAND, ROOT, build_process_environment

AS_OF = date(2026, 6, 1)
RUN_COUNT = 3
MAX_PEAK_MB = 1000
EXTRAPOLATED_PATIENT_COUNT = 10_000_000


class ResourceUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} CPU s)"


def measure_command(arguments):
    """Returns the usage of a command and its children. `peak_mb` is the largest process's."""
    start_time = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, arguments)),
        env=build_process_environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return ResourceUsage(time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, peak_mb)


def get_mapped_codes():
    """Returns the codes in the mappings, by resource type."""
    content = load_site_content()
    mappings = {
        "Condition": content.conditions,
        "MedicationRequest": content.medications,
        "Procedure": content.procedures,
    }
    codes = {
        resource_type: [*system_codes for system_codes in mapping.values()]
        for resource_type, mapping in mappings.items()
    }
    # The peer matches exact codes, so add the export's one code that is mapped only by a prefix.
    codes["Condition"].append("F43.10")
    return codes | {"Observation": sorted({code for _, code in content.slot_by_coding})}


def compress_export(export_directory):
    """Gzips each file in parts of 256 MB, as servers do: a gzip file cannot be read in parallel."""
    for path in list(export_directory.iterdir()):
        with path.open("rb") as input_file:
            part_index = 0
            while first_chunk := input_file.read(2**20):
                with igzip.open(f"{path}.{part_index}.gz", "wb") as output_file:
                    output_file.write(first_chunk)
                    for _ in range(255):
                        output_file.write(input_file.read(2**20))
                    output_file.write(input_file.readline())
                part_index += 1
        path.unlink()


def run_benchmark(directory):
    patient_count = int(os.environ.get("BENCH_PATIENTS", 20_000))
    if shutil.disk_usage(directory).free < patient_count * 80_000:
        sys.exit(
            f"BENCH_PATIENTS={patient_count} needs {patient_count * 80e-6:.0f} GB free "
            f"in {directory}."
        )
    export_directory, codes_path = directory / "export", directory / "codes.json"
    core_count = os.cpu_count()
    with suppress(AttributeError):
        core_count = len(psutil.Process().cpu_affinity())
    write_export(
        export_directory,
        patient_count=patient_count,
        seed=int(os.environ.get("BENCH_SEED", 2027)),
        as_of=AS_OF,
    )
    codes_path.write_text(json.dumps(get_mapped_codes()))
    export_bytes = sum(path.stat().st_size for path in export_directory.iterdir())
    options = ["--out", directory / "out", "--as-of", AS_OF]
    peer_script = ROOT / "benchmarks/peers/duckdb_extract.py"
    commands = (
        [*COMMAND, "population", export_directory, *options],
        [sys.executable, peer_script, export_directory, codes_path, core_count],
    )
    write_export(directory / "quarter", patient_count=patient_count // 4, seed=1, as_of=AS_OF)
    quarter_usage = measure_command([*COMMAND, "population", directory / "quarter", *options])
    shutil.rmtree(directory / "quarter")
    for file_format in ("plain", "gzipped"):
        if file_format == "gzipped":
            compress_export(export_directory)
        runs = [[measure_command(command) for command in commands] for _ in range(RUN_COUNT)]
        usage, peer_usage = (
            ResourceUsage(
                median(sample.seconds for sample in samples),
                median(sample.cpu_seconds for sample in samples),
                max(sample.peak_mb for sample in samples),
            )
            for samples in zip(*runs, strict=True)
        )
        label = f"{patient_count:,} simulated patients, {export_bytes / 1e9:.1f} GB, {file_format}"
        yield Row(
            f"Population job, {label}",
            str(usage),
            f"DuckDB extraction: {peer_usage}",
            f"{peer_usage.seconds / usage.seconds:.2f}x",
        )
        yield Row(
            f"Largest process, {label}",
            f"{usage.peak_mb:.0f} MB",
            f"{MAX_PEAK_MB} MB",
            "within" if usage.peak_mb < MAX_PEAK_MB else "over",
        )
        if file_format == "plain":
            yield from build_scaling_rows(quarter_usage, usage, patient_count, export_bytes)


def build_scaling_rows(quarter_usage, full_usage, patient_count, export_bytes):
    """Yields the marginal CPU time per patient. Subtracting the two runs excludes start-up time."""
    extra_cpu_seconds = full_usage.cpu_seconds - quarter_usage.cpu_seconds
    cpu_seconds_per_patient = extra_cpu_seconds / (patient_count - patient_count // 4)
    yield Row(
        f"Population job, CPU time at {patient_count // 4:,} and {patient_count:,} patients",
        f"{quarter_usage.cpu_seconds:.1f} s and {full_usage.cpu_seconds:.1f} s",
        result=f"{cpu_seconds_per_patient * 1000:.2f} ms a further patient",
    )
    cpu_hours = cpu_seconds_per_patient * EXTRAPOLATED_PATIENT_COUNT / 3600
    gigabytes = export_bytes / patient_count * EXTRAPOLATED_PATIENT_COUNT / 1e9
    yield Row(
        f"{EXTRAPOLATED_PATIENT_COUNT:,} such patients, extrapolated",
        f"{cpu_hours:.1f} CPU hours, {gigabytes:,.0f} GB to read",
        result=f"{ceil(cpu_hours * 4)} cores for 15 minutes",
    )
