"""Reading what a plain button or box sent."""

from collections.abc import Collection, Sequence
from typing import Any

from django.core.cache import cache
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.translation import gettext as _

from pairmark import ids
from pairmark.errors import UserError
from pairmark.text import storable


def valid(form: BaseForm) -> dict[str, Any]:
    """A button's values. What its form refuses becomes one sentence, for the page that the button was on."""
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        raise UserError(f"{form[name].label}: {problems[0]}" if name in form.fields else str(problems[0]))
    return form.cleaned_data


def posted(request: HttpRequest, name: str) -> str:
    return storable(request.POST.get(name, "")).replace("\r\n", "\n").strip()


def is_repeat(request: HttpRequest) -> bool:
    """Whether this very form, which holds `{% once %}`, has been sent before."""
    mark = posted(request, "once")
    return bool(mark) and not cache.add(ids.digest("form", mark), True, 24 * 3600)


def show_once(request: HttpRequest, page: str, secret: object) -> HttpResponseRedirect:
    """Go to a page with a secret for it to take, so that reloading that page makes no second secret."""
    request.session[f"secret:{page}"] = secret
    return HttpResponseRedirect(page)


def take_secret(request: HttpRequest) -> Any:
    return request.session.pop(f"secret:{request.path}", None)


def query_of(request: HttpRequest, without: Collection[str] = ()) -> dict[str, str]:
    """The address's parameters. One that is given twice is refused, since only one of its values could be used."""
    given = {name: values for name, values in request.GET.lists() if name not in without}
    if repeated := [name for name, values in given.items() if len(set(values)) > 1]:
        raise UserError(_("A filter takes one value, and “%(name)s” was given several.") % {"name": repeated[0][:40]})
    return {name: values[0] for name, values in given.items()}


def page_of(request: HttpRequest, chosen: QuerySet | Sequence[object], size: int = 50) -> Page:
    return Paginator(chosen, size).get_page(request.GET.get("page"))
