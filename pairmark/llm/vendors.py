"""Who can serve a model, and at which address unless the operator gives another."""

from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from pairmark.text import N_

Provider = Literal[
    "openai", "anthropic", "gemini", "deepseek", "openrouter", "azure", "ollama", "compatible", "responses"
]


class Vendor(NamedTuple):
    name: str
    base_url: str = ""
    needs_key: bool = True


VENDORS: dict[Provider, Vendor] = {
    "openai": Vendor("OpenAI", "https://api.openai.com/v1"),
    "anthropic": Vendor("Anthropic", "https://api.anthropic.com"),
    "gemini": Vendor("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    "deepseek": Vendor("DeepSeek", "https://api.deepseek.com"),
    "openrouter": Vendor("OpenRouter", "https://openrouter.ai/api/v1"),
    "azure": Vendor("Azure"),
    "ollama": Vendor("Ollama", "http://127.0.0.1:11434", needs_key=False),
    "compatible": Vendor(N_("Any OpenAI-compatible server"), needs_key=False),
    "responses": Vendor(N_("A server that speaks the Responses API"), needs_key=False),
}


def vendor_at(base_url: str) -> Provider:
    """For a model whose provider is left at "openai", which stands for any server that speaks as OpenAI's does."""
    host = urlsplit(base_url).hostname or ""
    if host.endswith(".openai.azure.com"):
        return "azure"
    hosted = {urlsplit(vendor.base_url).hostname: key for key, vendor in VENDORS.items() if vendor.needs_key}
    return hosted.get(host, "compatible")
