"""An admin's adding, changing and capping of models."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from django.utils.translation import gettext as _
from pydantic import RootModel

from config.operations.jobs import LIST_MODELS, SERVER, Connection
from pairmark import db, ids
from pairmark.errors import Conflict, UserError, parsed
from pairmark.jobs.models import Job
from pairmark.jobs.queue import LOCK
from pairmark.llm import added, catalog
from pairmark.llm.listing import Offered, offered_by
from pairmark.llm.models import Account
from pairmark.llm.vendors import VENDORS, Provider
from rubrics.trials import request_connection_test
from studies.models import Study

LISTING_SECONDS = 20
Listing = RootModel[list[Offered]]


def _base_url(provider: Provider, typed: str) -> str:
    """People paste the address of a call, or of a whole Azure resource."""
    address = re.sub(r"/(?:chat/completions|messages|models|responses)/?$|/$", "", typed or VENDORS[provider].base_url)
    parts = urlsplit(address) if re.fullmatch(r"https?://[\w.:@\[\]-]+(?:[/?]\S*)?", address) else None
    if parts is None:
        raise UserError(_("Give the server's address, beginning with https:// or http://."))
    if provider == "azure" and not parts.username:
        return f"{parts.scheme}://{parts.netloc}/openai/v1"
    if parts.username or parts.query:
        raise UserError(_("Put the key in its own box, not in the address."))
    return address


def _kept(key: str) -> str:
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UserError(_("The key holds characters that no key has. Copy it again."))
    return added.keep_key(key) if key else ""


def connect(provider: Provider, address: str, key: str) -> Job:
    """A job that lists the server's models, because it is the workers' connection that matters."""
    if VENDORS[provider].needs_key and not key:
        raise UserError(_("%(provider)s needs a key.") % {"provider": VENDORS[provider].name})
    connection = Connection(provider=provider, base_url=_base_url(provider, address), key_id=_kept(key))
    return LIST_MODELS.enqueue(SERVER, ids.public_id(), connection)


def listing_job(job: Job) -> Listing:
    connection = LIST_MODELS.told(job)
    server = catalog.Server(name=urlsplit(connection.base_url).netloc, timeout=LISTING_SECONDS, **dict(connection))
    return Listing(offered_by(server))


def add_model(listing: Job, settings: Mapping[str, object]) -> str:
    """Prices that the server lists are taken where none is given. Returns the model's name."""
    connection, model = LIST_MODELS.told(listing), str(settings["model"])
    name = str(settings["name"] or model.rpartition("/")[2])
    listed = next((each.prices for each in Listing(listing.result or []).root if each.model == model), {})
    given = {key: value for key, value in settings.items() if value is not None and key != "name"}
    entry = listed | given | dict(connection)
    parsed(catalog.Model, entry | {"name": name})
    with added.editing() as entries:
        if connection.key_id and not added.read_key(connection.key_id):
            raise UserError(_("The key is no longer kept. Start again, and paste it once more."))
        if name in catalog.configured() and entries.get(name) != entry:
            raise Conflict(_("“%(name)s” exists with other settings. Choose another name.") % {"name": name})
        entries[name] = entry
    request_connection_test(SERVER, name)
    return name


def change_model(name: str, changes: Mapping[str, object], key: str) -> None:
    """Never its address, to which the key would then be sent, nor its model, whose runs would be mixed."""
    new_key = {"key_id": _kept(key)} if key else {}
    with added.editing() as entries:
        if name not in entries:
            raise UserError(_("That model has been removed."))
        entry = {field: value for field, value in (entries[name] | dict(changes)).items() if value is not None}
        before, after = (parsed(catalog.Model, each | {"name": name}) for each in (entries[name], entry))
        if before.priced != after.priced and (entry.keys() & {"cap", "study_cap"}) - changes.keys():
            raise UserError(_("Caps are in money with prices and in tokens without, so change or clear each cap too."))
        entries[name] = entry | new_key
    if key:
        request_connection_test(SERVER, name)


def remove_model(name: str) -> None:
    """Its runs keep what they have done, and pause."""
    with added.editing() as entries:
        entries.pop(name, None)


def cap_study(study: Study, name: str, cap: float | None, in_money: bool) -> None:
    """With None, the model's cap for each study holds again."""
    own = {"cap": cap, "cap_in_money": in_money}
    with db.writing(LOCK):
        Account.objects.update_or_create(scope=study.scope, model=catalog.find(name).name, defaults=own)
