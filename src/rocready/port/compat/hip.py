# SPDX-License-Identifier: MIT
"""Makes a `setup.py` that calls nvcc build for AMD GPUs: this folder takes the place of the CUDA toolkit.

The script runs this file with `runpy`.
"""

import os
import shlex
import subprocess
import sys


def _enable() -> None:
    nvcc = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "nvcc")
    done = subprocess.run([sys.executable, nvcc, "--hip-env"], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit("USE_HIP=1 needs ROCm")
    for setting in shlex.split(os.fsdecode(done.stdout))[1::2]:  # export NAME=VALUE
        name, _, value = setting.partition("=")
        os.environ[name] = value
    os.environ["CUDAHOME"] = os.environ["CUDA_HOME"]  # The name that many Cython projects read.


if __name__ == "<run_path>":
    _enable()
