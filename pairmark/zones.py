from functools import cache
from zoneinfo import available_timezones

from pairmark.errors import UserError
from pairmark.translation import gettext as _

zone_names = cache(available_timezones)


def known_zone(name: str) -> str:
    if name != "UTC" and name not in zone_names():
        raise UserError(
            _("There is no time zone called “%(name)s”. Write it as in Europe/Paris.") % {"name": name[:60]}
        )
    return name
