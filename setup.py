"""The pip route. colcon reads CMakeLists.txt and never runs this file."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "ballbot_learning"
HERE = Path(__file__).resolve().parent
GENERATED = ("action", "msg", "srv")


class BuildInterfaces(build_ext):
    """Builds the messages, services, actions and kernels with CMake."""

    def run(self) -> None:
        # Under pip's build isolation the ROS wheels are not in sys.prefix.
        ros = Path(importlib.util.find_spec("rosidl_adapter").origin).parents[4]
        stage = Path(self.build_temp).resolve() / "stage"
        shutil.rmtree(stage, ignore_errors=True)
        env = dict(os.environ, AMENT_PREFIX_PATH=str(ros), CMAKE_PREFIX_PATH=str(ros))
        with tempfile.TemporaryDirectory() as build:  # a cache would name a deleted build env
            subprocess.run(
                [
                    "cmake",
                    "-S",
                    HERE,
                    "-B",
                    build,
                    "-GNinja",
                    "-Wno-dev",
                    "-DBALLBOT_WHEEL=ON",
                    "-DBUILD_TESTING=OFF",
                    "-DCMAKE_BUILD_TYPE=Release",
                    "-DCMAKE_INSTALL_MESSAGE=NEVER",
                    f"-DCMAKE_INSTALL_PREFIX={stage}",
                    f"-DPython3_EXECUTABLE={sys.executable}",
                ],
                env=env,
                check=True,
            )
            subprocess.run(["cmake", "--build", build, "--target", "install"], env=env, check=True)

        (generated,) = stage.glob(f"lib/python*/*-packages/{NAME}")
        target = (HERE if self.editable_mode or self.inplace else Path(self.build_lib)) / NAME
        for sub in GENERATED:
            shutil.rmtree(target / sub, ignore_errors=True)
            shutil.copytree(
                generated / sub, target / sub, ignore=shutil.ignore_patterns("*.c", "__pycache__")
            )
        for module in generated.glob("*.so"):
            shutil.copy2(module, target)

        # Same layout as the other ROS wheels: <prefix>/lib, <prefix>/share.
        for pattern in ("lib/*.so", f"lib/{NAME}/*", "share/**/*"):
            for file in stage.glob(pattern):
                if file.is_file() and file.suffix != ".cmake":
                    self.distribution.data_files.append(
                        (str(file.parent.relative_to(stage)), [str(file)])
                    )
        # An editable install skips the data files unless it finds has_data().
        self.distribution.has_data = self.distribution.has_data_files

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


setup(
    version=ElementTree.parse(HERE / "package.xml").findtext("version"),
    packages=find_packages(include=[NAME, f"{NAME}.*"], exclude=[f"{NAME}.{g}" for g in GENERATED]),
    ext_modules=[Extension(f"{NAME}._interfaces", sources=[])],
    cmdclass={"build_ext": BuildInterfaces},
    data_files=[],
)
