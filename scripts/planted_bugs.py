"""Plants each of several bugs in a copy of the package, and fails unless the tests catch every one.

With --bounds it also runs studies on each copy, to show which bugs a check of the bounds alone would miss.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
ESTIMATE = "feedback.loss / feedback.probability"
ARRIVAL = "self.read(self.mailbox.take(t))"

# For each bug, a file and the replacements to make in it.
BUGS = {
    "feedback a round early": ("engine/mailbox.py", {"(t + delay)": "(t + max(delay - 1, 0))"}),
    "probability at arrival": (
        "learners/exp3.py",
        {
            ESTIMATE: "feedback.loss * self.weights.play()[1] / pick(self.weights.weights, feedback.arm)",
            "from math import": "from lagbandit.compiled import pick\nfrom math import",
        },
    ),
    "no importance weight": ("learners/exp3.py", {ESTIMATE: "feedback.loss"}),
    "a delay equal to beta skipped": ("engine/loop.py", {"<= patience_of": "< patience_of"}),
    "no restart": ("learners/skipper_doubling.py", {"weights.restart(": "weights.eta = ("}),
    "arrivals overwritten": (
        "engine/channels.py",
        {f"learner.learn(t, {ARRIVAL})": f"a = {ARRIVAL}; self.mailbox.is_due(t) or learner.learn(t, a)"},
    ),
}
TESTS = ["tests/learners/test_learners.py", "-k", "reference and skipper", "--hypothesis-profile=hasty"]


def outcome(bug: str) -> str:
    file, replacements = BUGS[bug]
    with TemporaryDirectory() as folder:
        package = Path(folder, "lagbandit")
        shutil.copytree(ROOT / "pipeline/lagbandit", package, ignore=shutil.ignore_patterns("__pycache__"))
        source = (package / file).read_text()
        for right, wrong in replacements.items():
            assert source.count(right) == 1, f"{file} no longer has the place for '{bug}'"
            source = source.replace(right, wrong)
        (package / file).write_text(source)

        def python(*arguments: str) -> subprocess.CompletedProcess[str]:
            environment = os.environ | {"PYTHONPATH": folder}
            command = [sys.executable, "-m", *arguments]
            return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

        tests = python("pytest", "-x", "--tb=line", "-p", "no:cacheprovider", *TESTS)
        # A copy that crashes or does not compile has not been caught by an assertion.
        said = "caught" if tests.returncode == 1 and "assert " in tests.stdout else "MISSED"
        said += " by the tests"
        if "--bounds" in sys.argv:
            for study in ("study=quick", "study=paper grids=coin_greedy"):
                run = python("lagbandit", "run", *study.split(), "cluster=inline", f"out={folder}/out")
                said += f"\n  {study}: " + " ".join(run.stdout.rpartition("\n\n")[2].splitlines()[:-1])
        return said


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        outcomes = dict(zip(BUGS, pool.map(outcome, BUGS), strict=True))
    for name, text in outcomes.items():
        print(f"{name}: {text}")
    sys.exit(any("MISSED" in text for text in outcomes.values()))
