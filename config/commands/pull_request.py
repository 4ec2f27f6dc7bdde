"""A comparison as Markdown, for a pull request or a job's summary."""

import re

from pairmark.wire.comparing import Answer, MatchUpOut, sentence

MOST_THEMES = 8


def _literal(text: str) -> str:
    """Names and models' words must not become markup, links, emoji or mentions."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&#$!]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"[@#]|:(?=\S)|www(?=\.)", "\\g<0>\u2060", "".join(filter(str.isprintable, escaped)))


def comment_on(answer: Answer, match_up: MatchUpOut) -> str:
    (x, y), rate = map(_literal, answer["systems"]), answer["win_rate"]
    share = "–" if rate["value"] is None else f"{rate['value']:.0%} ({rate['low']:.0%} to {rate['high']:.0%})"
    counts = " | ".join(str(count) for count in (answer["won"], answer["tied"], answer["lost"], answer["votes"]))
    lines = [
        f"### {_literal(sentence(answer))}",
        "",
        f"| Against {y} | Preferred, with its range | Won | Tied | Lost | Votes |",
        "|---|--:|--:|--:|--:|--:|",
        f"| {x} | {share} | {counts} |",
    ]
    if found := match_up.themes:
        lines += ["", f"Themes in {found['reasons_read']} reasons, model-written:", ""]
        for theme in found["themes"][:MOST_THEMES]:
            said = f"{theme['stance'].capitalize()} {theme['system']}: {theme['title']}"
            lines.append(f"- {_literal(said)} ({theme['count']})")
    return "\n".join([*lines, "", f"[The pairs and reasons]({match_up.url})"])
