"""Installs cli/ as tck.cli, so that `tck` is the only name that lands in site-packages."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["tck", "tck.*"]), "tck.cli"],
    package_dir={"tck": "tck", "tck.cli": "cli"},
    package_data={
        "tck": ["py.typed"],
        "tck.deploy": ["page/*"],
        "tck.live": ["page/*"],
        "tck.review": ["templates/*"],
        "tck.studio": ["page/*", "page/screens/*"],
    },
)
