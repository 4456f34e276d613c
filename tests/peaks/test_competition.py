import subprocess
import sys

import numpy as np
import pytest

import elude
from elude.core.errors import InputError
from elude.reproduce.competition import compete

GUESSER = """
import elude

class Guesser(elude.Learner):
    kind = "guesser"

    class Settings(elude.Settings):
        informed: bool = False

    def on_change(self):
        print("told of a change")

    def ask(self):
        return self.space.sample(self.rng, 1000)

    def tell(self, fitness):
        pass

    def recommend(self):
        return self.space.low
"""


def test_the_page_and_table_set_a_learner_beside_the_published_errors(tmp_path):
    standings = compete("race", tmp_path, instances=["F7", "F8"], runs=2, threads=1)
    spec = {"problem": {"kind": "gmpb", "instance": "F8"}, "learner": {"kind": "race", "informed": True}}
    errors = [elude.run(spec | {"seed": seed}).summary["offline_error"] for seed in (1, 2)]
    ours, ratio = f"{np.mean(errors):.3f} ({abs(errors[0] - errors[1]) / 2:.3f})", f"{np.mean(errors) / 5.612:.2f}"
    row = f"F8 & 6.285 (0.180) & 5.612 (0.239) & 5.612 & \\textbf{{{ours}}} & {ratio} \\\\"
    assert row in (tmp_path / "table.tex").read_text()
    assert f"<td>{ours}</td><td>{ratio}</td>" in (tmp_path / "report.html").read_text("utf-8")
    assert standings.rows[-1][-1] == f"{np.prod(list(standings.ratios.values())) ** 0.5:.2f}"


def test_the_command_takes_a_plug_in_and_tells_it_of_changes(tmp_path):
    (tmp_path / "guesser.py").write_text(GUESSER)
    options = ["--plugin", "guesser.py", "--instance", "f8", "--seeds", "2", "--threads", "1"]
    command = [sys.executable, "-m", "elude_cli", "benchmark", "guesser", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("told of a change") >= 2 * 99
    assert "& \\textbf{5.612} & " in (tmp_path / "benchmark-guesser" / "table.tex").read_text()


@pytest.mark.parametrize(
    ("learner", "choices", "message"),
    [("rase", {}, "race"), ("race", {"instances": ["F0"]}, "F12"), ("race", {"settings": {"inform": 1}}, "informed")],
)
def test_a_mistake_is_explained_before_anything_is_written(tmp_path, learner, choices, message):
    with pytest.raises(InputError, match=message):
        compete(learner, tmp_path / "out", **choices)
    assert not (tmp_path / "out").exists()
