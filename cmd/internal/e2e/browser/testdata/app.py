"""A small shop for the browser to use. It writes its port to the file "port", and each order to "orders"."""
import base64
import hashlib
import http.server
import os
import urllib.parse

PAGES = {
    "/basket": "<title>Basket</title><h1>Basket</h1><script>document.write('<p>Cookie: ' + (document.cookie || 'none'))</script>",
    "/frame": "<button onclick=\"this.textContent = 'Pressed inside'\">Inside</button>",
    "/spin": "<button onclick='for (;;) {}'>Spin</button>",
    "/flood": "<script>for (let i = 0; i < 5000; i++) { console.log('noise', i); if (i < 3000) document.write('<p>Line ' + i + ' of a long page') }</script>",
    "/links": """<a href="file:///etc/passwd">file</a> <a href="chrome://version">chrome</a> <a href="/to-file">redirect</a>
        <iframe src="file:///etc/passwd"></iframe> <a href="/app.py" download>save</a>""",
}


class Shop(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        path, _, query = self.path.partition("?")
        if path == "/socket":
            self.echo()
        elif path == "/to-file":
            self.answer("", 302, Location="file:///etc/passwd")
        elif path == "/embed":
            address = urllib.parse.unquote(query)
            self.answer(f'<h1>Embedding</h1><script src="{address}"></script><a href="{address}">onward</a>')
        elif path in PAGES:
            self.answer("<!doctype html>" + PAGES[path])
        else:
            super().do_GET()

    def do_POST(self):
        with open("orders", "ab") as orders:
            orders.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.answer("", 303, Location="/basket", Set_Cookie="order=7")

    def echo(self):
        """Answers each short WebSocket message with its number on this connection."""
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").encode()).digest()
        self.send_response(101)
        for header in ("Upgrade", "websocket"), ("Connection", "Upgrade"), ("Sec-WebSocket-Accept", base64.b64encode(digest).decode()):
            self.send_header(*header)
        self.end_headers()
        self.close_connection, count = True, 0
        while (head := self.rfile.read(2))[:1] == b"\x81":
            self.rfile.read(4 + (head[1] & 127))
            count += 1
            reply = f"pong {count}".encode()
            self.wfile.write(bytes([0x81, len(reply)]) + reply)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Shop)
with open("port.new", "w") as file:
    file.write(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
