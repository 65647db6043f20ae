"""Builds the code two folders up, with a part of its dependencies."""

import re
import tomllib
from pathlib import Path

from setuptools import find_packages, setup

ROOT = "../.."
# Each as the full install asks for it.
SHARED = (
    *("av", "click", "filelock", "lap", "numpy", "onnx", "onnxruntime", "opencv-python-headless", "openpyxl"),
    *("paho-mqtt", "pillow", "platformdirs", "prometheus-client", "pydantic", "pyyaml", "requests"),
    *("threadpoolctl", "tqdm", "urllib3"),
)
HEIF = "pi-heif>=0.18"  # pillow-heif without its encoders

project = tomllib.loads(Path(ROOT, "pyproject.toml").read_text(encoding="utf-8"))["project"]
by_name = {re.split(r"[^\w-]", line)[0]: line.partition(";")[0] for line in project["dependencies"]}

setup(
    version=project["version"],
    description=f"{project['description']}: the small install, which only runs models",
    license_expression=project["license"],
    python_requires=project["requires-python"],
    install_requires=[*(by_name[name] for name in SHARED), HEIF],
    entry_points={"console_scripts": [f"{name} = {target}" for name, target in project["scripts"].items()]},
    packages=[*find_packages(ROOT, include=["tck", "tck.*"]), "tck.cli"],
    package_dir={"tck": f"{ROOT}/tck", "tck.cli": f"{ROOT}/cli"},
    package_data={"tck": ["py.typed"], "": ["page/*", "templates/*"]},
)
