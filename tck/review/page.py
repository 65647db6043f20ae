"""Rendering the report as one HTML file that needs no network."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tck.base.files import replacing
from tck.data.sources import short_source
from tck.heads.gallery import Gallery
from tck.model.model import Model
from tck.review import content, plots
from tck.review.diagnosis import diagnose
from tck.review.exam import Exam
from tck.review.findings import next_steps, verdict
from tck.review.hours import hours_section
from tck.review.measures import in_words
from tck.review.scenes import cut_outs, scenes_section
from tck.training.curves import TABLE_FILE, read_curves


def write_report(target: Path, model: Model, exam: Exam | None, mapped: Gallery) -> dict[str, Any]:
    """Returns the `path` written, its `verdict`, and the files whose labels it `doubts`."""
    diagnosis = diagnose(model, exam)
    tone, sentence = verdict(model, exam)
    doubts = content.doubted_labels(model.gallery, diagnosis, exam)
    curves = read_curves(model.read(TABLE_FILE))
    tested = exam if exam and exam.summary["count"] else None
    is_mapped = ~mapped.examples.is_other & ~(mapped.examples.is_copy & (mapped.examples.zone >= 0))
    html = _render(
        name=model.folder.resolve().name,
        tone=tone,
        verdict=sentence,
        steps=next_steps(model, exam, diagnosis, mapped.examples),
        test=tested and content.test_section(tested),
        scenes=scenes_section(tested) if tested and tested.evaluation.has_boxes else None,
        hours=hours_section(model, mapped),
        cuts=cut_outs(model.collection, model.examples),
        map=content.map_section(mapped.examples, mapped.vectors, np.flatnonzero(is_mapped)),
        has_classes=bool(model.classes),
        doubts=doubts[: content.MOST_DOUBTS],
        doubt_count=len(doubts),
        training_plot=plots.training_plot(curves) if curves else None,
    )
    with replacing(target) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return {"path": str(target), "verdict": sentence, "doubts": [each["query"]["source"] for each in doubts]}


def _data_url(data: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _render(**values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("tck.review"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["short"] = short_source
    environment.filters["jpeg"] = _data_url
    environment.filters["svg"] = lambda data: _data_url(data, "svg+xml")
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["of"] = in_words
    environment.filters["colour"] = lambda number: (
        "#9aa4af" if number < 0 else f"hsl({number * 137.5 % 360:.0f} 65% 45%)"
    )
    return environment.get_template("report.html").render(**values)
