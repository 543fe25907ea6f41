"""The words of a histology report, in English, French and Spanish. Any other word is refused."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache


class Word(Enum):
    # What may be found, or denied.
    NORMAL = auto()
    BENIGN = auto()  # a named condition, such as cervicitis
    CIN1 = auto()
    CIN2 = auto()
    HSIL = auto()
    CIN3 = auto()
    CANCER = auto()
    INVASION = auto()
    MALIGNANCY = auto()
    DYSPLASIA = auto()  # of no stated grade
    WORRYING = auto()  # has no grade, but is not normal
    NO_RESULT = auto()
    SITE = auto()
    MARGIN = auto()
    DETAIL = auto()  # bears on no grade
    # What finds or denies it.
    COLON_NO = auto()  # an answer, or the start of a negation
    NO = auto()
    NEGATIVE_FOR = auto()  # unlike "no", it reaches over "and"
    MARGIN_FREE_OF = auto()
    POSITIVE_FOR = auto()
    ABSENT = auto()
    PRESENT = auto()
    NEGATIVE = auto()  # a result by itself, and a denial after a finding
    NONE = auto()
    HEDGE = auto()
    FILLER = auto()
    # What joins them, from the weakest to the strongest.
    COMMA = auto()
    WITH = auto()
    SLASH = auto()
    AND = auto()
    OR = auto()
    SEMICOLON = auto()
    STOP = auto()


# In these patterns a space stands for any spaces and hyphens, or none.
_CIN = (
    "(cin|nic|(cervical )?(squamous )?intra epithelial neoplasia|"
    "neoplasi[ae] (cervicale? )?intra epith?elial?e?( cervicale?)?)"
)
_GRADE = f"{_CIN} (, (?=grad))?(grad[eo] )?"
_TO = f"(?![0-9]) (/|to|a)? ({_GRADE})?"
_DYSPLASIA = "(squamous |cervical |epithelial )*d[yi]splasi[ae]"
_LESION = (
    f"({_DYSPLASIA}|{_CIN}|sil|lie|(squamous |cervical )*(intra epithelial )?lesions?"
    "( (intra epith?eliale?|escamosa|malpighienne))*)"
)
_MILD, _MODERATE = "(mild|legere|leve)", "(moderate|moderee|moderada)"
_SEVERE = "(severe|severa|grave)"
_CARCINOMA = (
    "(cervical )?(squamous (cell )?)?"
    "((adeno( squamous)? )?carcinom[ae]( epidermoide| escamoso)?|cancer|scc)"
)
_INVASIVE = "(micro )?(invasi(ve|f|vo)|invasor|infiltra(ting|nte?))"
_MARGIN = "((resection|excision|surgical) )?(margins?|marges?|margen(es)?|bordes|berges)"
_CLEAR = "(negative|clear|free|uninvolved|not involved|saines|libres|negativos|negatives)"
_SEEN = "(seen|identified|present|found|detected|noted|observed)"
_TISSUE = "(tissue|sample|specimen|material|biopsy|muestra|prelevement)"


def _dysplasia(degree: str) -> str:
    return f"{degree} {_DYSPLASIA}|{_DYSPLASIA} ,? {degree}(?! (acute|chronic|cervicitis|inflam))"


def _lesion(english: str, others: str) -> str:
    return f"{english} grade( {_LESION})?|({_LESION} ,? )?({english} grade|(de )?({others}))"


_SPELLINGS = {
    Word.NORMAL: f"normale?|benign[oa]?|benin|nilm|wnl|within normal limits|unremarkable|{_GRADE}0|"
    "no (significant |diagnostic |pathologic(al)? )+(pathology|abnormalit(y|ies))",
    Word.BENIGN: "((mild|moderate|severe|marked|acute( and| on)?|chronic|active|follicular|"
    "non specific) )*((endo)?cervicit(is|e)|inflammation|inflamacion)( (chronique|cronica|aguda))?|"
    "((im)?mature |tubal |squamous )*metaplasi[ae]( escamosa| malpighienne)?|polype?s?|polipo|"
    "(reactive|inflammatory)( changes?| atypia)?|nabothian cysts?|microglandular hyperplasia|"
    "ectropion|ectopy|atrophy",
    Word.CIN1: f"{_GRADE}1|lg?sil|{_dysplasia(_MILD)}|{_lesion('low', 'bas grade|bajo grado')}|"
    "lsil hpv( changes?)?|hpv (cytopathic )?(changes?|effects?)|[kc]oilo(cy|ci)tos(is|e)|"
    "koilocyt(ot)?ic (atypia|changes?)|(flat )?cond[yi]lom[ae]( acuminatum)?",
    Word.CIN2: f"{_GRADE}(1{_TO})?2|{_dysplasia(f'({_MILD} (to|/)? )?{_MODERATE}')}",
    Word.HSIL: rf"hg?sil|{_GRADE}2( \+| , 3|( or|{_TO}) ({_GRADE})?3)|"
    f"{_dysplasia(f'{_MODERATE} (to|/)? {_SEVERE}')}|{_lesion('high', 'haut grade|alto grado')}",
    Word.CIN3: f"{_GRADE}(2 (and|&) )?3|{_dysplasia(_SEVERE)}|cis|ais|{_CARCINOMA} ,? in situ|"
    f"in situ {_CARCINOMA}|(high grade|hg) cgin|"
    "stratified mucin producing intra epithelial lesion",
    Word.CANCER: f"((in situ and )?{_INVASIVE} )?((high|low) grade )?{_CARCINOMA}( {_INVASIVE})?|"
    "icc|"
    "(small|clear) cell (neuroendocrine )?carcinoma",
    Word.INVASION: f"(micro |(early )?stromal )?invasion|{_INVASIVE}( disease| component)?",
    Word.MALIGNANCY: f"({_INVASIVE} )?(malignancy|malignite|malignidad|malignant cells)",
    Word.DYSPLASIA: f"{_LESION}|neoplasia|dysplastic changes?|abnormalit(y|ies)|"
    f"low (grade )?(or|and|/) high grade {_LESION}|"
    f"squamous (or|and|/) glandular ({_LESION}|neoplasia)",
    Word.WORRYING: "at[yi]pi[ae]|cgin|(lympho)?vascular (space )?invasion|lvs?i|"
    "perineural invasion|((endocervical )?gland(ular)?|crypt) invasion|low grade cgin|"
    "glandular (dysplasia|neoplasia|lesions?|abnormalit(y|ies))",
    Word.NO_RESULT: "not (done|available|taken|performed)|no biopsy( taken| done| performed)?|"
    "no tissue|(results? )?(pending|awaited)|awaiting( results?| report)?|"
    "unknown|n /? a|n /? d|non diagnostic|"
    f"(inadequate|insufficient|unsatisfactory)( {_TISSUE})?( for (diagnosis|evaluation))?|"
    "non (faite?|realisee?)|no realizad[oa]|en attente|pendiente|insuficiente|insuffisant",
    Word.SITE: f"{_TISSUE}|(ecto|endo)?cervix|(punch |cone )?biops(y|ies|ie|ia)|mucosa|epithelium|"
    "ecc|curett(age|ings)|leep|lletz|cone|transformation zone|glands|histology|diagnosis|"
    r"\d\d? o ['’]? clock|du col( uterin)?|de cuello uterino",
    Word.MARGIN: f"{_MARGIN}( (are|is))?( ({_CLEAR}|(positive|involved)( for| by)?))?|"
    f"({_CLEAR}|positive|involved) {_MARGIN}",
    Word.DETAIL: "(p 16|hpv|ki 67) (block )?(positive|negative|associated|related|independent)|"
    "((well|moderately|poorly) (to )?)+differentiated|(non )?keratini[sz]ing|(usual|gastric) type|"
    "(bien|moyennement|peu) differencie|(bien|moderadamente|poco) diferenciado|"
    "(gland(ular)?|crypt) (involvement|extension)|(in)?completely excised|large cell|"
    "(figo (stage )?|stage )(i?v|[1-4]|i{1,3})( [abc]( [1-3])?)?",
    Word.COLON_NO: "(?<=:)no|(?<=:\\s)no",
    Word.NO: "no|not|non|without|neither|sans|sin|pas d[e'’]|aucune?",
    Word.NEGATIVE_FOR: "(neg(ative)? for|free (of|from)|absence (of|d[e'’])|negatif pour|"
    "negativ[oa] para|ausencia de|(no|without) (evidence|signs?) of|sin evidencia de)",
    Word.MARGIN_FREE_OF: f"{_MARGIN} (are |is )?{_CLEAR} (for|of|from|by)",
    Word.POSITIVE_FOR: "positive for|positivo para",
    Word.ABSENT: f"not {_SEEN}|none {_SEEN}|absente?|ausente|ruled out|excluded",
    Word.PRESENT: _SEEN,
    Word.NEGATIVE: "neg(ative|atif|ativ[oa])?",
    Word.NONE: "none",
    Word.HEDGE: r"\?|(can not|can['’]t|not) (be )?(entirely )?(excluded?|ruled? out)|rule out|"
    "r/o|suspici(ous|on)|suspect(ed)?|sospech[a-z]+|at least|au moins|al menos|possibl[ey]|"
    "probabl[ey]|likely|favou?r(s|ed|ing)?|suggest[a-z]+|(consistent|compatible)|indefinite|"
    "equivocal|borderline|versus|vs|query|no se descarta",
    Word.FILLER: "(ecto|endo)?cervical|squamous( cell)?|uterine|focal(ly)?|extensive|significant|"
    "superficially|unspecified|nos|not otherwise specified|there|is|are|the|of|in|at|any|de|"
    "fragments?|shows?|showing|only",
    Word.COMMA: r",|\n",
    Word.WITH: "with|avec|con|involving|extending (in)?to|arising in|background( of)?",
    Word.SLASH: "/",
    Word.AND: "and|&|et|y",
    Word.OR: "or|nor|and / or|ou|ni|o",
    Word.SEMICOLON: ";",
    Word.STOP: r"\.|but|however|mais|pero",
}
_START = re.compile(r"[^ :()\[\]-]")  # of a phrase
_REWRITES = (
    (r"[^\S\n]+|_", " "),
    (r"[\u2010-\u2015−]", "-"),
    (r"(?<![a-z0-9])-ve\b", " negative"),
    (r"\b(?:[a-z]\.){2,}|\b[a-z]\.[a-z]\b", lambda letters: letters[0].replace(".", "")),
    (r"(?:^|(?<=[.;\n]) )[1-9]\.(?= )|(?:^|(?<=\s))[a-f][.)](?= )", "."),  # a list's labels
    (r"^1\)(.*)", lambda rest: re.sub(r"\s[2-9]\)(?= )", ".", rest[1])),
    (r"(?:\b|(?<=cin)|(?<=nic))i{1,3}\b", lambda roman: str(len(roman[0]))),
    (r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])", " "),
    (r"(?<=[a-z]) ?\(in situ\)", " in situ"),
    (r"(carcinoma|scc|differentiated)[ ,(]+(?:grade|g) [1-3]\b", r"\1"),
    (r" +", " "),
)


def words(text: str) -> list[Word]:
    return [word for word, _ in phrases(text)]


def phrases(text: str) -> list[tuple[Word, str]]:
    """Always the longest that fits. Raises ValueError at a hedge or an unknown word."""
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = text.casefold().strip()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if re.search(r"\w[ :(]*- ?([,;.)\n]|$)", text):
        raise ValueError("a dash may stand for 'negative'")
    found, at = list[tuple[Word, str]](), 0
    while start := _START.search(text, at):
        at = start.start()
        fits = ((fit.end(), word) for word, p in _patterns() if (fit := p.match(text, at)))
        end, word = max(fits, key=lambda fit: fit[0], default=(at, None))
        if word is None:
            raise ValueError(f"{text[at:].split()[0].strip(',;.')!r} is not understood")
        if word is Word.HEDGE:
            raise ValueError(f"{text[at:end].strip()!r} leaves it in doubt")
        if word is not Word.FILLER:
            found.append((word, text[at:end]))
        at = end
    return found


@cache
def _patterns() -> list[tuple[Word, re.Pattern[str]]]:
    """One for each alternative, since a regular expression takes the first and not the longest."""
    whole = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return [
        (word, re.compile(f"(?:{one.replace(' ', '[ -]{0,3}')}){whole}"))
        for word, spellings in _SPELLINGS.items()
        for one in _alternatives(spellings)
    ]


def _alternatives(pattern: str) -> list[str]:
    parts = [""]
    for piece in pattern.split("|"):
        parts[-1] += piece
        if parts[-1].count("(") == parts[-1].count(")"):
            parts.append("")
        else:
            parts[-1] += "|"
    return parts[:-1]
