from pathlib import Path
from typing import Any

import mammoth

from exchange.converters import Converted
from exchange.converters.web_page import as_markdown
from exchange.converters.word_objects import with_objects_spelt_out

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Block Text'] => blockquote > p:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
"""


def convert(path: Path, encoding: str) -> Converted:
    found = Converted()

    def keep(image: Any) -> dict[str, str]:
        with image.open() as file:
            return {"src": found.add_figure(file.read())}

    with with_objects_spelt_out(path) as file:
        markup = mammoth.convert_to_html(file, style_map=_STYLES, convert_image=mammoth.images.img_element(keep)).value
    return as_markdown(markup, found)
