"""Classify the frames of a video file or a camera.

    pip install onnxruntime pillow numpy opencv-python-headless
    python classify_video.py model.onnx clip.mp4
    python classify_video.py model.onnx 0        # the first camera; Ctrl-C stops

Prints a JSON line a frame. Keep classify_images.py beside it.
"""

import json
import os
import sys
import time
from contextlib import suppress

import cv2
from classify_images import arguments, open_model


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("source", help="a video file, or a camera's number")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="classify every Nth frame")
    options = parser.parse_args()
    session = open_model(options.model, options.device)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    is_camera = not os.path.isfile(options.source)
    if is_camera and not options.source.isdigit():
        sys.exit(f"{options.source}: is neither a file nor a camera's number.")
    capture = cv2.VideoCapture(int(options.source) if is_camera else os.path.abspath(options.source))
    start = time.monotonic()
    count = 0
    with suppress(KeyboardInterrupt):
        while capture.grab():
            if count % max(options.every, 1) == 0:
                frame = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
                (label,), (confidence,) = session.run(["label", "confidence"], {"image": frame[None]})
                seconds = time.monotonic() - start if is_camera else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                name = classes[label] if label >= 0 else None
                print(
                    json.dumps({"time": round(seconds, 3), "label": name, "confidence": float(confidence)}), flush=True
                )
            count += 1
    if not count:
        sys.exit(f"{options.source}: gave no frames. Check that it is a video, or that the camera is free.")


if __name__ == "__main__":
    main()
