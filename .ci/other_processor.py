"""Run a command as another processor would: an older BLAS kernel, and no wide vector instructions.

A test that passes both with and without this does not rest on how one processor rounds.
"""

import os
import platform
import subprocess
import sys

import numpy as np

KERNEL = "Nehalem" if platform.machine() == "x86_64" else "armv8"
REPORT = (
    "import scipy.linalg, threadpoolctl;"
    "print(*{library.get('architecture') for library in threadpoolctl.threadpool_info()} - {None})"
)

wider = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
other = os.environ | {"OPENBLAS_CORETYPE": KERNEL, "NPY_DISABLE_CPU_FEATURES": " ".join(wider)}
running = subprocess.check_output([sys.executable, "-c", REPORT], env=other, text=True).strip()
if running.lower() != KERNEL.lower():
    sys.exit(f"The BLAS kernel should be {KERNEL}, but is {running!r}.")
print(f"BLAS kernel {running}; NumPy without {', '.join(wider) or 'change'}", flush=True)
sys.exit(subprocess.run(sys.argv[1:], env=other).returncode)
