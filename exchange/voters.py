"""Whether a voter is a person or a model, where a file does not say. A name that could be either is asked about."""

import re

from django.utils.translation import gettext as _

from pairmark.errors import with_flags
from pairmark.wire.options import Options
from studies.models import Role, Study

_FAMILY = (
    "gpt|chatgpt|claude|sonnet|opus|haiku|gemini|gemma|palm|llama|qwen|qwq|mistral|mixtral|deepseek|grok|kimi|glm|"
    "chatglm|phi|nemotron|minimax|doubao|ernie|hunyuan|vicuna|prometheus|command-[ar]|nova|skywork|internlm|olmo|jamba"
)
_EDITION = "pro|flash|mini|nano|lite|max|plus|turbo|large|medium|small|chat|instruct|reasoner|oss|sonnet|opus|haiku"
_SURELY_A_MODEL = re.compile(
    rf"(?<![a-z])(?:gpt[-_ ]?\d|chatgpt|alpaca_eval|(?:llama|qwen|glm)\d|\d+b[-_](?:instruct|chat)"
    rf"|(?:{_FAMILY})[-_ /](?:[vrk]?\d|(?:{_EDITION})(?![a-z])))|(?:^|/)o[134](?:$|[-_](?:{_EDITION}|preview|\d))"
)
_PERHAPS_A_MODEL = re.compile(rf"(?<![a-z])(?:{_FAMILY}|llm|model|bot|reward|openai|anthropic|\d+b)(?![a-z])")
_ADDRESS = re.compile(r"@[a-z\d.-]+\.[a-z]{2,}\Z")


class Voters:
    def __init__(self, study: Study, options: Options) -> None:
        raters = study.members.filter(role__in=[Role.IMPORTED, Role.MODEL]).values_list("name", "role")
        self.earlier = {name.casefold(): role == Role.MODEL for name, role in raters}
        self.stated = {name.casefold(): False for name in options.people}
        self.stated |= {name.casefold(): True for name in options.models}

    def is_model(self, name: str) -> bool:
        """Raises ValueError if it takes the owner's word."""
        plain = name.casefold()
        if plain in self.stated:
            return self.stated[plain]
        if _ADDRESS.search(plain) or not (_SURELY_A_MODEL.search(plain) or _PERHAPS_A_MODEL.search(plain)):
            return False
        if _SURELY_A_MODEL.search(plain):
            return True
        if plain in self.earlier:
            return self.earlier[plain]
        problem = _("the voter “%(name)s” could be a person or a model. Say which.")
        raise ValueError(with_flags(problem % {"name": name}, "--person, --model"))
