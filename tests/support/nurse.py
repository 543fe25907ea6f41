"""A nurse at the real screen, with one finger or with the three buttons alone."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from colpo.device.language import _
from colpo.device.screen.event_loop import run_pending
from colpo.device.screen.pane import Pane
from colpo.device.screen.widgets import Choices, Key, PictureView
from colpo.device.screen.window import OVERTAKEN_S, Window
from colpo.hw.parts import Button


class Nurse:
    def __init__(self, station, size=(800, 480), buttons=False):
        self.station, self.buttons = station, buttons
        self.window = Window(station, size)
        self.window.show()
        self.window.activateWindow()
        self.watch, self.touches = lambda: None, 0
        self.wait()

    def wait(self, seconds=0.4, ticks=4):
        for _tick in range(ticks):
            self.station.rig.clock.sleep(seconds / ticks)
            self.window.tick()
        run_pending()
        self.watch()

    @property
    def labels(self):
        return [label for label in self.window.findChildren(QLabel) if label.isVisible()]

    @property
    def words(self):
        return "\n".join(label.text() for label in self.labels)

    @property
    def keys(self):
        visible = (key for key in self.window.page.findChildren(Key) if key.isVisible())
        return {key.label.text().removeprefix("✓ "): key for key in visible}

    @property
    def pictures(self):
        views = self.window.findChildren(PictureView)
        return [view.picture for view in views if view.isVisible() and view.picture is not None]

    def choose(self, *all_words):
        for words in all_words:
            self._use(self.keys[_(words)])

    def _use(self, key):
        self._reach(key) if self.buttons else self.touch(key)
        self.wait(0.6)
        self.wait()

    def type(self, characters):
        for character in characters:
            words = "Space" if character == " " else character
            if _(words) not in self.keys:
                self.choose(next(key for key in self.keys if key.startswith("ABC")))
            self.choose(words)
        self.choose("OK")

    def scan(self, characters):
        for character in characters:
            QTest.keyClicks(self.window.focusWidget(), character)
        bare = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window.focusWidget(), bare)  # with no text, as evdev sends it
        self.wait()

    def touch(self, key, at=None):
        self.touches += 1
        place = key.mapTo(self.window, at or key.rect().center())
        assert self.window.rect().contains(place)
        QTest.mouseClick(self.window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)

    def press(self, button=Button.PRESS):
        self.station.rig.buttons.press(button)
        self.window.tick()
        self.station.rig.clock.sleep(0.15)

    def _reach(self, key):
        for _step in range(60):
            if self.window.focusWidget() is key:
                return self.press()
            on_its_row = self.window.focusWidget() is key.parent()
            self.press(Button.PRESS if on_its_row else Button.NEXT)
        raise AssertionError(f"the buttons cannot reach {key.label.text()}")

    def say(self, **answers):
        """On a page of rows: the words of each answer, by its question's field."""
        for field, words in answers.items():
            rows = self.window.page.findChildren(Choices, field)
            self._use(next(k for row in rows for k in row.keys if k.label.text() == _(words)))

    def mark(self):
        """One touch on the picture, below the os; with the buttons, six o'clock on the ring."""
        if self.buttons:
            return self.choose("Hours", "6")
        pane = next(pane for pane in self.window.page.findChildren(Pane) if pane.isVisible())
        self.touch(pane, (pane.os + QPointF(0, pane.height() / 5)).toPoint())
        return self.wait()

    def begin(self, patient):
        self.choose("New exam")
        self.type(patient)
        if _("Start the exam") in self.keys:
            self.choose("Start the exam")

    def intake(self, patient):
        self.begin(patient)
        self.say(consent_care="Yes", consent_review="Yes", consent_training="No")
        if self.station.exam.answers.age is None:
            self.type("38")
        if self.station.exam.answers.visit_type is None:
            self.say(visit_type="First screen")
        self.say(hiv="Unknown", pregnant="No", hpv="16", cytology="Unknown")

    def pictures_with_acid(self):
        self.choose("Capture", "Acid is on: start the timer")
        for _pair in range(2):
            self.wait_for_the_pair()

    def wait_for_the_pair(self):
        """Until the device has taken it, and her hands may come back."""
        state = self.station.view.state
        self.wait(state.next_pair_s - state.seconds_since_acid(self.station.view.now_s), ticks=1)
        for _tick in range(12):
            self.station.rig.clock.sleep(0.55)
            self.window.tick()
            if len(self.station.exam.shots) > len(state.exam.shots):
                self.station.settle()
                return self.wait(OVERTAKEN_S, ticks=1)
        raise AssertionError(f"the device took no pair: {self.words}")

    def findings(self, impression="Positive"):
        self.choose("Adequate, zone type 1", impression)
        if impression != "Negative":
            self.mark()
            self.choose("Done")

    def ask_to_ablate(self):
        self.choose("Ablate")
        self.say(glandular="No", lesion_visible="Yes", lesion_small="Yes")

    def exam(self, patient, decision="Ablate"):
        self.intake(patient)
        self.pictures_with_acid()
        self.findings()
        if decision == "Ablate":
            self.ask_to_ablate()
            self.choose("Thermal ablation", "Done")
        else:
            self.choose(decision, *["Done", "No number"] * (decision == "Biopsy"))
        self.choose("Finish")
