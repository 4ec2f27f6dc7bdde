"""ReAct, as in arXiv 2602.03619: one conversation plans, searches, reads summaries, and then writes."""

from candidates.research.steps import (
    Notebook,
    Researched,
    Steps,
    Task,
    briefing,
    clipped,
    searches_in,
    without_searches,
    wording,
    words_for,
)
from pairmark.llm import tokens
from pairmark.llm.fencing import fenced
from pairmark.llm.messages import Turn

LONGEST_SUMMARY = 700
LARGEST_CHUNK = 8000
LONGEST_REPORT = 8000


def _read(task: Task, book: Notebook, words: str, room: int) -> Steps[str]:
    """One search's results in `room` tokens. Those that fit are not summarised, which could only lose something."""
    chunks = book.chunks((yield from book.search(words)), task.share(0.5, LARGEST_CHUNK))
    if tokens.estimate(whole := "\n\n".join(chunks)) <= room:
        return whole or "Nothing new."
    notes, rules = "", [wording("summary", words=words_for(room))]
    for chunk in chunks:
        parts = [("request", task.query), ("search", words), ("notes", notes), ("passages", chunk)]
        notes = clipped(
            (yield from book.ask("summary", briefing(rules, parts), is_vital=False)) or notes or chunk, room
        )
    return notes


def react(task: Task) -> Steps[Researched]:
    rules = wording("react", searches=task.searches, turns=task.turns)
    system = "\n\n".join([task.style, rules, wording("citing"), wording("data")])
    talk: list[Turn] = [{"role": "system", "content": system}, {"role": "user", "content": task.query}]
    book, left = Notebook(), task.share(1, task.window) - task.share(0.3, LONGEST_REPORT)
    for turn in range(task.turns):
        reply = yield from book.ask("agent", list(talk))
        if not (searches := searches_in(reply, task.searches)):
            if turn:
                return book.close(without_searches(reply))
            # A report from memory is no research, so the query itself is looked up.
            searches, reply = [task.query[:300]], f"<search>{task.query[:300]}</search>"
        said, results = clipped(reply, max(50, left // 6)), []
        left -= tokens.estimate(said)
        room = min(LONGEST_SUMMARY, left // (2 * len(searches)))
        for words in searches:
            results.append(("results", f"For: {words}\n{(yield from _read(task, book, words, room))}"))
        talk += [{"role": "assistant", "content": said}, {"role": "user", "content": fenced(results)}]
        left -= tokens.estimate(talk[-1]["content"])
        if left < 150 * task.searches:
            break
    talk[-1] = {"role": "user", "content": f"{talk[-1]['content']}\n\n{wording('write_now')}"}
    return book.close(without_searches((yield from book.ask("agent", talk))))
