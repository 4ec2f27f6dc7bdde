"""Pieces of text that are set aside while the rest is rewritten."""

import re

_FORGED = re.compile("[\ue000-\ue003]|&#(?:[xX]0*[eE]00[0-3](?![0-9a-fA-F])|0*5734[4-7](?![0-9]));?")


class Shelf:
    """Each piece leaves a token of private-use characters, which Markdown treats as a word."""

    def __init__(self, opening: str, closing: str) -> None:
        self.opening, self.closing = opening, closing
        self.pieces: list[str] = []

    def put(self, piece: str) -> str:
        self.pieces.append(piece)
        return f"{self.opening}{len(self.pieces) - 1}{self.closing}"

    def restore(self, text: str) -> str:
        if not self.pieces:
            return text
        # Dropping a comment or a tag can join two halves of a character reference into a token for nothing.
        token = rf"{self.opening}(\d{{1,7}}){self.closing}"
        return re.sub(token, lambda match: "".join(self.pieces[int(match[1]) : int(match[1]) + 1]), text)


def code_shelf() -> Shelf:
    return Shelf("\ue000", "\ue001")


def without_tokens(text: str) -> str:
    """A report must not be able to forge a token, as it stands or as a character reference."""
    return _FORGED.sub("\ufffd", text) if any(sign in text for sign in ("&#", *"\ue000\ue001\ue002\ue003")) else text
