"""The manual's job array, with the variables that Slurm sets."""

from concurrent.futures import ThreadPoolExecutor

import elude
from tests.manual import DOCS, blocks, shell

PAGE = DOCS / "clusters.md"


def test_the_job_array_works_word_for_word(tmp_path):
    (tmp_path / "study.yaml").write_text(*blocks(PAGE, "yaml"))

    def task(number):
        return shell(*blocks(PAGE, "bash"), tmp_path, SLURM_ARRAY_TASK_ID=number, SLURM_CPUS_PER_TASK=1)

    with ThreadPoolExecutor() as threads:
        list(threads.map(task, (1, 2, 3)))
    shell(*blocks(PAGE, "sh"), tmp_path)
    whole = elude.run(tmp_path / "study.yaml", threads=1)
    assert (tmp_path / "table.tex").read_text() == whole.export(tmp_path / "whole.tex").read_text()
    assert (tmp_path / "results/table.csv").read_text() == whole.export(tmp_path / "whole.csv").read_text()
    assert len(list(tmp_path.glob("results/runs/*"))) == 20
