"""Works the machine by its buttons, reader and touch screen, finding each key by its words."""

import base64
import io
import re
import time

import numpy as np
from machine import until
from PIL import Image

NAME, PIN = "AB", "7305918264"
COLLEAGUE, COLLEAGUES_PIN = "CD", "9146037285"
PICTURES = ("before_acid", "acid", "iodine")
ANSWERS = {  # where no key is the main one
    "consent_care": "Yes to all three",
    "visit_type": "First screen",
    "hiv": "Negative",
    "pregnant": "No",
    "hpv": "No test results",
    "adequacy": "Adequate, zone type 1",
    "impression": "Negative",
    "result": "Screen again later",
}
SETTLE_S = 0.5  # a page ignores a press that comes as it appears


class Nurse:
    def __init__(self, vm):
        self.vm, self.rotation = vm, 90

    def keys(self):
        return self.vm.call("look")["keys"]

    def sees(self, words):
        return any(words in line for line in self.vm.call("look")["words"])

    def key(self, words):
        found = until(lambda: [k for k in self.keys() if k["words"] == words], 30, f"key {words!r}")
        return found[0]

    def focus(self, words):
        self.key(words)
        for _ in range(60):
            keys = self.keys()
            focus = next((place for place, key in enumerate(keys) if key["focus"]), -1)
            wanted = [key["words"] for key in keys].index(words)
            if focus == wanted:
                return
            forward = (wanted - focus) % len(keys) <= len(keys) / 2
            self.vm.call("press", "next" if forward else "previous")
            until(lambda keys=keys: self.keys() != keys, 10, "the focus to move")
        raise AssertionError(f"the buttons do not reach {words!r}")

    def press(self, *keys):
        for words in keys:
            self.focus(words)
            self._and_watch(self.vm.call, "press", "press")

    def touch(self, *keys, across=0.5, down=0.5, stray=None):
        for words in keys:
            places = [self._place(words, across, down), stray and self._place(stray, 0.5, 0.5)]
            self._and_watch(self.vm.call, "tap", *places)

    def scan(self, text):
        self._and_watch(self.vm.scan, text)

    def check_picture(self, name):
        """The glass shows, pixel for pixel, what Qt paints, turned as it should be."""

        def alike():
            painted = io.BytesIO(base64.b64decode(self.vm.call("look", True)["picture"]))
            painted, shown = (
                np.asarray(Image.open(file).convert("RGB"))
                for file in (painted, self.vm.screenshot(name))
            )
            return np.array_equal(np.rot90(painted, -self.rotation // 90), shown)

        until(alike, 30, "the right picture")

    def sign_in(self, name=NAME, pin=PIN):
        self.press(name)
        self.scan(pin)
        self.come_in()

    def come_in(self):
        until(lambda: not self.sees("PIN for"), 120, "the PIN to be taken")
        self.wait_for_keys()
        if self.offers("This is today"):
            self.press("This is today")

    def wait_for_keys(self):
        until(lambda: time.sleep(1) or self.keys(), 300, "a page with keys")

    def set_up(self, file="code"):
        self.press("Add the first supervisor")
        self.scan(NAME)
        self.choose_pin()
        self.type_code(self.write_code_down(file))
        self.come_in()
        self.key("New exam")

    def choose_pin(self, pin=PIN):
        self.scan(pin)
        until(lambda: self.sees("again"), 60, "the PIN to be asked again")
        self.scan(pin)

    def write_code_down(self, file):
        self.key("I have written it down")
        groups = [words for words in self.vm.call("look")["words"] if re.fullmatch(r"\d{5}", words)]
        self.vm.screenshot("1-recovery-code")
        self.press("I have written it down")
        (self.vm.work / file).write_text(" ".join(groups))
        return groups

    def type_code(self, groups):
        for group in groups:
            self.scan(group)

    def register(self, patient, name):
        """Her number and her name, up to the start of her exam."""
        self.press("New exam")
        self._and_watch(self.vm.type_in, patient)
        self.press("Add her details", "Name")
        self.scan(name)
        self.press("Save", "Start the exam")
        until(lambda: self.latest()[1].get("patient") == patient, 30, "her exam")

    def latest(self):
        return self.vm.call("latest")

    def take_step(self, watch=lambda name: None):
        """One step of an exam, by buttons and barcode. Returns the revision that it saved."""
        before, exam = self.latest()
        step = exam["step"]
        if step == "result":
            until(lambda: not self._analysing(), 180, "results")
        self.vm.call("look")
        time.sleep(SETTLE_S)
        watch(step)
        if step in PICTURES:
            self._capture(exam)
            if self.offers("Keep"):  # a good pair is kept without asking
                watch(f"{step}-review")
                self.press("Keep")
            if self.latest()[1]["step"] == step:  # the timer was lost, so no pair is in time
                self.press("Next")
        elif step in ("closed", "age"):
            self.scan("38")
            if self.offers("Start the exam"):  # she has been here before
                self.press("Start the exam")
        else:
            self.press(self.obvious_key())
        until(lambda: self.latest()[1]["step"] != step, 30, f"the step after {step}")
        number, exam = self.latest()
        assert number > before
        return number, exam

    def reach(self, step):
        while self.latest()[1]["step"] != step:
            self.take_step()

    def obvious_key(self):
        exam = self.latest()[1]
        if (exam["step"], exam.get("reagent")) == ("adequacy", "acid"):
            return "Apply iodine"
        main = [key["words"] for key in self.keys() if key["role"] == "main"]
        return main[0] if main else ANSWERS[exam["step"]]

    def offers(self, words):
        return any(key["words"] == words for key in self.keys())

    def _capture(self, exam):
        self.key("Capture")
        until(lambda: self.vm.call("light_history")[-1] == "white", 30, "live view")
        self.vm.call("press", "pedal")
        until(lambda: len(self.latest()[1]["shots"]) > len(exam["shots"]), 90, "a picture")
        until(lambda: not self.offers("Capture"), 30, "the page after the picture")
        time.sleep(SETTLE_S)
        lights = self.vm.call("light_history")
        # One string goes off before the next comes on, and the agent may look in between.
        lit = [light for light in lights if light != "off"]
        assert lit == (["white"] if exam["step"] == "iodine" else ["white", "green"]), lights
        assert lights[-1] == "off", lights

    def _analysing(self):
        exam = self.latest()[1]
        acid = [shot for shot in exam["shots"] if shot["reagent"] == "acid"]
        return not (exam["study"] and all(shot["result"] for shot in acid))

    def _and_watch(self, act, *arguments):
        before = self.vm.call("look")
        time.sleep(SETTLE_S)
        act(*arguments)
        until(lambda: self.vm.call("look") != before, 30, f"an answer to {arguments}")
        until(self._still, 30, "the screen to stand still")

    def _still(self):
        """But for the timer, which a slow machine never catches within one second."""
        before = self.keys()
        time.sleep(0.2)
        return self.keys() == before

    def _place(self, words, across, down):
        left, top, width, height = self.key(words)["box"]
        size = self.vm.call("look")["size"]
        x, y = (left + across * width) / size[0], (top + down * height) / size[1]
        return {90: (1 - y, x), 270: (y, 1 - x)}[self.rotation]
