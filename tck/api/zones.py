"""The zones that `--crop` or `--zones` gives to `train` and `inspect`."""

from dataclasses import dataclass
from pathlib import Path

from tck.base.files import PathLike
from tck.data.inputs import shape_of
from tck.data.zones import UNNAMED, Crop, Outline, ZoneMap, outline_of, parse_crop
from tck.errors import TckError
from tck.live.settings_file import zones_in


@dataclass(frozen=True)
class GivenZones:
    names: tuple[str, ...]
    outlines: tuple[Outline, ...]
    size: tuple[int, int] | None
    origin: str  # for messages

    @classmethod
    def of(cls, crop: Crop | str | None, file: PathLike | None) -> "GivenZones | None":
        if crop is not None and file is not None:
            raise TckError("--crop makes one zone, and --zones reads them from a file. Choose one.")
        if crop is not None:
            return cls((UNNAMED,), (outline_of(parse_crop(crop)),), None, "--crop")
        if file is None:
            return None
        camera = zones_in(Path(file))
        names = tuple(zone.name for zone in camera.zone)
        return cls(names, tuple(zone.points for zone in camera.zone), camera.size, str(file))

    def placed(self, frame: Path) -> ZoneMap:
        """Unless they state a size, their points are pixels of this frame."""
        height, width = self.size[::-1] if self.size else shape_of(frame)
        zone_map = ZoneMap(self.names, self.outlines, (width, height))
        zone_map.check_inside(self.origin)
        return zone_map
