"""Figures for a viewer, who knows people only by their pseudonyms."""

from django.utils.translation import gettext as _

from dashboards.filters import Filters
from dashboards.schema import Figures
from pairmark.errors import UserError
from studies.models import Member


def checked(filters: Filters, reader: Member) -> Filters:
    """A filter also takes an address, which would show whose a pseudonym is."""
    if reader.is_viewer and filters.annotator and not reader.study.members.filter(pseudonym=filters.annotator).exists():
        raise UserError(_("Choose an annotator by their pseudonym."))
    return filters


def choices_for(figures: Figures, reader: Member) -> dict[str, list[list[str]]]:
    choices = dict(figures["choices"])
    if reader.is_viewer:
        choices["annotator"] = sorted([pseudonym, pseudonym] for pseudonym, _name in choices["annotator"])
    return choices
