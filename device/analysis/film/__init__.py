"""Whitening as it happens: frames in, each point's whitening over time out.

It is a measurement, and never an outcome.
"""

from colpo.device.analysis.film.film import Film, Map, Reason
from colpo.device.analysis.film.filming import Filming, Fix
from colpo.device.analysis.film.packing import decode, encode
from colpo.device.analysis.film.painting import legend, paint

__all__ = ["Film", "Filming", "Fix", "Map", "Reason", "decode", "encode", "legend", "paint"]
