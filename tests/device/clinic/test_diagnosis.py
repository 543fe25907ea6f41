import random
import re

import pytest

from colpo.device.clinic.diagnosis import Diagnosis, diagnosis

READ = {
    None: """
        Not done | not_done | N/A | n.a. | - | Pending | Results pending | No biopsy taken
        Biopsy not done | Inadequate | Insufficient tissue for diagnosis | Unsatisfactory
        Specimen inadequate for evaluation | Non-diagnostic | Non fait | No realizado
        Muestra insuficiente""",
    Diagnosis.NORMAL: """
        Negative for dysplasia and carcinoma | Negative for dysplasia or malignancy
        NEGATIVE FOR DYSPLASIA AND MALIGNANCY. | no evidence of CIN, AIS or malignancy
        No evidence of dysplasia or invasive carcinoma | No dysplasia or malignancy identified
        Negative for intraepithelial lesion or malignancy | Negative for dysplasia/malignancy
        Negative for squamous intraepithelial lesion | There is no evidence of CIN or CGIN
        Negative for dysplasia, AIS, and carcinoma | No CIN, no cancer | Neither CIN nor carcinoma
        Benign cervical tissue | Benign squamous mucosa, negative for dysplasia
        Chronic cervicitis with squamous metaplasia | Acute and chronic cervicitis
        Severe chronic cervicitis | Chronic non-specific cervicitis | Immature squamous metaplasia
        Chronic cervicitis, negative for malignancy | No dysplasia, chronic cervicitis
        Cervicitis without dysplasia | Benign endocervical polyp | Reactive changes
        Within normal limits | Unremarkable cervical mucosa | No significant abnormality
        Dysplasia: negative | Dysplasia not identified | Dysplasia or malignancy is not seen
        Dysplasia and carcinoma are not identified | Dysplasia: absent; Malignancy: absent
        Cervix, biopsy: negative | Negative for LSIL and HSIL | Free of dysplasia | Negative (WNL)
        No low or high grade dysplasia | Nabothian cyst | Microglandular hyperplasia | CIN 0
        Négatif | Absence de dysplasie | Pas de dysplasie ni de malignité | Cervicite chronique
        Negativo | Negativo para displasia y malignidad | Sin displasia | Cervicitis crónica
        No cancer, normal | No squamous or glandular dysplasia""",
    Diagnosis.CIN1: """
        C.I.N. 1 | CIN_1 | CIN grade I | Cervical intraepithelial neoplasia grade 1 (CIN 1)
        Low-grade squamous intraepithelial lesion (LSIL) | LSIL (CIN I) | LSIL/CIN1 | LGSIL
        Mild dysplasia (CIN 1) with HPV changes | Mild squamous dysplasia | Dysplasia, mild
        CIN1, negative for high-grade dysplasia | CIN1. No evidence of CIN2 or CIN3.
        LSIL, no HSIL or carcinoma | Koilocytic atypia | Condyloma acuminatum | HPV effect
        Chronic cervicitis with koilocytosis | Low grade dysplasia | CIN 1, p16 negative
        No high grade lesion. CIN1. | Negative for malignancy; CIN1 | No HSIL but CIN1
        Dysplasie légère | Lésion de bas grade | Displasia leve | NIC 1 | LIE de bajo grado""",
    Diagnosis.CIN2: """
        Cervical intraepithelial neoplasia grade 2 | Cervical intraepithelial neoplasia II
        Cervical intra-epithelial neoplasia, grade II | CIN2, margins negative
        CIN 2, margins free of dysplasia | CIN2 with clear margins | HSIL (CIN 2) | HSIL, CIN2
        High-grade squamous intraepithelial lesion (CIN2) | HSIL/CIN 2 | CIN 2 (moderate dysplasia)
        CIN2, p16 positive | CIN1 and CIN2 | CIN I-II | CIN1/CIN2 | Mild to moderate dysplasia
        CIN2; negative for invasive carcinoma | CIN 2 with glandular involvement | Focal CIN2
        Cervix, 3 o'clock, biopsy: CIN 2 | CIN2, ECC negative | Normal; CIN2 | CIN2; pending
        Positive for CIN2 | CIN2, no CIN3 | Dysplasie modérée | Displasia moderada | NIC II""",
    Diagnosis.HSIL: """
        HSIL, Unspecified | HSIL NOS | High grade squamous intraepithelial lesion | HGSIL
        HSIL (CIN 2-3) | CIN2/CIN3 | CIN 2 or 3 | CIN II to III | High-grade dysplasia
        High grade CIN | Moderate to severe dysplasia | HSIL, negative for invasion
        HSIL and LSIL | HSIL, not otherwise specified | Lésion de haut grade
        Lesión intraepitelial escamosa de alto grado""",
    Diagnosis.CIN3: """
        CIN3, no invasion | CIN 3 without stromal invasion | CIN3, invasion not identified
        CIN III. No evidence of invasive carcinoma. | No invasion; CIN3 | CIN3, non-invasive
        CIN3 and no cancer | Cervical intraepithelial neoplasia grade 3 | CIN3/CIS
        Severe dysplasia / carcinoma in situ | Squamous cell carcinoma in situ | SCC in situ
        Carcinoma-in-situ | Adenocarcinoma in situ (AIS) | Endocervical adenocarcinoma in situ
        Adenocarcinoma, in situ | In situ adenocarcinoma | AIS and CIN2 | High grade CGIN
        HSIL (CIN 3) involving endocervical glands | CIN3, margins involved | CIN2, CIN3
        CIN3, margins negative for CIN3 | CIN3, endocervical margin positive for CIN2
        LEEP: CIN 3, completely excised | A. CIN1 B. CIN3 | 1) Normal 2) CIN3
        CIN3 with crypt involvement, negative for malignancy | CIN3. Invasion: absent
        Dysplasie sévère | CIN3 sans invasion | Carcinome in situ | NIC III, sin invasión""",
    Diagnosis.CANCER: """
        Invasive SCC, moderately differentiated | Squamous cell carcinoma, keratinizing
        Poorly differentiated non-keratinising squamous cell carcinoma | SCC, grade 2
        Invasive adenocarcinoma, usual type | Adenosquamous carcinoma | Small cell carcinoma
        Microinvasive squamous cell carcinoma | CIN3 with microinvasion | Carcinoma of the cervix
        Superficially invasive squamous cell carcinoma | Squamous cell carcinoma, invasive
        Invasive carcinoma, no lymphovascular invasion | SCC, margins negative for carcinoma
        Invasive squamous cell carcinoma, HPV-associated | Cervical cancer, FIGO stage IB1
        CIN3 with early stromal invasion | Invasive carcinoma arising in CIN3 | AIS; adenocarcinoma
        Positive for malignancy | Carcinome épidermoïde invasif | Adénocarcinome
        Carcinoma escamoso invasor | Cáncer""",
}
REFUSED = """
    Negative for malignancy | No evidence of carcinoma | No invasion | Negative for HSIL | No CIN3
    Malignancy: negative | Carcinoma not seen | Not cancer | Not normal | Carcinoma (-) | Cancer -
    CIN3, cannot exclude invasion | HSIL, invasion cannot be ruled out | CIN1, cannot exclude HSIL
    Suspicious for carcinoma | CIN3, suspicious for invasion | At least CIN2 | CIN3 at least
    ?CIN2 | CIN2? | CIN3 ? invasion | Possible CIN1 | Probable SCC | Favor reactive | r/o cancer
    Suggestive of CIN1 | Indefinite for dysplasia | CIN1 vs metaplasia | CIN1 or CIN2
    CIN3 or carcinoma | LSIL/HSIL | Invasion not excluded | CIN3+ | <CIN2 | CIN4 | CIN 12
    Dysplasia | CIN, ungraded | Cervicitis with dysplasia | Atypical squamous metaplasia | Atypia
    History of CIN3 | Previous carcinoma, now normal | No residual dysplasia | VAIN 3
    Negative for dysplasia, carcinoma | No dysplasia and carcinoma | Negative for CIN; AIS; cancer
    CIN2, AIS and carcinoma not seen | Margins negative | Margins negative for dysplasia
    Margins involved by CIN1 | Carcinoma, no invasion | Non-invasive carcinoma | LSIL (CIN2)
    CIN3 with glandular invasion | Insufficient tissue, no dysplasia seen | Carcinoma: pending
    Malignancy, none | HPV positive | p16 negative | Negative CIN2 | Negative for | Cervix | No
    Cervicitis no endocervical tissue CIN2 | Cancer cervix negative | Low grade CGIN | ASC-US
    Suspicion de carcinome | Sospecha de cáncer | No se descarta invasión | Sin malignidad
    Carcinoma, negative | No dysplasia (high grade) | Cervicitis, no tissue"""


def listed(texts):
    return [text.strip() for line in texts.strip().splitlines() for text in line.split("|")]


def reading(text):
    try:
        return diagnosis(text)
    except ValueError as error:
        assert repr(text) in str(error)
        return "refused"


@pytest.mark.parametrize("grade", READ)
def test_reports_as_pathologists_word_them(grade):
    texts = listed(READ[grade])
    assert {text: reading(text) for text in texts} == dict.fromkeys(texts, grade)


def test_what_leaves_the_grade_open_is_refused_by_name():
    texts = listed(REFUSED)
    assert {text: reading(text) for text in texts} == dict.fromkeys(texts, "refused")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CIN3, cannot exclude invasion", "'cannot exclude' leaves it in doubt"),
        ("History of CIN3", "'history' is not understood"),
        ("Negative for malignancy", "does not say what was found"),
        ("Negative for dysplasia, carcinoma", "how far the negation reaches"),
    ],
)
def test_a_refusal_gives_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        diagnosis(text)


def test_a_line_break_neither_ends_a_negation_nor_joins_two_biopsies():
    assert diagnosis("Negative for dysplasia and\ncarcinoma") is Diagnosis.NORMAL
    assert diagnosis("CIN1\r\nCIN3") is diagnosis("CIN2\nCIN3") is Diagnosis.CIN3
    assert reading("Negative for:\ndysplasia\ncarcinoma") in (Diagnosis.NORMAL, "refused")


TERMS = {
    Diagnosis.CIN1: ["CIN1", "LSIL", "mild dysplasia", "low-grade squamous intraepithelial lesion"],
    Diagnosis.CIN2: ["CIN 2", "CIN II", "moderate dysplasia"],
    Diagnosis.HSIL: ["HSIL", "high grade dysplasia", "CIN2/3"],
    Diagnosis.CIN3: ["CIN3", "AIS", "carcinoma in situ", "severe dysplasia"],
    Diagnosis.CANCER: ["carcinoma", "invasive SCC", "malignancy", "invasion", "adenocarcinoma"],
}
NEGATIONS = """
    no {} | negative for {} | no evidence of {} | without {} | {} not seen | {}: negative | not {}
    {} is not identified | {} absent | free of {} | {} ruled out | {}: none | sin {} | pas de {}
    no dysplasia or {} | negative for dysplasia and {} | negative for dysplasia, {} | {}: no
    no evidence of atypia, {} or dysplasia | neither atypia nor {} | {} or dysplasia not seen
    {} and dysplasia are absent | negative for dysplasia/{} | no atypia, dysplasia, {} | {} -ve"""
HEDGES = """
    cannot exclude {} | suspicious for {} | at least {} | ?{} | {}? | possible {} | rule out {}
    {} cannot be ruled out | {} not excluded | {}, probably | favour {} | {} (suspected)"""


def test_a_negated_or_hedged_term_never_gives_its_grade():
    rng, read = random.Random(0), 0
    for _ in range(3000):
        grade = rng.choice(list(TERMS))
        form = rng.choice(listed(NEGATIONS) + listed(HEDGES))
        parts = [form.format(rng.choice(TERMS[grade]))]
        found = rng.choice([Diagnosis.NORMAL, *(lower for lower in TERMS if lower < grade)])
        if rng.random() < 0.8:
            parts.append(rng.choice(TERMS.get(found, ["cervicitis", "benign"])))
        else:
            found = Diagnosis.NORMAL
        rng.shuffle(parts)
        text = rng.choice([", ", "; ", ". ", " and ", "\n", " ", " - "]).join(parts)
        if re.search("CIN ?(1|2|II)[ -]+CIN", text):  # a range, and so one term
            continue
        answer = reading(rng.choice([str, str.upper, str.title])(text))
        right = () if form in listed(HEDGES) else (found,)
        if right and text.endswith(f" and {parts[-1]}") and form.endswith("{}"):
            right += (Diagnosis.NORMAL,)  # "negative for HSIL and LSIL" denies both
        assert answer in (*right, "refused"), text
        read += answer != "refused"
    assert read > 600


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("In situ and invasive squamous cell carcinoma", Diagnosis.CANCER),
        ("Adenocarcinoma, HPV-independent, gastric type", Diagnosis.CANCER),
        ("Stratified mucin-producing intraepithelial lesion", Diagnosis.CIN3),
        ("CIN 2 and 3", Diagnosis.CIN3),
        ("No significant pathology", Diagnosis.NORMAL),
        ("No diagnostic abnormality", Diagnosis.NORMAL),
    ],
)
def test_rarer_standard_terms(text, grade):
    assert diagnosis(text) is grade
