"""Histology, as pathologists write it. What is not understood is refused, never guessed.

A report is a list of findings, each affirmed or denied. Where the reach of a negation is unclear,
it is read both ways, and stands only if both give the same grade.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from colpo.device.clinic.pathology import Word, words

MAX_LENGTH = 1000  # characters


class Diagnosis(IntEnum):
    NORMAL = 0
    CIN1 = 1
    CIN2 = 2
    HSIL = 3  # CIN2 or CIN3; the report does not say which
    CIN3 = 4
    CANCER = 5

    @property
    def positive(self) -> bool:
        return self >= Diagnosis.CIN2


_LESIONS = {
    Word.CIN1: Diagnosis.CIN1,
    Word.CIN2: Diagnosis.CIN2,
    Word.HSIL: Diagnosis.HSIL,
    Word.CIN3: Diagnosis.CIN3,
    **dict.fromkeys((Word.CANCER, Word.INVASION, Word.MALIGNANCY), Diagnosis.CANCER),
}
_DISEASE = {*_LESIONS, Word.DYSPLASIA, Word.WORRYING}
_JOINS = (Word.COMMA, Word.WITH, Word.SLASH, Word.AND, Word.OR, Word.SEMICOLON, Word.STOP)
_NEGATIONS = (Word.NO, Word.NEGATIVE_FOR, Word.MARGIN_FREE_OF)
_UNCLEAR = "it is unclear how far the negation reaches"


@dataclass
class _Finding:
    word: Word
    join: Word | None  # to the one before; None where they stand side by side
    prefix: Word | None = None
    suffix: Word | None = None
    denied: bool | None = False  # None where it can be read either way


def diagnosis(text: str) -> Diagnosis | None:
    """The worst of several; None where no biopsy was read, which is not the same as normal."""
    try:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is longer than {MAX_LENGTH} characters")
        return _read(text)
    except ValueError as cause:
        raise ValueError(
            f"unknown histology {text[:MAX_LENGTH]!r}: {cause}; "
            "use normal, CIN1, CIN2, CIN3 or cancer, or leave it empty if there is no result"
        ) from None


@lru_cache(1024)  # a table repeats a few spellings
def _read(text: str) -> Diagnosis | None:
    return grade_of(words(text))


def grade_of(report: list[Word]) -> Diagnosis | None:
    findings = _findings(report)
    for at, one in enumerate(findings):
        if one.prefix in _NEGATIONS:
            _deny_forwards(findings[at:])
    for at, one in enumerate(findings):
        if one.suffix in (Word.ABSENT, Word.NEGATIVE):
            _deny_backwards(findings[at::-1])
    if all(one.denied is not None for one in findings):
        return _grade(findings, doubtful_denied=False)
    try:
        (grade,) = {_grade(findings, doubtful_denied=way) for way in (False, True)}
    except ValueError:
        raise ValueError(_UNCLEAR) from None
    return grade


def _findings(report: list[Word]) -> list[_Finding]:
    findings: list[_Finding] = []
    join: Word | None = Word.STOP
    prefix: Word | None = None
    for word, following in pairwise([*report, Word.STOP]):
        last = findings[-1] if join is None and prefix is None else None
        if word is Word.COLON_NO:
            if last and last.word in _DISEASE and following not in (*_JOINS, Word.INVASION):
                raise ValueError(_UNCLEAR)
            word = Word.NO
        if word is Word.NO and last and following in _JOINS:  # "Invasion: no"
            word = Word.ABSENT
        if word in _JOINS or word in _NEGATIONS or word is Word.POSITIVE_FOR:
            if prefix:
                raise ValueError("it does not say what was, or was not, found")
            if word in _JOINS:
                join = max(join or word, word, key=_JOINS.index)
            else:
                prefix = word
        elif last and word in (Word.ABSENT, Word.PRESENT, Word.NEGATIVE, Word.NONE):
            if last.suffix or (last.prefix and word is not Word.PRESENT) or following in _DISEASE:
                raise ValueError(_UNCLEAR)
            last.suffix = Word.ABSENT if word is Word.NONE else word
        elif word in (Word.ABSENT, Word.PRESENT):
            raise ValueError("it does not say what was, or was not, found")
        elif word in (Word.NEGATIVE, Word.NONE) and following not in (*_JOINS, Word.NORMAL):
            raise ValueError(_UNCLEAR)
        else:
            meaning = {Word.NEGATIVE: Word.NORMAL, Word.NONE: Word.NO_RESULT}.get(word, word)
            answers = word is Word.NONE or (word is Word.NEGATIVE and _ends_in_cancer(findings))
            if answers and join is Word.COMMA:  # "Malignancy, none"
                raise ValueError(_UNCLEAR)
            findings.append(_Finding(meaning, join, prefix))
            join = prefix = None
    if prefix:
        raise ValueError("it does not say what was, or was not, found")
    return findings


def _ends_in_cancer(findings: list[_Finding]) -> bool:
    return bool(findings) and _LESIONS.get(findings[-1].word) is Diagnosis.CANCER


def _deny_forwards(findings: list[_Finding]) -> None:
    """From "no A" over the list that it opens: "no A, B or C"."""
    first, sure = findings[0], True
    first.denied = True
    closers = (Word.OR, Word.SLASH) if first.prefix is Word.NO else (Word.OR, Word.SLASH, Word.AND)
    awaiting: list[_Finding] = []  # after commas, until an "or" shows them to be a list
    for before, one in pairwise(findings):
        # A list rises in grade, so "no invasion; CIN3" is none, but "no CIN; cancer" may be one.
        falls = _LESIONS.get(one.word, 0) < _LESIONS.get(before.word, 0)
        if one.prefix or one.join is Word.STOP or (one.join is Word.SEMICOLON and falls):
            return
        if one.join is Word.SEMICOLON and (one.word not in _DISEASE or one.suffix):
            return
        if before.suffix and one.suffix:
            return
        one.denied = None if one.word in _DISEASE else False
        sure &= one.word not in (Word.NORMAL, Word.SITE, Word.MARGIN) and not before.suffix
        if one.join is Word.COMMA:
            awaiting.append(one)
        elif one.join is None and before.word is one.word:  # "no HSIL (CIN2/3)"
            one.denied = before.denied
            awaiting.append(one)
        elif sure and one.join in closers and not (one.join is Word.AND and one.suffix):
            if one.join is Word.SLASH and not before.denied:
                awaiting.append(one)
                continue
            for listed in (*awaiting, one):
                listed.denied = True
            if one.join is not Word.SLASH:
                closers = (Word.OR, Word.SLASH)  # a later "and" may start something new
        else:
            sure = False


def _deny_backwards(findings: list[_Finding]) -> None:
    """From "B not seen" back over the list that it closes. The findings are in reverse."""
    last = findings[0]
    last.denied, sure = True, last.word in _DISEASE
    for one, before in pairwise(findings):
        if one.join in (Word.STOP, Word.SEMICOLON) or before.suffix:
            return
        # Invasion and sites speak of the lesion before them: "CIN3, invasion not seen".
        if one is last and one.join is Word.COMMA and last.word not in _DISEASE - {Word.INVASION}:
            return
        sure &= one.join in (Word.OR, Word.SLASH) or (
            one.join is Word.AND and before.word is Word.DYSPLASIA
        )
        if not before.denied and before.word not in (Word.NORMAL, Word.BENIGN):
            before.denied = True if sure else None


def _same(first: Word, second: Word) -> bool:
    """Whether one may be another name for the other, or a closer one."""
    pair = {first, second}
    return (
        _LESIONS.get(first, first) == _LESIONS.get(second, second)
        or pair in ({Word.HSIL, Word.CIN2}, {Word.HSIL, Word.CIN3})
        or (Word.DYSPLASIA in pair and bool(pair & {Word.CIN1, Word.CIN2, Word.HSIL, Word.CIN3}))
    )


def _grade(findings: list[_Finding], *, doubtful_denied: bool) -> Diagnosis | None:
    def is_denied(one: _Finding) -> bool:
        return doubtful_denied if one.denied is None else one.denied

    found, denied = [one for one in findings if not is_denied(one)], set[Word]()
    at_margin = lesion_first = False
    for one in findings:
        at_margin |= one.word is Word.MARGIN or one.prefix is Word.MARGIN_FREE_OF
        lesion_first |= not at_margin and not is_denied(one) and one.word in _LESIONS
        if is_denied(one) and not at_margin:
            denied.add(one.word)
    stated = _stated(findings, found)
    worst = max((_LESIONS[word] for word in stated if word in _LESIONS), default=None)

    if Word.NORMAL in denied or any(_LESIONS.get(word, -1) == worst for word in denied):
        raise ValueError("it denies what it also finds" if worst else "it gives no grade")
    if (Word.DYSPLASIA in stated and (worst or 0) < Diagnosis.CIN3) or (
        Word.WORRYING in stated and worst is not Diagnosis.CANCER
    ):
        raise ValueError("it names a change, but not its grade")
    if stated & _LESIONS.keys() == {Word.INVASION}:
        raise ValueError("it does not say what invades")
    if worst and worst.positive:
        return worst
    if at_margin and not lesion_first:
        raise ValueError("the margins do not give the grade")
    normal = (
        stated & {Word.NORMAL, Word.BENIGN}
        or Word.DYSPLASIA in denied
        or {Word.CIN1, Word.HSIL} <= denied
        or any(one.word is Word.SITE and one.suffix is Word.NEGATIVE for one in findings)
    )
    if Word.NO_RESULT in stated and (worst or normal):
        raise ValueError("part of it has no result, and may be worse")
    if worst or normal:
        return worst or Diagnosis.NORMAL
    if findings and (denied or Word.NO_RESULT not in stated):
        # "Negative for malignancy" is also written of CIN3.
        raise ValueError("it does not say what was found")
    return None


def _stated(findings: list[_Finding], found: list[_Finding]) -> set[Word]:
    """What is affirmed, less each wide term that its neighbour narrows: "HSIL (CIN2)"."""
    affirmed, narrowed = {id(one) for one in found}, set[int]()
    for before, one in pairwise(findings):
        pair = {before.word, one.word}
        if not {id(before), id(one)} <= affirmed:
            continue
        if one.join is None and Word.NO_RESULT in pair and pair & _DISEASE:
            raise ValueError("part of it has no result, and may be worse")
        if one.join is Word.OR and pair & _DISEASE:
            raise ValueError("'or' leaves it in doubt")
        if not pair <= _DISEASE or one.join not in (None, Word.SLASH, Word.COMMA):
            continue
        if not _same(before.word, one.word):
            if one.join is not Word.COMMA:
                raise ValueError("it gives two grades for one lesion")
        elif len(pair) == 2:
            wide = Word.DYSPLASIA if Word.DYSPLASIA in pair else Word.HSIL
            narrowed |= {id(each) for each in (before, one) if each.word is wide}
    for one in found:
        # Alone, the word is more often a form's heading than its answer.
        if one.word is Word.MALIGNANCY and not (one.prefix or one.suffix):
            raise ValueError("it does not say whether malignancy was found")
    return {one.word for one in found if id(one) not in narrowed}
