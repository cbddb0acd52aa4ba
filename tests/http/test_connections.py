"""TLS and persistent connections, against real sockets on loopback."""

import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from werkzeug.serving import make_ssl_devcert

from cds_service.http.transport import FetchError, fetch_response
from cds_service.settings import Settings
from cds_service.workers.hooks import create_hooks_app
from tests.support.processes import find_program, reserve_port, start_process


class SingleResponseHandler(BaseHTTPRequestHandler):
    """Responds with keep-alive, then closes the connection on its second request."""

    protocol_version = "HTTP/1.1"

    def handle(self):
        self.handle_one_request()
        self.rfile.readline()

    def do_GET(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    do_POST = do_GET


@contextmanager
def start_server(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), SingleResponseHandler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' * bool(certificate)}://localhost:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def certificate(tmp_path):
    """The paths of a self-signed certificate for localhost and of its key."""
    return make_ssl_devcert(str(tmp_path / "localhost"), host="localhost")


def get_status(url, body=None):
    return fetch_response("the test server", url, time.monotonic() + 30, {}, body).status


def test_a_dropped_connection_retries_a_get_but_not_a_post():
    with start_server() as url:
        assert [get_status(url), get_status(url)] == [200, 200]
        with pytest.raises(FetchError, match="could not be reached"):
            get_status(url, b"")


def test_a_servers_certificate_is_verified(certificate, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with start_server(certificate) as url:
        with pytest.raises(FetchError, match="certificate"):
            get_status(url)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "absent.pem")
        with pytest.raises(FetchError, match="REQUESTS_CA_BUNDLE"):
            get_status(url)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate[0])
        assert get_status(url) == 200


def test_the_brokers_certificate_is_verified(tmp_path, certificate):
    def ping_broker(url):
        url = Settings(broker_url=url).broker_url
        with create_hooks_app(url, 30).connection_for_write() as connection:
            return connection.channel().client.ping()

    port, (certificate_file, key_file) = reserve_port(), certificate
    redis_command = [find_program("redis-server"), "--bind", "127.0.0.1", "--port", 0, "--save", ""]
    redis_command += [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate_file,
        "--tls-key-file",
        key_file,
    ]
    with start_process(
        [*redis_command, "--tls-auth-clients", "no"], tmp_path / "log", port, cwd=tmp_path
    ):
        url = f"rediss://localhost:{port}/0"
        assert ping_broker(f"{url}?ssl_ca_certs={certificate_file}")
        with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
            ping_broker(url)
