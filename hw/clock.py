"""Time, as a part that is passed in."""

import time
from datetime import datetime


class Clock:
    def monotonic(self) -> float:
        """Seconds that never run backwards. Cameras stamp their frames on this scale."""
        return time.monotonic()

    def now(self) -> datetime:
        """The local date and time, which a board with no battery may have lost."""
        return datetime.now().astimezone()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))
