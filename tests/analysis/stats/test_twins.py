"""Cells that differ only in what they record are one entry of a comparison."""

import lagbandit

STUDY = "arms: 2\nhorizon: 100\nseeds: 4\nlearner: [exp3, uniform]\ngrids: [{}, {checkpoints: 3}]"


def test_a_cell_is_not_compared_with_its_twin(command, write):
    write("mine.yaml", STUDY)
    assert command("run study=mine.yaml delays=none cluster=inline").status == 0
    results = lagbandit.load("results/mine")
    assert results.summary.height == 4
    assert results.paired.select("learner", "reference_learner").rows() == [("uniform", "exp3")]
    assert results.leaderboard["variants"].to_list() == [1, 1]
