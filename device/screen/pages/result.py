"""Her decision, beside the model's result; and the last page of the exam."""

from functools import partial

from PySide6.QtWidgets import QLayout

from colpo.device.clinic import rules, wording
from colpo.device.clinic.events import Answer, AnswerTogether, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Decision
from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.exam_keys import footer, move_key
from colpo.device.screen.pages.lists import menu, notice
from colpo.device.screen.pages.measurements import open_measurements
from colpo.device.screen.pages.questions import decision_note
from colpo.device.screen.pages.slip import slip_panel
from colpo.device.screen.widgets import Card, Key, OutcomeShape, column, photo, row, text

_ICONS = {
    Decision.RESCREEN: "rescreen",
    Decision.BIOPSY: "mark",
    Decision.ABLATE: "treatment",
    Decision.REFER: "referral",
}


def decision(host: Host, state: State) -> Page:
    exam, way_out = state.exam, footer(host, state, visits=True)
    title, note = _(Step.DECISION.question.words), decision_note(exam)
    if exam.step is Step.DECISION:  # with no acid, the model has nothing to say
        return menu(title, _decisions(host, state), way_out, note)
    if not exam.verdict or exam.analysing:
        return notice(_("The model's result"), _("Working…"), way_out)
    if exam.study and exam.study.box:
        way_out.append(Key(_("Measurements"), partial(open_measurements, host), "quiet", "chart"))
    notes = [text(note, "warning")] if note else []
    keys = _decisions(host, state)
    shares = [0, *[9] * len(keys), *[0] * len(notes), 1]
    side = column(text(title, "strong"), *keys, *notes, None, shares=shares)
    return Page("", row(_result(host, exam), side, shares=(2, 1)), way_out)


def summary(host: Host, state: State) -> Page:
    answers = state.exam.answers
    main = (
        *(Step.NO_PICTURES, Step.ZONE_TYPE, Step.IMPRESSION, Step.POSITIONS, Step.DECISION),
        *(Step.TREATMENT, Step.ABLATED, Step.METHOD, Step.BIOPSY_HOUR, Step.SPECIMEN),
    )
    lines = wording.findings(answers, main)
    if (swede := answers.swede_score) is not None:
        lines.insert(1, _("Swede score: {total} of 10").format(total=swede))
    findings = column(text(_("Summary"), "title"), *(text(line, "label") for line in lines), None)
    woman = host.view.register.woman
    slip = Card(slip_panel(host, woman.history if woman else ()))
    finish = move_key(host, state, _("Finish"), Move.FORWARD, "main", "tick")
    return Page("", row(findings, slip), [*footer(host, state), *finish], finish[0])


def _decisions(host: Host, state: State) -> list[Key]:
    """Ablate leads to the checklist, which alone can make it her decision."""
    answers, keys = state.exam.answers, []
    for choice, icon in _ICONS.items():
        words = wording.answer(Step.DECISION, choice)
        role = "chosen" if choice is answers.decision else ""
        if choice is Decision.ABLATE:
            failed = answers.glandular is not None and not rules.may_ablate(answers)
            words, role = (_("Ablation checklist"), "quiet") if failed else (words, role)
            keys += move_key(host, state, words, Move.ABLATE, role, icon)
        elif choice in rules.decisions(answers):
            keys.append(Key(words, partial(_decide, host, state.exam, choice), role, icon))
    return keys


def _decide(host: Host, exam: Exam, choice: Decision) -> None:
    """Only she can say whether an ablation that she has recorded was a slip."""

    def give(ablated: object) -> None:
        host.do(AnswerTogether({Step.DECISION: choice, Step.ABLATED: ablated}))

    if not exam.ablated:
        host.do(Answer(Step.DECISION, choice))
        return
    keys = [(wording.answer(Step.ABLATED, given), partial(give, given)) for given in (True, False)]
    title = _(Step.ABLATED.question.words)
    host.open(lambda host: menu(title, [Key(*key) for key in keys], [back_key(host)]))


def _result(host: Host, exam: Exam) -> QLayout:
    assert exam.verdict
    outcome, reasons = exam.verdict
    cancer = rules.cancer_suspected(exam.answers)
    remarks = [] if cancer else [_(reason.value) for reason in reasons[:2]]
    verdict = column(text(_("The model's result"), "small"), text(_(outcome.words), "title"))
    hers = wording.answer(Step.IMPRESSION, exam.answers.impression)
    impression = column(text(_("Your impression"), "small"), text(hers, "title"))
    head = row(OutcomeShape(outcome), verdict, impression, shares=(0, 1, 1))
    note = text(
        "\n".join(remarks) or _("The decision is yours."), "warning" if remarks else "small"
    )
    if not exam.shots:
        return column(head, text("\n".join(remarks), "notice"), shares=(0, 1))
    pictures = host.view.album.result if host.view.album else ()
    *small, large = map(photo, pictures or [None])
    shown = row(column(*small), large, shares=(1, 2)) if small else row(large)
    return column(head, shown, note, shares=(0, 1, 0))
