"""A nurse at the real screen, with one finger or with the three buttons alone."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from colpo.device.language import _
from colpo.device.screen.widgets import Key, PictureView
from colpo.device.screen.window import Window
from colpo.hw.parts import Button


class Nurse:
    def __init__(self, station, size=(800, 480), buttons=False):
        self.station, self.buttons = station, buttons
        self.window = Window(station, size)
        self.window.show()
        self.window.activateWindow()
        self.watch = lambda: None
        self.wait()

    def wait(self, seconds=0.4):
        for _tick in range(4):
            self.station.rig.clock.sleep(seconds / 4)
            self.window.tick()
        QApplication.processEvents()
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
            key = self.keys[_(words)]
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

    def touch(self, key):
        place = key.mapTo(self.window, key.rect().center())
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

    def intake(self, patient):
        self.choose("New exam")
        self.type(patient)
        self.choose("Yes", "Yes", "No")
        self.type("38")
        self.choose("First screen", "Unknown", "No", "16", "Unknown")

    def pictures_with_acid(self):
        self.choose("Capture", "Keep", "Start the timer")
        for _pair in range(2):
            self.wait(61)
            self.choose("Capture", "Keep")

    def findings(self, impression="Positive"):
        self.choose("Skip", "Adequate", "Fully visible", "Type 1: all on the ectocervix", "Skip")
        self.choose(impression)
        if impression != "Negative":
            self.choose("5", "6", "OK")

    def exam(self, patient, decision="Ablate"):
        self.intake(patient)
        self.pictures_with_acid()
        self.findings()
        self.choose("Next", "No", "Yes", "Yes", decision, "Finish")
