"""Searching passages by their words, with Tantivy's BM25. It is kept in memory."""

import re
from collections.abc import Iterable

import tantivy

from pairmark.text import HAN

_UNSPACED = re.compile(f"[{HAN}\u3040-\u30ff\uac00-\ud7af]+")
MOST_TERMS = 200


def _analyser() -> tantivy.TextAnalyzer:
    builder, each = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()), tantivy.Filter
    plain = builder.filter(each.remove_long(60)).filter(each.lowercase()).filter(each.ascii_fold())
    return plain.filter(each.stopword("english")).filter(each.stemmer("english")).build()


def _spaced(text: str) -> str:
    """Chinese has no spaces, so each two neighbouring characters are a word. That needs no dictionary."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(1, len(run[0]) - 1)))} "

    return _UNSPACED.sub(pairs, text)


class Index:
    def __init__(self, texts: Iterable[tuple[int, str]]) -> None:
        """Each text comes with the number by which `find` names it."""
        fields = tantivy.SchemaBuilder()
        fields.add_unsigned_field("number", stored=True)
        fields.add_text_field("text", tokenizer_name="words", index_option="freq")
        index = tantivy.Index(fields.build())
        index.register_tokenizer("words", _analyser())
        writer = index.writer(50_000_000, num_threads=1)  # One thread, so that equal scores keep one order.
        for number, text in texts:
            document = tantivy.Document(text=_spaced(text))
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._schema, self._searcher = index.schema, index.searcher()

    def find(self, words: str, count: int) -> list[int]:
        """The best first. Nothing in `words` is an operator."""
        terms = list(dict.fromkeys(_analyser().analyze(_spaced(words))))[:MOST_TERMS]
        any_of = [
            (tantivy.Occur.Should, tantivy.Query.term_query(self._schema, "text", term, "freq")) for term in terms
        ]
        hits = self._searcher.search(tantivy.Query.boolean_query(any_of), count, count=False).hits
        return [self._searcher.doc(address)["number"][0] for _score, address in hits]
