"""Times a `patient-view` call with prefetch, against HealthChain running a trivial rule."""

from benchmarks.hook_bodies import build_hook_bodies
from benchmarks.load import measure_throughput
from benchmarks.rows import Row
from tests.support.processes import COMMAND, ROOT, reserve_port, start_process

BODY_COUNT_BY_RESOURCE_COUNT = {60: 1000, 600: 200, 6000: 20}
HOOK_PATH = "/cds-services/depression-patient-view"
PEER_COMMAND = [
    ROOT / ".tools/healthchain/bin/python",
    ROOT / "benchmarks/peers/healthchain_app.py",
]


def run_benchmark(directory):
    ports = {name: reserve_port() for name in ("service", "plain", "typed")}

    def start_named_server(name, *arguments):
        return start_process(arguments, directory / f"{name}.log", ports[name], directory)

    service_command = [*COMMAND, "serve", "--no-auth", "--port", ports["service"]]
    with (
        start_named_server("service", *service_command) as service_process,
        start_named_server("plain", *PEER_COMMAND, ports["plain"], "plain") as plain_process,
        start_named_server("typed", *PEER_COMMAND, ports["typed"], "typed") as typed_process,
    ):
        for resource_count, body_count in BODY_COUNT_BY_RESOURCE_COUNT.items():
            bodies = build_hook_bodies(resource_count, body_count)
            result = measure_throughput(service_process, ports["service"], HOOK_PATH, bodies)
            for name, process in (("plain", plain_process), ("typed", typed_process)):
                peer_result = measure_throughput(process, ports[name], f"/cds{HOOK_PATH}", bodies)
                yield Row(
                    f"Hook, {resource_count:,} resources",
                    str(result),
                    f"HealthChain {name}: {peer_result}",
                    f"{result.requests_per_second / peer_result.requests_per_second:.1f}x",
                )
