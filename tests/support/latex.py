"""Compiles LaTeX as a paper would. LAGBANDIT_TEST_LATEX=1 makes a missing program a failure."""

import os
import shutil
import subprocess

import pytest

DOCUMENT = r"""\documentclass[11pt]{article}
\usepackage{booktabs, graphicx}
\setlength{\textwidth}{%sin}
\begin{document}
%s
\end{document}
"""


def needs_latex_and(program):
    missing = not (shutil.which("pdflatex") and shutil.which(program))
    return pytest.mark.skipif(
        missing and os.environ.get("LAGBANDIT_TEST_LATEX") != "1", reason=f"No pdflatex or {program} on PATH."
    )


def output(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def overfull(body, folder, width=5.5):
    """Compiles it to paper.pdf, and says whether a box is too wide."""
    (folder / "paper.tex").write_text(DOCUMENT % (width, body), encoding="utf-8")
    log = output("pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex", folder=folder)
    return r"Overfull \hbox" in log + (folder / "paper.log").read_text(errors="replace")
