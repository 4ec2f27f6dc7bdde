"""A local HTTP server that stands in for a model, in the OpenAI, Ollama and Anthropic dialects."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def weighted_reply():
    weights = [5, 5, 4, 3, 2, 1, -2]
    return {"items": [{"title": f"Item {n}", "description": f"Check {n}.", "weight": w} for n, w in enumerate(weights)]}


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def material_in(body):
    return next(text_of(message) for message in body["messages"] if message["role"] == "user")


def task_in(body):
    """What follows the material, in a question about reports."""
    return re.split(r"</[\w-]+-[0-9a-f]{12}>", material_in(body))[-1]


def reports_in(body):
    return re.findall(r"<report-\d-\w+>\n(.*?)\n</report-", material_in(body), re.S)


def context_reply(body):
    """Quotes the end of each report, and names each by its first word."""
    first, second = reports_in(body)
    cues = [{"report": n, "quote": text[-60:].split("\n")[-1]} for n, text in enumerate((first, second), 1)]
    question = f"Does Report 1 ({first.split()[0]}) or Report 2 ({second.split()[0]}) say more?"
    guide = {"question": question, "cues": cues, "good_example": "Specific.", "bad_example": "Vague."}
    return dict.fromkeys(re.findall(r"^- (\w+) \(", task_in(body), re.M), guide)


def part_of(body, name):
    return re.search(rf"<{name}-\w+>\n(.*?)\n</{name}-", material_in(body), re.S)[1]


def schema_in(body):
    sent = body.get("response_format", {}).get("json_schema") or body.get("output_config", {}).get("format") or {}
    return sent.get("schema") or body.get("format")


def fields_asked(body):
    """By the schema, or else by the prompt's words."""
    told = re.search(r"fits this schema: (.*)\.\Z", text_of(body["messages"][-1]))
    if schema := schema_in(body) or (told and json.loads(told[1])):
        return list(schema["properties"])
    if last := re.search(r'"item_1" to "item_(\d+)"', task_in(body)):
        return [f"item_{n}" for n in range(1, int(last[1]) + 1)]
    return ["overall"] if 'Its only field is "overall"' in task_in(body) else []


def judging(better):
    """A judge that calls every dimension as `better(first, second)` does: "1", "2" or "tie"."""

    def reply(body):
        if "overall" not in fields_asked(body):
            return sensible_reply(body)
        said = better(*reports_in(body))
        return {key: {"reason": f"Report {said} it is.", "better": said} for key in fields_asked(body)}

    return reply


def rating(rate):
    """A scorer that gives `rate(report, field)`."""
    return lambda body: {
        key: {"reason": "So.", "rating": rate(part_of(body, "report"), key)} for key in fields_asked(body)
    }


def probe_reply(body):
    """Pads the report's opening for the length probe, and otherwise swaps it for a shorter mark."""
    opening = part_of(body, "report")[:40]
    padded = "fifth longer" in task_in(body)
    return {"note": "Changed.", "edits": [{"find": opening, "replace": f"{opening} Again." if padded else "Damaged"}]}


def sensible_reply(body):
    fields = fields_asked(body)
    if not fields:
        report = f"# On {material_in(body)[:60]}\n\nStand-in text by {body['model']}.[1]\n\n## Sources\n\n[1] A book"
        return f"<think>Hm.</think>{report}"
    if "ok" in fields:
        return {"ok": True}
    if "edits" in fields:
        return probe_reply(body)
    if "needs_report" in fields:
        return {"reason": "It does.", "needs_report": True, "topic": "Science", "rewrite": ""}
    if "evident_errors" in fields:
        return {"reason": "Sound.", "evident_errors": False, "mere_aggregation": False, "rating": 5}
    if "item_1" in fields or fields == ["overall"]:
        return rating(lambda report, key: 1 + len(report) % 10)(body)
    if "overall" in fields:
        return judging(lambda first, second: "1" if len(first) > len(second) else "2")(body)
    return context_reply(body) if reports_in(body) else weighted_reply()


class StandIn(ThreadingHTTPServer):
    """`script` holds what the next requests get, in order; after that, every reply is sensible.

    An entry may set `content`, `status`, `body`, `headers`, `finish`, `refusal`, `prompt_tokens`, `fingerprint`
    `delay` and `drip`. `billed` has the tokens in, out and from the cache of each request that got as far as the model.
    """

    request_queue_size = 256
    gateway = False
    """Set it to hide Ollama's own API."""

    def __init__(self, latency=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.latency, self.script, self.requests, self.manners = latency, [], [], {}
        self.billed = []
        self.lock, self.in_flight, self.most_in_flight = threading.Lock(), 0, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gave up or was killed is part of several tests."""

    def objection(self, body, headers):
        """A script's entry for a request that this server would not take."""
        return

    def listing(self):
        return {"data": [{"id": name} for name in self.manners or ["stand-in"]]}

    def bill(self, body, text, plan):
        return plan.get("prompt_tokens", len(json.dumps(body)) // 4), len(text) // 4, 0

    def after_answering(self, body):
        pass

    def reply(self, path, text, bill, plan):
        finish, (sent, made, _cached) = plan.get("finish", "stop"), bill
        if path == "/api/chat":
            return {"message": {"content": text}, "done_reason": finish, "prompt_eval_count": sent, "eval_count": made}
        if path == "/v1/messages":
            stop = (
                "refusal" if plan.get("refusal") else {"stop": "end_turn", "length": "max_tokens"}.get(finish, finish)
            )
            usage = {"input_tokens": sent, "output_tokens": made}
            return {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": stop, "usage": usage}
        choice = {"message": {"content": text, "refusal": plan.get("refusal")}, "finish_reason": finish}
        usage = {"prompt_tokens": sent, "completion_tokens": made}
        return {"choices": [choice], "usage": usage, "system_fingerprint": plan.get("fingerprint")}

    def configure(self, folder, concurrency=4, **manners):
        """Names each manner as a model in the data folder. A manner turns a request's body into a reply."""
        self.manners |= {name: manner or sensible_reply for name, manner in manners.items()}
        folder.mkdir(parents=True, exist_ok=True)
        table = f'base_url = "{self.url}"\nconcurrency = {concurrency}\n'
        (folder / "models.toml").write_text("".join(f'[{name}]\nmodel = "{name}"\n{table}' for name in self.manners))

    def variables(self, concurrency=4):
        names = {"BASE_URL": self.url, "MODEL": "stand-in", "API_KEY": "sk-planted", "CONCURRENCY": str(concurrency)}
        return {f"PAIRMARK_LLM_{name}": value for name, value in names.items()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        if objection := self.server.objection({}, self.headers):
            return self.answer(objection["status"], objection["body"])
        return self.answer(200, self.server.listing())

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            return self.answer(404 if server.gateway else 200, {"model_info": {"llama.context_length": 8192}})
        with server.lock:
            plan = server.objection(body, self.headers) or (server.script.pop(0) if server.script else {})
            server.requests.append({"path": self.path, "at": time.monotonic(), "headers": dict(self.headers), **body})
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        status, reply = plan.get("status", 200), plan.get("body", {"error": {"message": "planned"}})
        if "status" not in plan:
            content = plan["content"] if "content" in plan else server.manners.get(body["model"], sensible_reply)(body)
            text = content if isinstance(content, str) else json.dumps(content)
            server.billed.append(bill := server.bill(body, text, plan))
            reply = server.reply(self.path, text, bill, plan)
        time.sleep(plan.get("delay", server.latency))
        with server.lock:
            server.in_flight -= 1
            if "status" not in plan:
                server.after_answering(body)
        return self.answer(status, reply, plan.get("headers"), plan.get("drip", 0))

    def answer(self, status, body, headers=None, blank_lines=0):
        data = b"\n" * blank_lines + json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for _line in range(blank_lines):
            self.wfile.write(b"\n")
            time.sleep(0.1)
        self.wfile.write(data[blank_lines:])
