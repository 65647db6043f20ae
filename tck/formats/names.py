"""Class names: their one spelling, and telling when two may be a slip of the hand apart."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

log = logging.getLogger(__name__)

SHORTEST_WORD = 4  # letters; shorter names that differ by one are as a rule different words
SLIP = 2  # letters that the two names do not share: one changed, two swapped, or a plural's ending


def class_name(text: str) -> str:
    """One spelling for accents, which macOS decomposes, and for spaces, which pasted text makes non-breaking."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip("\0").strip())


def near_misses(names: Iterable[str], known: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each of `names` that is not known, with the known name that it nearly is."""
    for name in set(names) - set(known):
        yield from [(name, other) for other in known if _nearly(name, other)][:1]


def _nearly(first: str, second: str) -> bool:
    words = [re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKD", name).casefold()) for name in (first, second)]
    ours, theirs = map("".join, words)
    if ours == theirs:
        return bool(ours)
    # Numbers and lone letters tell the members of a series apart: m6 and m8, size-s and size-m.
    marks = [[word for word in name if word.isdigit() or len(word) == 1] for name in words]
    if marks[0] != marks[1] or max(len(ours), len(theirs)) < SHORTEST_WORD:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, ours, theirs).get_matching_blocks())
    return len(ours) + len(theirs) - 2 * shared <= SLIP


def warn_of_case_twins(names: Iterable[str], source: Path) -> None:
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            log.warning("%s: %r and %r differ only in case, but are two classes.", source, first, name)
