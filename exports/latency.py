"""Time an exported file on this machine.

    python latency.py model.onnx --size 1920x1080 --batch 1 [--device cuda]

Keep classify_images.py beside it.
"""

import json
import time

import numpy as np
from classify_images import arguments, open_model

WARM_UP = 5


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--size", default="128x128", type=lambda text: [*map(int, text.split("x"))], help="WIDTHxHEIGHT"
    )
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    session = open_model(options.model, options.device)
    images = np.random.default_rng(0).integers(0, 256, (options.batch, options.size[-1], options.size[0], 3), np.uint8)
    times = []
    for _ in range(WARM_UP + max(options.runs, 1)):
        start = time.perf_counter()
        session.run(None, {"image": images})
        times.append(1000 * (time.perf_counter() - start))
    median, slow = np.percentile(times[WARM_UP:], [50, 95]).round(3).tolist()
    print(json.dumps({"provider": session.get_providers()[0], "median_ms": median, "p95_ms": slow}))


if __name__ == "__main__":
    main()
