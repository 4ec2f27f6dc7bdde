"""The languages that an owner names when limiting what someone gets."""

import locale
from collections.abc import Iterable

from django.conf.locale import LANG_INFO
from django.utils.translation import gettext as _

from pairmark.errors import UserError
from pairmark.text import language_code
from studies.models import Study
from studies.narrowing import values_in_use

_BY_NAME = {
    str(name).lower(): code
    for code, info in LANG_INFO.items()
    if "-" not in code
    for name in (info.get("name"), info.get("name_local"))
    if name
}
_CODES = {name.partition("_")[0] for name in locale.locale_alias} | set(LANG_INFO)


def _code(spelling: str) -> str:
    plain = language_code(spelling)
    return _BY_NAME.get(plain, plain)


def languages_named(study: Study, spellings: Iterable[str]) -> list[str]:
    """As the study's pairs have them. A misspelt one is refused, since it would quietly leave its person no work."""
    in_use, named = values_in_use(study).languages, set()
    for spelling in filter(str.strip, spellings):
        code = _code(spelling)
        if same := [each for each in in_use if _code(each) == code]:
            named.update(same)
        elif len(code) == 2 and code in _CODES:
            named.add(code)
        else:
            problem = _("“%(name)s” is no language that Pairmark knows. Use a two-letter code, such as %(codes)s.")
            raise UserError(problem % {"name": spelling.strip()[:40], "codes": ", ".join(in_use[:10] or ["en"])})
    return sorted(named)
