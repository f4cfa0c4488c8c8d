"""A push service on this machine, to which Apprise really posts."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "s3cr3t-t0ken"


class Phone:
    def __init__(self):
        self.messages = []
        self.refusals = 0
        self.up = True
        self.seconds_to_reply = 0
        phone = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if up := phone.up:
                    phone.messages.append(message)
                else:
                    phone.refusals += 1
                time.sleep(phone.seconds_to_reply)
                self.send_response(200 if up else 503)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"json://127.0.0.1:{self._server.server_port}/{SECRET}"
        self.settings = f'[alerts]\nphones = ["{self.address}"]\n'

    def titles(self):
        return [message["title"] for message in self.messages]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
