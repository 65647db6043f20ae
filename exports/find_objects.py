"""Find the things in images, with a file from `tck export --onnx` of a model that was trained with --find.

    pip install onnxruntime pillow numpy
    python find_objects.py model.onnx scene.jpg more/*.png [--device cuda]

Prints a JSON line an image. Keep classify_images.py beside it.
"""

import json
import sys

from classify_images import arguments, batches, open_model


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("images", nargs="+")
    options = parser.parse_args()
    session = open_model(options.model, options.device)
    failed = list[str]()
    if session.get_outputs()[0].name != "boxes":
        sys.exit(f"{options.model}: names a whole picture. Use classify_images.py, or train with --find.")
    names = [*json.loads(session.get_modelmeta().custom_metadata_map["classes"]), None]  # -1 is unknown
    for (path,), image in batches(options.images, 1, failed):
        found = zip(*(output.tolist() for output in session.run(None, {"image": image})), strict=True)
        objects = [{"label": names[label], "confidence": confidence, "box": box} for box, label, confidence in found]
        print(json.dumps({"path": path, "objects": objects}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
