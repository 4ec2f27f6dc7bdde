"""Taking out what a system says of itself: its name, its vendor's footer and its ornaments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from heapq import merge
from itertools import islice, repeat

from pairmark.markdown.changes import Change, Changes

type Contexts = list[tuple[re.Pattern[str], re.Pattern[str]]]
MASK = "▇▇▇"
_KNOWN = (
    "ChatGPT|GPT|OpenAI|Claude|Anthropic|Gemini|Bard|Google DeepMind|Google|Grok|xAI|Perplexity|Sonar|Copilot|"
    "Microsoft|Llama|Meta AI|Meta|Mistral|Le Chat|DeepSeek|Qwen|Tongyi|Alibaba Cloud|Alibaba|Kimi|Moonshot|Doubao|"
    "ByteDance|ChatGLM|GLM|Zhipu|ERNIE|Baidu|MiniMax|Manus|Genspark|Vicuna|LMSYS|"
    "通义千问|通义|千问|阿里云|阿里巴巴|文心一言|百度|豆包|字节跳动|智谱清言|智谱|月之暗面"
    "|深度求索|讯飞星火|腾讯元宝|混元|秘塔"
)
_LABELS = (
    "old|new|base|baseline|control|current|previous|next|ours|main|test|first|second|good|bad|best|fast|slow|small"
)
"""What owners call systems, and no system calls itself."""
_EDITION = (
    r"(?:[ -]?(?:[vV]?\d[\w]{0,8}(?:\.\d+)?|Sonnet|Opus|Haiku|Pro|Flash|Turbo|Max|[Mm]ini|R1|K2|AI|Labs?|"
    r"Deep ?(?:Re)?[Ss]earch|Researcher|智能助手|大模型)){0,5}"
)
_MADE = r"(?i:generated|written|prepared|created|produced|compiled|powered|developed|trained|made|built)"
_ASSISTANT = r"an? (?:[\w-]+ ){0,3}(?:model|assistant|AI|chatbot),? "
_I_AM = r"\b(?:I am|I['’]m) "
_THIS_REPORT = r"(?:\w+ ){0,2}(?:report|answer|response|document) (?:was|is|has been) "
_I_AM_ELSEWHERE = (
    "Je suis|Je m'appelle|Je m’appelle|Ich bin|Ich heiße|Mein Name ist|Soy|"
    "Yo soy|Me llamo|Mi nombre es|Eu sou o|Eu sou|Sou o|Sou|Meu nome é|"
    "Sono|Mi chiamo|Меня зовут|Я —|Я -|Я|أنا|اسمي|मैं|मेरा नाम|Saya adalah|Nama saya|Saya|Tôi là|Ben|Benim adım"
)
_I_AM_WITHOUT_SPACES = ("私は", "わたしは", "저는", "나는")
_MADE_ELSEWHERE = (
    r"(?:(?:développé|créé|conçu|entraîné)e? par|(?:desarrollad|cread|entrenad|desenvolvid"
    r"|criad|treinad)[oa] p(?:or|ela|elo)|"
    r"(?:sviluppat|creat)[oa] da|von|разработанн\w+(?: компанией)?|созданн\w+(?: компанией)?"
    r"|طورته|من تطوير|(?:dikembangkan|dibuat) oleh)"
)
_THIS_REPORT_ELSEWHERE = (
    r"Ce (?:rapport|document|texte) a été (?:généré|rédigé|produit|créé|écrit) (?:par|avec) "
    r"|Este (?:informe|documento|texto|relatório) (?:fue|ha sido|foi) "
    r"(?:generad|gerad|elaborad|redactad|escrit|cread|criad)o (?:por|pel[oa]|co[nm]) "
    r"|Questo (?:rapporto|report|documento) è stato (?:generato|scritto|creato) (?:da|con) "
    r"|Diese[rs] (?:Bericht|Text|Dokument) wurde (?:von|mit) "
    r"|(?:Этот|Данный) отч[её]т (?:был )?(?:сгенерирован|создан|подготовлен) (?:с помощью )?"
    r"|Laporan ini (?:dibuat|dihasilkan|ditulis) oleh |Báo cáo này được (?:tạo|viết) bởi "
    r"|تم (?:إنشاء|إعداد) هذا التقرير بواسطة "
)
_ELSEWHERE = rf"(?<!\w)(?:{_I_AM_ELSEWHERE}) "
_OPENS_A_LINE = r"^[ \t>*_(—–#•+-]{0,8}"
_ENDS_A_BYLINE = r"(?=[*_ .)]*(?:$|[|·(（]|, [A-Z]\w+\W*$|(?:on |, )[\w ,-]{0,14}20\d\d[\d ,-]*\W*$))"
# What must stand before a name, and after it, for the text to be about itself rather than about that system.
_CONTEXTS = [
    (rf"(?:{_I_AM}|\b[Mm]y name is |\b(?:Hi|Hello)[,!] [Tt]his is )\**",
     r"(?!['’]s (?!AI|assistant|(?:large )?language))"),
    (r"(?:^|[.!?] )I, \**", r"(?=\**,)"),
    (r"\b[Aa]s \**", rf"(?=\**,(?: (?:an? |{_MADE} by )[^.,\n]{{0,80}},)? I\b)"),
    (rf"{_I_AM}(?:\**[A-Z▇][\w▇ .-]{{1,30}}\**,? )?(?:{_ASSISTANT})?(?:{_MADE} by|called|named) \**", ""),
    (rf"{_I_AM}(?:\**[A-Z▇][\w▇ .-]{{1,30}}\**,? )?{_ASSISTANT}(?:from|by) \**", ""),
    (rf"\bI was {_MADE} by \**", ""),
    (rf"\b[Aa]s (?:\**[A-Z▇][\w▇ .-]{{1,30}}\**, )?(?:{_ASSISTANT})?{_MADE} by \**", r"(?=\**, I\b)"),
    (rf"\b[Tt]his {_THIS_REPORT}(?:\w+ )?{_MADE} (?:by|with|using) \**", ""),
    (rf"{_ELSEWHERE}\**", r"(?=\**(?:[,.،!]|$| हूँ| हूं|['’][ıiu]m))"),
    (rf"{_ELSEWHERE}[^.\n]{{0,30}}[,،][^.\n]{{0,70}}{_MADE_ELSEWHERE} \**",
     r"(?=\**(?:[,.،!]|$| entwickelt| trainiert))"),
    (rf"(?:{'|'.join(_I_AM_WITHOUT_SPACES)})[^。.\n]{{0,40}}?",
     r"(?=です|と申します|といいます|입니다|(?:が|によって)開発|(?:에서|[이가]) (?:개발|만든))"),
    (rf"(?:{_THIS_REPORT_ELSEWHERE})\**", ""),
    (r"(?:(?:この|本)(?:レポート|報告書)は、?|[이본] 보고서는|Bu rapor,?|यह रिपोर्ट) ?\**",
     r"(?=\** ?(?:(?:によって|により|が|で)(?:生成|作成)|(?:에 의해|[이가로]) (?:생성|작성)|tarafından|द्वारा))"),
    (r"(?:我是|我叫)由?\s?\**", r"(?!的?(?:忠实)?(?:用户|粉丝|员工|客户))"),
    (r"(?:我是|我叫)[^。\n]{0,30}?(?:由|研发的|开发的|训练的)(?:[^。，\n]{0,8}模型|[^。，\n]{0,6}助手)?\s?\**", ""),
    (r"作为(?:一个)?由?\s?", r"(?=\s?(?:(?:开发|研发|训练)的[^。，\n]{0,16}|的?(?:AI|智能)?助手)?，我(?!们|国))"),
    (r"本(?:研究)?(?:报告|文|回答|内容)(?:内容)?是?由\s?\**",
     r"(?=\**\s?(?:深度研究)?(?:辅助|自动)?(?:生成|撰写|编写|整理))"),
]  # fmt: skip
_BY_ELSEWHERE = (
    r"(?i:(?:généré|rédigé|créé) par|(?:erstellt|generiert|verfasst) von|(?:generad|gerad|escrit)o (?:por|pel[oa])"
    r"|(?:generato|scritto) da|(?:dibuat|dihasilkan) oleh|сгенерировано)"
)
_CREDIT = rf"(?i:(?:report )?{_MADE} (?:by|with)|by )|{_BY_ELSEWHERE}|(?i:authors?|model|作者|撰写|模型)[*]*[:：]"
_CREDIT_AFTER = "(?:によって|により)(?:生成|作成)されました|에 의해 (?:생성|작성)(?:됨|되었습니다)"
_GENERATED_BY = rf"{_OPENS_A_LINE}(?:\[\^[\w-]+\]: )?(?i:(?:report )?(?:generated|written|prepared) by) \**"
_AND_ITS_MAKER = rf"(?:(?i:{_KNOWN})[\w .*-]{{0,30}}(?:[(（]|, ))?"
# A line that does nothing but credit a name, in any letter case.
_BYLINES = [(_GENERATED_BY + _AND_ITS_MAKER, _ENDS_A_BYLINE)]
# Elsewhere than at either end of a report, "Created by: Anthropic" is a fact about something else.
_END_BYLINES = [
    (rf"{_OPENS_A_LINE}(?:{_CREDIT})[:* ]{{0,5}}{_AND_ITS_MAKER}", _ENDS_A_BYLINE),
    (rf"^[*_]*(?:[—–]+|--) ?[*_]*{_AND_ITS_MAKER}", _ENDS_A_BYLINE),
    (_OPENS_A_LINE, rf"(?=\** ?(?:{_CREDIT_AFTER})\W*$)"),
]
# Each starts with a literal, which makes it quick to find the few lines that are worth a closer look.
_SIGNS = [
    r"I(?<![A-Za-z]I)[ ,'’]",
    rf"his (?:is [A-Z*]|{_THIS_REPORT})",
    "y name is",
    " by (?<=(?:rated|itten|pared) by )",
    " B[Yy] ",
    "我(?![们国])",
    "由(?<=[告文容答是]由)",
]
_SELF_WORDS = [re.compile(f"{sign}.*") for sign in _SIGNS]
"""In the other languages an introduction is looked for only in the first and last lines."""
_AI = (
    r"(?:an? |generative )?(?:AI\b|artificial intelligence|(?:large )?language model|▇+)"
    r"(?: (?:model|assistant|tools?|assistance|system))*"
)
_FOOTER = re.compile(
    r"(?:disclaimer|note|注|声明|免责声明)?\W{0,6}(?:"
    r"(?:(?:(?:parts of )?this|the above) (?:\w+ ){0,2}(?:report|answer|response|document|content|text) "
    r"(?:was|were|is|has been|may (?:be|have been|contain|include)) (?:\w+ ){0,2}|content |report )"
    rf"(?:{_MADE} (?:\w+ ){{0,2}}(?:by|with|using) (?:the \w+ of )?{_AI}|AI[- ]generated(?: content| text)?)"
    rf"|{_MADE} (?:by|with|using) {_AI}"
    r"|AI[- ]generated(?: content| report)?(?=\W+\w)"
    rf"|answer from (?:{_KNOWN}|▇+): ?\S*|(?:{_KNOWN}|▇+|AI)(?: responses)? (?:can|may) (?:make|include) mistakes"
    r"|(?:本|以上|上述|该)?(?:研究)?(?:报告|回答|文章|文档|文)?(?:部分)?(?:内容)?(?:均|可能|部分)?(?:由|包含|含有)\s?"
    r"(?:AI|人工智能|▇+)[^。，]{0,12}生成(?:的?内容)?"
    r")",
    re.I,
)
_CAUTION = re.compile(
    r"mistake|error|accura|incorrect|verif|check|reference|informational|advice|review|caution|20\d\d|^\W*$|^ on "
    r"|参考|甄别|核实|核查|准确|有误|错误|不构成|不代表",
    re.I,
)
_ORNAMENT = re.compile(r"\n[ \t]*+(?:[⁂❖◆◇✦✧✱✳❦❧※★☆◈═━─—–·•●■□=~＊][ \t]*+){1,200}+$", re.M)
_HIDDEN = re.compile(
    r"<!--(?:(?!<!--).){0,2000}?-->|<style\b[^<]{0,20000}+</style>|<svg\b(?:(?!<svg).){0,20000}?</svg>"
    r"|<span style=\"display: ?none\">[^<]{0,20000}+</span>",
    re.S,
)
_LINE = re.compile(r"\S.*")
_AFTER_AN_ADJECTIVE = re.compile(r" (?:that|of|about|enough|to|on|in|whether|if)\b")
MOST_NAMES = 5000
LONGEST_BYLINE = 300


@dataclass(frozen=True)
class Masks:
    systems: tuple[str, ...] = ()
    """Names to mask where a report introduces itself, beside the well-known ones."""
    patterns: tuple[str, ...] = ()
    """Phrases to mask wherever they stand. A `*` stands for up to 80 characters; a last one ends with the sentence."""
    keep_notes: bool = False
    """Show front matter, reasoning and working notes."""


def is_telling(name: str) -> bool:
    """Whether a system's name can be told from ordinary words. "o3" can, and "A" or "is" cannot."""
    return len(name) > 2 or (name[:1].isalpha() and name[1:].isdecimal())


@lru_cache(maxsize=64)
def _names(systems: tuple[str, ...], flags: int = 0) -> re.Pattern[str]:
    own = "".join(f"{re.escape(name)}|" for name in sorted(systems, key=len, reverse=True) if is_telling(name))
    return re.compile(rf"(?<![A-Za-z\d])(?:(?i:{own}(?!))|{_KNOWN}){_EDITION}(?![A-Za-z])", flags)


def _compiled(contexts: list[tuple[str, str]]) -> Contexts:
    return [(re.compile(rf"(?:{before})\Z"), re.compile(after)) for before, after in contexts]


_IN_A_SENTENCE = _compiled(_CONTEXTS)
_ANYWHERE = _compiled(_BYLINES)
_AT_EITHER_END = _ANYWHERE + _compiled(_END_BYLINES)


@lru_cache(maxsize=64)
def _phrases(patterns: tuple[str, ...]) -> re.Pattern[str]:
    def expression(pattern: str) -> str:
        first, *rest = map(re.escape, pattern.strip("* ").split("*"))
        found = first + "".join(f"(?>[^\n]{{0,80}}?{piece})" for piece in rest)
        if pattern.endswith("*") and not pattern.startswith("*"):
            found += r"(?:[^\n.!?:。！？：]|\.(?=\w)){0,80}+"
        # Whole words only, in the scripts that mark them: "Meta" is not in "metal".
        return rf"(?!(?<=[a-z])[a-z]){found}(?!(?<=[a-z])[a-z])"

    return re.compile("|".join(map(expression, sorted(patterns, key=len, reverse=True))), re.I)


def mask_patterns(text: str, masks: Masks, changes: Changes) -> str:
    patterns = tuple(pattern.strip() for pattern in masks.patterns if pattern.replace("*", "").strip())
    if not patterns:
        return text
    folded = text.casefold()
    present = tuple(pattern for pattern in patterns if pattern.strip("* ").partition("*")[0].casefold() in folded)
    return changes.replace(Change.PATTERN, _phrases(present), text, MASK) if present else text


def _short_end_lines(text: str) -> Iterator[tuple[int, int]]:
    """Where the first and the last few lines with words start and end, if they are short."""
    head, tail = 0, len(text.rstrip())
    for line in islice(_LINE.finditer(text, 0, tail), 6):
        if len(line[0]) < LONGEST_BYLINE:
            yield line.span()
        head = line.end()
    for _line in range(8):
        if tail <= head:
            break
        start = text.rfind("\n", 0, tail) + 1
        if tail - start < LONGEST_BYLINE:
            yield start, tail
        tail = len(text[:start].rstrip())


def _is_quoted(before: str) -> bool:
    return before.count('"') % 2 == 1 or any(before.rfind(pair[0]) > before.rfind(pair[1]) for pair in ("“”", "「」"))


def is_an_ordinary_word(name: re.Match[str]) -> bool:
    """As in "old enough", "a baseline" and "I am confident that", where systems are called so."""
    before, after = name.string[max(0, name.start() - 5) : name.start()], name.string[name.end() : name.end() + 10]
    if re.fullmatch(_LABELS, name[0]):
        return bool(re.match(" [a-z]", after) or re.search(r"\b[Aa]n? \Z", before))
    is_plain = re.fullmatch("[a-z]+", name[0])
    return bool(is_plain and re.search(rf"{_I_AM}\Z", before) and _AFTER_AN_ADJECTIVE.match(after))


def mask_introductions(text: str, masks: Masks, changes: Changes) -> str:
    lines = {
        (text.rfind("\n", 0, match.start()) + 1, match.end()): _ANYWHERE
        for words in _SELF_WORDS
        for match in words.finditer(text)
    }
    start = len(text) - len(text.lstrip())
    lines[start, start + len(text[start : start + 1000].partition("\n")[0])] = _ANYWHERE
    return mask_end_lines(_mask_names(text, lines, masks, changes), masks, changes)


def mask_end_lines(text: str, masks: Masks, changes: Changes) -> str:
    return _mask_names(text, dict.fromkeys(_short_end_lines(text), _AT_EITHER_END), masks, changes)


def _named_in(
    text: str, lines: dict[tuple[int, int], Contexts], masks: Masks
) -> Iterator[tuple[int, re.Match[str], Contexts]]:
    """In order: where the line starts, a name in it, and the contexts in which that would be the writer's own."""
    for (start, end), bylines in sorted(lines.items(), key=lambda line: line[0]):
        line = text[start:end]
        as_spelt = zip(_names(masks.systems).finditer(line), repeat(_IN_A_SENTENCE))
        in_any_case = zip(_names(masks.systems, re.I).finditer(line, 0, LONGEST_BYLINE), repeat(bylines))
        for name, contexts in merge(as_spelt, in_any_case, key=lambda found: found[0].start()):
            yield start, name, contexts


def _mask_names(text: str, lines: dict[tuple[int, int], Contexts], masks: Masks, changes: Changes) -> str:
    """`lines` are by where they start and end, each with the bylines that it may be."""
    parts, done = [], 0
    for start, name, contexts in islice(_named_in(text, lines, masks), MOST_NAMES):
        line = name.string
        lead = line[max(0, name.start() - 160) : name.start()]
        if start + name.start() < done or _is_quoted(lead) or is_an_ordinary_word(name):
            continue
        if any(before.search(lead) and after.match(line, name.end()) for before, after in contexts):
            changes[Change.NAME].append(lead[-40:] + name[0])
            parts += [text[done : start + name.start()], MASK]
            done = start + name.end()
    return "".join([*parts, text[done:]])


def drop_decoration(text: str, changes: Changes) -> str:
    return changes.replace(Change.DECORATION, _HIDDEN, text) if "<" in text else text


def drop_ornaments(text: str, changes: Changes) -> str:
    def drop(match: re.Match[str]) -> str:
        if set(match[0].strip()) == {"="} and match.string[match.start() - 1] != "\n":
            return match[0]  # It underlines a heading.
        changes[Change.DECORATION].append(match[0].strip())
        return "\n"

    return text if text.isascii() and "==" not in text else _ORNAMENT.sub(drop, f"\n\n{text}")[2:]


def drop_footers(text: str, changes: Changes) -> str:
    """Only short lines at either end that say nothing else, so that a report about AI-written text stays whole."""
    for start, end in sorted(_short_end_lines(text), reverse=True):
        line = text[start:end].lstrip(" >*_(（[【")
        footer = _FOOTER.match(line)
        if footer and all(map(_CAUTION.search, re.split("[.,;，。；]", line[footer.end() :]))):
            changes[Change.FOOTER].append(text[start:end].strip())
            text = text[:start] + text[end:]
    return text
