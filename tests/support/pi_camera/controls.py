"""`libcamera.controls` and `libcamera.properties`, and how the bindings convert their values."""

import operator
from dataclasses import dataclass
from enum import Enum, IntEnum
from types import SimpleNamespace

import numpy as np

ControlType = Enum("ControlType", "Null Bool Integer32 Integer64 Float String Rectangle Size")


@dataclass(frozen=True, eq=False)
class ControlId:
    name: str
    type: ControlType

    def cast(self, value):
        """As pybind11 does: a float is no integer, and a float keeps only 32 bits."""
        if isinstance(value, list | tuple):
            return tuple(map(self.cast, value))
        try:
            return _CASTS.get(self.type, lambda same: same)(value)
        except TypeError:
            raise RuntimeError(f"Unable to cast {value!r} to C++ type for {self.name}") from None


@dataclass(frozen=True)
class ControlInfo:
    min: object
    max: object
    default: object = None


def single(value):
    return float(np.float32(value + 0.0))


_CASTS = {
    ControlType.Bool: bool,
    ControlType.Integer32: operator.index,
    ControlType.Integer64: operator.index,
    ControlType.Float: single,
}


def _ids(**names_by_type):
    return {
        name: ControlId(name, ControlType[kind])
        for kind, names in names_by_type.items()
        for name in names.split()
    }


def _enums(**members):
    return {f"{name}Enum": IntEnum(f"{name}Enum", each, start=0) for name, each in members.items()}


IDS = _ids(
    Bool="AeEnable AeLocked AwbEnable",
    Integer32="ExposureTime ExposureTimeMode AnalogueGainMode AeState AeMeteringMode AwbMode "
    "AeConstraintMode AeExposureMode AeFlickerMode HdrMode NoiseReductionMode ColourTemperature "
    "AfMode AfRange AfSpeed AfMetering AfTrigger AfPause AfState AfPauseState",
    Integer64="FrameDuration FrameDurationLimits SensorTimestamp",
    Float="AnalogueGain DigitalGain ExposureValue ColourGains LensPosition Brightness Contrast "
    "Saturation Sharpness",
    Rectangle="ScalerCrop ScalerCrops AfWindows",
)
controls = SimpleNamespace(
    **IDS,
    **_enums(
        ExposureTimeMode="Auto Manual",
        AnalogueGainMode="Auto Manual",
        AeState="Idle Searching Converged",
        AeMeteringMode="CentreWeighted Spot Matrix Custom",
        AeConstraintMode="Normal Highlight Shadows Custom",
        AeExposureMode="Normal Short Long Custom",
        AeFlickerMode="Off Manual Auto",
        AwbMode="Auto Incandescent Tungsten Fluorescent Indoor Daylight Cloudy Custom",
        HdrMode="Off MultiExposureUnmerged MultiExposure SingleExposure Night",
        AfMode="Manual Auto Continuous",
        AfRange="Normal Macro Full",
        AfSpeed="Normal Fast",
        AfMetering="Auto Windows",
        AfTrigger="Start Cancel",
        AfPause="Immediate Deferred Resume",
        AfState="Idle Scanning Focused Failed",
        AfPauseState="Running Pausing Paused",
    ),
    draft=SimpleNamespace(**_enums(NoiseReductionMode="Off Fast HighQuality Minimal ZSL")),
)
PROPERTIES = _ids(
    String="Model",
    Integer32="Location Rotation ColorFilterArrangement",
    Float="SensorSensitivity",
    Size="PixelArraySize",
    Rectangle="PixelArrayActiveAreas ScalerCropMaximum",
)
properties = SimpleNamespace(
    **PROPERTIES,
    draft=SimpleNamespace(**_enums(ColorFilterArrangement="RGGB GRBG GBRG BGGR RGB MONO")),
)
