"""A made-up corpus with planted facts, a model that knows only what its prompt shows, and search services."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.standin import fields_asked, part_of, sensible_reply, text_of

FILLER = "The season was mild, and the roads through the valley stayed open for carts and for travellers on foot. "
_FACT = re.compile(r"([A-Z]\w+) (was founded by|was born in) ([A-Z]\w+)\.")
_MARKED = re.compile(rf"\[(S?\d+)\](?:(?!\[S?\d+\]).)*?({_FACT.pattern})", re.S)
_NOTED = re.compile(rf"({_FACT.pattern}) \[(S?\d+)\]")


def name(kind, number):
    return kind + "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))


def query(number):
    return f"Where was the founder of {name('Firm', number)} born?"


def write_corpus(folder, firms):
    """Who founded a firm is in one document, and where they were born in another, which never names the firm."""
    folder.mkdir(parents=True)
    for number in range(firms):
        firm, founder, town = (name(kind, number) for kind in ("Firm", "Sir", "Town"))
        (folder / f"firm{number}.md").write_text(f"# Annals {number}\n\n{FILLER}{firm} was founded by {founder}.[7]")
        (folder / f"life{number}.txt").write_text(f"{founder} was born in {town}. {FILLER}")
    return folder


def _known(prompt):
    """Each fact that the prompt holds, with its mark."""
    noted = {found[0]: found[-1] for found in _NOTED.findall(prompt)}
    return noted | {found[1]: found[0] for found in _MARKED.findall(_NOTED.sub("", prompt))}


def researcher(body):
    prompt, asked = "\n".join(map(text_of, body["messages"])), fields_asked(body)
    if "relations" in asked:
        stated = ((number, _FACT.match(fact)) for fact, number in _known(prompt).items())
        return {
            "relations": [{"subject": s[1], "relation": s[2], "object": s[3], "passage": int(n)} for n, s in stated]
        }
    if "request" in asked:
        return {"question": "What follows?", "request": f"Trace where {part_of(body, 'start')} leads, in full."}
    if asked:
        return sensible_reply(body)
    known, firm = _known(prompt), re.search(r"founder of (\w+)", prompt)[1]
    founder = next((fact.split()[-1][:-1] for fact in known if fact.startswith(f"{firm} ")), "")
    founder = founder or (part_of(body, "search") if "<search-" in prompt else "")
    chain = [f"{fact} [{mark}]" for fact, mark in known.items() if fact.split()[0] in (firm, founder)]
    if "<search>a few words" in prompt and "no more searches" not in prompt and len(chain) < 2:
        return f"<plan>Find more.</plan> <search>{founder or firm}</search>"
    return "\n".join(chain or ["Nothing yet."]) + (" Some say more. [S9999]" if "analyst" in prompt else "")


class SearchService(ThreadingHTTPServer):
    """SearXNG by GET and Tavily by POST. `pages(words)` gives their texts, and `statuses` what comes first."""

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.pages, self.asked, self.statuses = f"http://127.0.0.1:{self.server_port}", pages, [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        given = parse_qs(urlsplit(self.path).query)
        self.answer(given["q"][0], "content", given["format"] == ["json"])

    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(given["query"], "raw_content", self.headers["Authorization"] == "Bearer planted-key")

    def answer(self, words, field, is_allowed):
        self.server.asked.append(words)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200 if is_allowed else 403)
        self.end_headers()
        pages = enumerate(self.server.pages(words))
        found = [
            {"url": f"https://example.org/{words[:9]}/{n}", "title": f"Page {n}", field: text} for n, text in pages
        ]
        self.wfile.write(json.dumps({"results": found}).encode())

    def log_message(self, *args):
        pass
