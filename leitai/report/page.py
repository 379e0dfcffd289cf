"""From a template to one file. Every value is escaped, and the page may load nothing and run only its own script."""

import base64
import hashlib
from pathlib import Path

import jinja2
from markupsafe import Markup

from leitai import __version__
from leitai.files import write_text

TEMPLATES = Path(__file__).parent / "templates"


def write_page(path: Path, template: str, script: str = "playhead.js", **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    code = (TEMPLATES / script).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = environment.get_template(template).render(values, script=Markup(code), digest=digest, version=__version__)
    write_text(path, page.encode(errors="backslashreplace").decode())
