"""Recording a data set from a device, by prompting for each take."""

from gestkit.recording.session import Recorded, record

__all__ = ["Recorded", "record"]
