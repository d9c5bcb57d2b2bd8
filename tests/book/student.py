"""A student's surroundings: a site on loopback, a new environment, and a kernel with no files."""

import os
import subprocess
import sys
import threading
import venv
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient


@contextmanager
def serving(folder):
    """The address of a server of the folder, and a list that gathers the paths asked for."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def install(folder, requirement):
    """The Python of a new environment that holds the requirement."""
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", requirement], check=True)
    return python


def run_alone(notebook, folder, python=sys.executable, **options):
    """Run All, where the notebook is not on the kernel's disk."""
    kernel = AsyncKernelManager()
    kernel.kernel_spec.argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    client = NotebookClient(notebook, km=kernel, timeout=900, **options)
    return client.execute(cwd=str(folder), cleanup_kc=True)


def plain_text(output):
    return output.get("text") or output.get("data", {}).get("text/plain", "") + "\n"


def printed(notebook):
    """The words of each code cell's outputs."""
    return [
        " ".join("".join(map(plain_text, cell.outputs)).split())
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]
