"""The program in every workload: `serve` is the backend, and `send` makes the calls that it reads from stdin."""

import json
import socket
import sys
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import urlsplit


class Backend(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self) -> None:
        self.send_response(200)
        self.send_header("x-reached", sys.argv[2])
        # The parsed path has lost any doubled slash at its start.
        self.send_header("x-path", self.requestline.split()[1])
        self.send_header("content-length", "0")
        self.end_headers()
        if self.headers["transfer-encoding"] == "chunked":
            self.rfile.read(len(b"0\r\n\r\n"))

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_: object) -> None:
        pass


def wrap_in_tls(plain: socket.socket, host: str | None) -> socket.socket:
    import ssl

    # The gateway's certificate is self-signed, and only its routing is recorded.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context.wrap_socket(plain, server_hostname=host)


def send(call: dict[str, Any]) -> dict[str, Any]:
    """Makes one call on a new connection. The status is 0 after a refusal or reset, and None after a timeout."""
    url = urlsplit(call["url"])
    is_default_port = url.port == {"http": 80, "https": 443}[url.scheme]
    headers = {"host": url.hostname if is_default_port else url.netloc, "x-record-id": call["id"], **call["headers"]}
    reply: dict[str, Any] = {"id": call["id"], "source": None, "status": 0, "headers": {}}
    connection = HTTPConnection(call["address"], url.port, timeout=10)
    try:
        connection.connect()
        reply["source"] = "{}:{}".format(*connection.sock.getsockname())
        if url.scheme == "https":
            connection.sock = wrap_in_tls(connection.sock, url.hostname)
        target = f"{url.path}?{url.query}" if url.query else url.path
        connection.putrequest(call["method"], target, skip_host=True, skip_accept_encoding=True)
        for name, value in headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        response = connection.getresponse()
        response.read()
        reply["status"] = response.status
        reply["headers"] = {name.lower(): value for name, value in response.getheaders()}
    except (TimeoutError, socket.gaierror):
        reply["status"] = None
    except (OSError, HTTPException):
        pass
    finally:
        connection.close()
    return reply


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        Thread(target=ThreadingHTTPServer(("", 9090), Backend).serve_forever).start()
        ThreadingHTTPServer(("", 8080), Backend).serve_forever()
    else:
        json.dump([send(call) for call in json.load(sys.stdin)], sys.stdout)
