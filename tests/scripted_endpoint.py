"""A chat endpoint on the loopback interface. Its answers are fixtures, not any model's."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = "hang up"
STALL = "stall until released, then hang up"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 1200}


def completion(content, finish_reason="stop", usage=USAGE, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"model": "scripted-2026", "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = server.answers[min(len(server.requests), len(server.answers) - 1)]
        server.requests.append({"path": self.path, "authorization": self.headers["Authorization"], "body": body})
        server.asked.set()
        if answer == STALL:
            server.released.wait()
        if answer in (STALL, HANG_UP):
            return
        status, payload = answer
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(*answers):
    """Gives each answer in turn, and the last one from then on. The server has `url` and `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answers, server.requests = answers, []
        server.asked, server.released = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
