from dataclasses import asdict

from annotation.rebuilding import change_protocol, preview_change
from pairmark.wire.studies import ProtocolChange, ProtocolEffect
from studies.endpoints import call
from studies.models import Member
from studies.protocol import settings_in


@call("patch", ProtocolChange, costly=True)
def change_settings(member: Member, given: ProtocolChange) -> ProtocolEffect:
    """Change the protocol"""
    changes = settings_in(given.settings)
    effect = preview_change(member.study, member.study.protocol.changed(changes))
    if saved := given.confirm or not effect.alters_labels:
        change_protocol(member.study, member.as_actor, changes, given.protocol_version)
    return ProtocolEffect(saved=saved, facts=dict(effect.facts()), **asdict(effect))
