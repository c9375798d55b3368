"""For `pip install .`: the library, the `fastobj` command and the weights. The nodes are built by CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["fastobj_predictor*"]),
    # `models` and `definitions` are links; setuptools copies the files behind them.
    package_data={"fastobj_predictor": ["models/**/*", "definitions/*.msg", "**/*.html", "**/*.css"]},
    entry_points={"console_scripts": ["fastobj = fastobj_predictor.cli.main:main"]},
    install_requires=[
        "av>=17.1",
        "Jinja2>=3",
        "matplotlib>=3.5",
        "mcap>=1.1",
        "numba>=0.61",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "psutil>=5.9",
        "PyYAML>=5.4",
        "rosbags>=0.11.9",
        "scikit-image>=0.19",
        "scipy>=1.11",  # older ones warn of the NumPy 1.26 that comes with numba on Humble
        "tqdm>=4.57",
    ],
    extras_require={
        "dev": ["mypy", "pytest", "pytest-xdist", "ruff", "types-psutil", "types-PyYAML", "types-tqdm"],
        "mnist": ["mlxtend"],
        "train": ["torch>=2.2,<2.14"],  # the bound is the newest release that has been tried
    },
)
