"""Push the students' edition to the branch `notebooks` of `origin`, where launch buttons lead.

    python book/_ext/publish_notebooks.py FOLDER

The branch keeps its history, which nbgitpuller needs to merge a change into a student's copy. The
clone's own branch and files are not touched.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

BRANCH = "notebooks"


def publish(folder: Path) -> str:
    if not (folder / "requirements.txt").is_file() or not any(folder.glob("*.whl")):
        sys.exit(f"{folder} does not hold the students' edition. Run `make book` first.")
    with TemporaryDirectory() as scratch:
        environment = os.environ | {"GIT_INDEX_FILE": f"{scratch}/index"}

        def git(*arguments: str) -> str:
            done = subprocess.run(["git", *arguments], env=environment, stdout=subprocess.PIPE)
            if done.returncode:
                sys.exit("The notebooks were not published; git says why above.")
            return done.stdout.decode().strip()

        git(f"--work-tree={folder.resolve()}", "add", "--force", "--", ":/")
        tree, parents = git("write-tree"), []
        if git("ls-remote", "--heads", "origin", f"refs/heads/{BRANCH}"):
            git("fetch", "--quiet", "origin", BRANCH)
            if git("rev-parse", "FETCH_HEAD^{tree}") == tree:
                return f"The branch {BRANCH} is up to date."
            if not any(n.endswith(".whl") for n in git("ls-tree", "FETCH_HEAD").split()):
                sys.exit(f"The branch {BRANCH} of origin holds other work. Rename it first.")
            parents = ["-p", "FETCH_HEAD"]
        commit = git("commit-tree", tree, *parents, "-m", "Publish the students' notebooks")
        git("push", "--quiet", "origin", f"{commit}:refs/heads/{BRANCH}")
    return f"Published the branch {BRANCH}."


if __name__ == "__main__":
    print(publish(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__))
