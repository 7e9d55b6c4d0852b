"""The commands of the README and of docs/troubleshooting.md run as they are written."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import EVTOP, TOP, needs_libdw, needs_root

GUIDE = (TOP / "docs/troubleshooting.md").read_text()
SYMPTOMS = GUIDE.split("\n## ")[1:]
HAS_FINDINGS = 3


def commands_of(text):
    return [block.splitlines() for block in re.findall(r"^```sh\n(evtop .*?)^```", text, re.S | re.M)]


def test_each_symptom_is_listed_and_has_a_command_and_a_screen():
    assert len(SYMPTOMS) > 10
    for symptom in SYMPTOMS:
        title = symptom.partition("\n")[0]
        assert f"[{title}](#{re.sub('[,?]', '', title).lower().replace(' ', '-')})" in GUIDE
        assert commands_of(symptom) and re.search(r"-->\n```text\n[^`].*\n[^`]", symptom), title


@needs_root
@needs_libdw
@pytest.mark.slow
def test_the_commands_run(tmp_path, workload):
    """They mostly wait, so the blocks run side by side."""
    def run_block(block):
        return [(line, subprocess.run(line, shell=True, cwd=tmp_path, env=environment, text=True,
                                      stdin=subprocess.DEVNULL, capture_output=True)) for line in block]

    (tmp_path / "evtop").symlink_to(EVTOP)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}",
                   "pid": str(workload("sleeping-threads 1").pid)}
    blocks = commands_of(GUIDE + (TOP / "README.md").read_text())
    with ThreadPoolExecutor(len(blocks)) as pool:
        results = [result for block in pool.map(run_block, blocks) for result in block]
    assert len(results) > len(SYMPTOMS)
    for line, result in results:
        assert result.returncode in (0, HAS_FINDINGS * ("--why" in line)), f"{line}\n{result.stderr}"
