"""Template filters available on every page."""

from collections.abc import Iterable

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from pairmark import ids
from pairmark.llm.usage import amount
from pairmark.markdown import render_prose

register = template.Library()
register.filter(amount)


@register.filter
def prose(text: str) -> SafeString:
    return mark_safe(render_prose(text))


@register.simple_tag(takes_context=True)
def current(context: template.Context, pages: str) -> str:
    """Marks a link if this is one of the named pages."""
    return mark_safe('aria-current="page"') if context.get("here") in pages.split() else ""


@register.simple_tag
def fact(name: object, value: object, out_of: object = None) -> SafeString:
    """One entry of a list of figures."""
    return format_html("<div><dt>{}</dt><dd>{}</dd></div>", name, value if out_of is None else f"{value} / {out_of}")


@register.simple_tag
def option(value: object, name: object, chosen: object) -> SafeString:
    return format_html('<option value="{}"{}>{}</option>', value, " selected" if value == chosen else "", name)


@register.simple_tag
def once() -> SafeString:
    """Marks a form, so that `pairmark.forms.is_repeat` knows when it is sent again."""
    return format_html('<input type="hidden" name="once" value="{}">', ids.public_id())


@register.filter
def words(text: str) -> list[str]:
    return text.split()


@register.filter
def count(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}"


@register.simple_tag
def span(low: float, high: float, times: float = 1) -> str:
    """ "4 to 25", or one number where the two are the same."""
    ends = {"low": count(low * times), "high": count(high * times)}
    return ends["low"] if ends["low"] == ends["high"] else _("%(low)s to %(high)s") % ends


@register.filter
def percent(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:.{digits}%}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 90:
        return _("%(n)d s") % {"n": round(seconds)}
    if seconds < 5400:
        return _("%(n)d min") % {"n": round(seconds / 60)}
    return _("%(n).1f h") % {"n": seconds / 3600}


@register.filter
def as_changes(pieces: Iterable[tuple[str, str]]) -> str:
    """Pieces that are "same", "del" or "ins". Not a template's loop, whose own white space would show."""
    marked = {"same": "{}", "del": "<del>{}</del>", "ins": "<ins>{}</ins>"}
    return format_html_join("", "{}", ([format_html(marked[change], text)] for change, text in pieces))
