"""Times the `mappings profile` command on a typical sample, and on one 10 times as large."""

from benchmarks.bench_population import AS_OF, measure_command
from benchmarks.rows import Row
from cds_service.demo.population import write_export
from tests.support.flowsheets import build_flowsheet_chart, write_charts_ndjson
from tests.support.processes import COMMAND

PATIENT_COUNT = 500


def measure_profile(directory, patient_count):
    """Returns the row label and the command's `ResourceUsage`."""
    export_directory = directory / str(patient_count)
    write_export(export_directory, patient_count=patient_count, seed=1, as_of=AS_OF)
    unmapped_charts = (
        build_flowsheet_chart(AS_OF, f"local{index}") for index in range(patient_count // 10)
    )
    write_charts_ndjson(export_directory / "flowsheets.ndjson", *unmapped_charts)
    megabytes = sum(path.stat().st_size for path in export_directory.iterdir()) / 1e6
    options = ["--as-of", AS_OF, "--out", directory / "draft.yaml"]
    usage = measure_command([*COMMAND, "mappings", "profile", export_directory, *options])
    return f"`mappings profile`, {patient_count:,} patients ({megabytes:.0f} MB)", usage


def run_benchmark(directory):
    small_label, small_usage = measure_profile(directory, PATIENT_COUNT)
    large_label, large_usage = measure_profile(directory, PATIENT_COUNT * 10)
    yield Row(small_label, f"{small_usage}, {small_usage.peak_mb:.0f} MB")
    yield Row(
        large_label,
        f"{large_usage}, {large_usage.peak_mb:.0f} MB",
        "10x the time and memory",
        f"{large_usage.seconds / small_usage.seconds:.1f}x the time, "
        f"{large_usage.peak_mb / small_usage.peak_mb:.1f}x the memory",
    )
