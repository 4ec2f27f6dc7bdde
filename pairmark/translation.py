"""Translation for code that also runs in the client or a training script, where Django is never set up."""

import sys


def gettext(words: str) -> str:
    django = sys.modules.get("django.conf")
    is_set_up = django is not None and django.settings.configured
    return sys.modules["django.utils.translation"].gettext(words) if is_set_up else words
