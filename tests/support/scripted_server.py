"""A loopback HTTP server with a test-defined handler, to simulate server faults."""

import threading
from contextlib import contextmanager

from werkzeug import Request
from werkzeug.serving import WSGIRequestHandler, make_server


class _SilentRequestHandler(WSGIRequestHandler):
    def log_request(self, *_):
        pass


@contextmanager
def start_scripted_server(handler, port=0):
    """Yields the server's origin. `handler` takes a werkzeug Request and returns a Response."""
    application = Request.application(handler)
    server = make_server(
        "127.0.0.1", port, application, threaded=True, request_handler=_SilentRequestHandler
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
