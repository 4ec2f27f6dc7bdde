"""A webhook's receiver, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook


class Receiver(ThreadingHTTPServer):
    """It answers with `status` and `headers`, once `awake` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/planted-key"
        self.status, self.headers, self.got, self.awake = 204, {}, [], threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.awake.set()
        self.shutdown()
        super().__exit__(*error)

    def bodies(self):
        return [json.loads(body) for body, _headers in self.got]

    def verified(self, secret, kind):
        """By the specification's own library."""
        events = [Webhook(secret).verify(body, headers) for body, headers in self.got]
        return [each for each in events if each["type"] == kind]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        self.server.awake.wait(60)
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *args):
        pass
