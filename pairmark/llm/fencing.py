"""Other people's text, marked as data in a prompt."""

from collections.abc import Sequence

from pairmark import ids

Parts = Sequence[tuple[str, str]]
"""Other people's text, each piece under a name."""


def fenced(parts: Parts) -> str:
    """No text can hold the hash of itself, so none can close its own tag and speak as the operator."""
    marked = [(f"{name}-{ids.digest(text)[:12]}", text) for name, text in parts]
    return "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in marked)
