# SPDX-License-Identifier: GPL-2.0
"""
A stand-in for Pyroscope's push.v1.PusherService, on loopback, with the limits of its defaults.

It writes its port to ./port, and appends to ./accepted a line of
"SERIES|stack;from;the;root|COUNT" for each sample and to ./requests one for each request. A line
of ./script, "ok" or "STATUS [RETRY_AFTER]", is the answer to one request.
"""
import argparse
import collections
import gzip
import http.server
import os
import re
import ssl
import time


def varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


def fields(data):
    found = collections.defaultdict(list)
    stream = iter(data)
    numbers = varints(stream)
    for tag in numbers:
        assert tag & 7 in (0, 2), "no field here has another wire type"
        number = next(numbers)
        found[tag >> 3].append(bytes(next(stream) for _ in range(number)) if tag & 7 else number)
    return found


def one(message, field):
    return message[field][-1] if message[field] else 0


class Refusal(Exception):
    pass


def check_limits(profile, size):
    if size > options.max_size:
        raise Refusal(f"the profile exceeds the size limit (max_profile_size_byte, actual: {size})")
    if len(profile[2]) > 16000:
        raise Refusal("the profile exceeds the samples count limit (max_profile_stacktrace_samples)")
    oldest = time.time() - options.max_age
    if options.max_age and one(profile, 9) / 1e9 < oldest:
        start = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(oldest))
        raise Refusal(f"profile is outside of ingestion window (the ingestion window starts at {start} +0000 UTC)")


def decode_series(series):
    pairs = [(label[1][0].decode(), label[2][0].decode()) for label in map(fields, series[1])]
    labels = dict(pairs)
    if (len(labels) != len(pairs) or len(pairs) > 30 or not {"__name__", "service_name"} <= set(labels)
            or not all(re.fullmatch("[a-zA-Z_][a-zA-Z0-9_]*", name) for name in labels)):
        raise Refusal("invalid labels")
    for sample in map(fields, series[2]):
        assert re.fullmatch(b"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", sample[2][0])
        raw = gzip.decompress(sample[1][0])
        profile = fields(raw)
        check_limits(profile, len(raw))
        strings = [text.decode() for text in profile[6]]
        kind = [strings[one(fields(value_type), i)] for value_type in profile[1] + profile[11] for i in (1, 2)]
        if "-" in kind[0]:
            raise Refusal("sample type contains -")
        functions = {one(f, 1): strings[one(f, 2)] for f in map(fields, profile[5])}
        places = {one(place, 1): [functions[one(fields(line), 1)] for line in place[4]]
                  for place in map(fields, profile[4])}
        title = ":".join([labels["__name__"], *kind]) + " " + ",".join(f"{k}={v}" for k, v in sorted(pairs)[1:])
        moment = title, one(profile, 9) // 1000000
        if options.drop_copies and moment in moments:
            continue
        moments.add(moment)
        for row in map(fields, profile[2]):
            stack = [name for place in varints(row[1][0]) for name in places[place]]
            yield f"{title}|{';'.join(reversed(stack))}|{next(varints(row[2][0]))}\n"


def next_in_script():
    if not os.path.exists("script"):
        return ["ok"]
    with open("script", "r+") as file:
        first, *rest = file.readlines() or ["ok"]
        file.seek(0)
        file.truncate()
        file.writelines(rest)
    return first.split()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, text="", retry_after=None):
        with open("requests", "a") as file:
            print(status, time.monotonic(), self.headers["X-Scope-OrgID"], self.headers["Authorization"], file=file)
        self.send_response(int(status))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, *retry_after = next_in_script()
        if self.path != "/push.v1.PusherService/Push" or self.headers["Content-Type"] != "application/proto":
            return self.answer(404, "404 page not found")
        if status != "ok":
            return self.answer(status, "as \x1b[2J scripted", *retry_after)
        try:
            lines = [line for series in fields(body)[1] for line in decode_series(fields(series))]
        except Refusal as refusal:
            return self.answer(400, f'{{"code": "invalid_argument", "message": "{refusal}"}}')
        with open("accepted", "a") as file:
            file.writelines(lines)
        self.answer(200)

    def log_message(self, *arguments):
        pass


parser = argparse.ArgumentParser()
parser.add_argument("--max-size", type=int, default=4 << 20)
parser.add_argument("--max-age", type=int, default=0)
parser.add_argument("--certificate")
parser.add_argument("--drop-copies", action="store_true", help="of one series and millisecond")
options = parser.parse_args()
moments = set()
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if options.certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options.certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
with open("port", "w") as port_file:
    print(server.server_port, file=port_file)
server.serve_forever()
