"""A language server that does what the first word of the symbol under the cursor says."""
import json, os, re, sys, time

out, texts = sys.stdout.buffer, {}


def send(**message):
    body = json.dumps(dict(jsonrpc="2.0", **message)).encode()
    out.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    out.flush()


def receive():
    size = 0
    while line := sys.stdin.buffer.readline().strip():
        size = int(line.split(b":")[1])
    return json.loads(sys.stdin.buffer.read(size)) if size else sys.exit()


def request(method, **params):
    send(id="mine", method=method, params=params)
    while (answer := receive()).get("id") != "mine":
        pass
    return json.dumps(answer.get("result") or answer.get("error"))


def attempt(path, mode):
    try:
        with open(path, mode) as file:
            return file.read() if mode == "r" else "opened"
    except OSError:
        return "denied"


def edit(text):
    start = dict(line=0, character=0)
    return [dict(range=dict(start=start, end=start), newText=text)]


def hover(word, uri):
    if word == "hang":
        time.sleep(600)
    elif word == "exit":
        sys.exit("out of \x1b[31mluck")
    elif word == "garbage":
        out.write(b"Content-Length: 5\r\n\r\n{nope")
    elif word == "chatter":
        out.write(b"Listening on stdio\n\n")
    elif word == "huge":
        out.write(b"Content-Length: 999999999\r\n\r\n")
    elif word == "flood":
        while True:
            send(method="m")
    elif word == "shape":
        return 7
    elif word == "meddle":
        return dict(contents=[
            request("workspace/applyEdit", edit=dict(changes={uri: edit("meddled")})),
            request("window/showDocument", uri=uri, external=True),
            "settings " + request("workspace/configuration", items=[dict(section="My.Key")]),
            "write " + attempt("a.x", "a"), "read " + attempt(sys.argv[1], "r"), "key %s" % any("API_KEY" in name for name in os.environ)])
    out.flush()
    return dict(contents="all is well")


while True:
    message = receive()
    method, params = message.get("method"), message.get("params", {})
    document = params.get("textDocument", {})
    if method == "initialize":
        send(id=message["id"], result=dict(capabilities=dict(hoverProvider=True, renameProvider=True)))
    elif method in ("textDocument/didOpen", "textDocument/didChange"):
        text = texts[document["uri"]] = params.get("contentChanges", [document])[0]["text"]
        at = [dict(start=dict(line=n, character=0)) for n, line in enumerate(text.split("\n")) if "bad" in line]
        send(method="textDocument/publishDiagnostics", params=dict(uri=document["uri"], diagnostics=[dict(range=r, message="that is bad") for r in at]))
    elif method == "textDocument/hover":
        word = re.match(r"\w+", texts[document["uri"]].split("\n")[params["position"]["line"]])[0]
        send(id=message["id"], result=hover(word, document["uri"]))
    elif method == "textDocument/rename":  # it also changes the file that the line names
        other = texts[document["uri"]].split("\n")[params["position"]["line"]].split()[1]
        send(id=message["id"], result=dict(changes={document["uri"]: edit("changed "), "file://" + os.path.abspath(other): edit("changed ")}))
