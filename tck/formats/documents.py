"""Reading text, JSON, YAML and XML files within stated limits, with one clear line for one that is broken."""

import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from tck.errors import TckError, first_line

MAX_BYTES = 256_000_000
MAX_YAML_BYTES = 128_000  # the parser is slow, and a list of 1,200 class names takes only a quarter of this
TOO_DEEP = "has brackets or entries nested hundreds deep, which no label file does. Export it again."


def bytes_of(file: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if file.stat().st_size > limit:
            size = f"{limit // 10**6} MB" if limit >= 10**6 else f"{limit // 1000} kB"
            raise TckError(f"{file}: is larger than the limit of {size} for such a file. Split or shorten it.")
        return file.read_bytes()
    except OSError as error:
        raise TckError(f"{file}: cannot be read ({first_line(error)}).") from error


def text_of(file: Path, limit: int = MAX_BYTES) -> str:
    try:
        return bytes_of(file, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TckError(f"{file}: is not UTF-8 text. Save it as UTF-8, or from a spreadsheet as 'CSV UTF-8'.") from error


def mentions(file: Path, *words: str) -> bool:
    """A quick look at what kind of file this is. One that is there but cannot be read is refused."""
    if not file.is_file():
        return False
    content = bytes_of(file)
    return all(word.encode() in content for word in words)


def json_in(file: Path) -> Any:
    try:
        return json.loads(text_of(file))
    except RecursionError:
        raise TckError(f"{file}: {TOO_DEEP}") from None
    except ValueError as error:
        raise TckError(f"{file}: is not JSON ({first_line(error)}). Export it again.") from error


def yaml_in(file: Path) -> Any:
    """Every value stays text, since `no` and `007` are names too."""
    try:
        return yaml.load(text_of(file, MAX_YAML_BYTES), yaml.BaseLoader)
    except RecursionError:
        raise TckError(f"{file}: {TOO_DEEP}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{file}, line {mark.line + 1}" if mark else file
        cause = getattr(error, "problem", None) or first_line(error)
        raise TckError(f"{where}: is not YAML ({cause}). Mend it, or export it again.") from error


def xml_in(file: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(bytes_of(file))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise TckError(f"{file}: is not XML ({first_line(error)}). Export it again.") from error


def fault_in(error: Exception) -> str:
    """Why an entry of a parsed file could not be read."""
    return f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
