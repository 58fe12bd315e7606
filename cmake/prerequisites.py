"""Name what this machine lacks for the pip build, before the build fails obscurely."""

import importlib.util
import os
import platform
import shutil
import sys
import sysconfig

version = "python" + sysconfig.get_python_version()
header = os.path.join(sysconfig.get_path("include"), "Python.h")
needs = {
    "Python 3.11 or 3.12 (make PYTHON=python3.12)": version in ("python3.11", "python3.12"),
    "x86_64 Linux (elsewhere, install ROS 2 Jazzy and use colcon)": (
        (platform.system(), platform.machine()) == ("Linux", "x86_64")
    ),
    "a C compiler (apt install build-essential)": shutil.which(os.getenv("CC", "cc").split()[0]),
    "a C++ compiler (apt install g++)": shutil.which(os.getenv("CXX", "c++").split()[0]),
    f"the header Python.h (apt install {version}-dev)": os.path.exists(header),
    f"Python's venv module (apt install {version}-venv)": importlib.util.find_spec("ensurepip"),
}
if missing := [need for need, present in needs.items() if not present]:
    sys.exit("The build needs " + ", and ".join(missing) + ".")
