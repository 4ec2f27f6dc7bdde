"""Doing an API call once, however often it is sent with the same Idempotency-Key."""

from collections.abc import Callable

import orjson
from django.core.cache import cache
from django.utils.translation import gettext as _
from rest_framework.response import Response

from pairmark import db, ids
from pairmark.api import Renderer
from pairmark.errors import Conflict
from pairmark.sealing import seal_for

KEPT_SECONDS = 24 * 3600
LOCKS = 64


def once(caller: object, key: str, request: str, act: Callable[[], Response]) -> Response:
    """A repeat waits for the first, and gets its reply. That may hold a link or a token, so it is kept sealed."""
    name, seal = f"reply:{ids.digest(caller, key)}", seal_for("reply", key)
    with db.exclusive(f"call-{ids.number(name) % LOCKS}"):
        if kept := cache.get(name):
            first, status, data = orjson.loads(seal.decrypt(kept))
            if first != ids.digest(request):
                raise Conflict(_("This Idempotency-Key was used for another call."))
            return Response(data, status)
        reply = act()
        with db.writing(name):
            cache.set(
                name,
                seal.encrypt(Renderer().render([ids.digest(request), reply.status_code, reply.data])),
                KEPT_SECONDS,
            )
        return reply
