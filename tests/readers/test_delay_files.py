import pytest

from lagbandit import InputError
from support.internals import NEVER
from support.reading import read_delays


@pytest.mark.parametrize(
    "text",
    [
        "delay\n3\nNA\n1500\n0\n",
        "3\nnan\n1.5e3\n0.0\n\n\n",
        'wait\n3\n""\n1500\n0\n',
        "Waiting times\ndelay\n3\ninf\n1 500\n0\n",
        "Waiting times\n\nwait in rounds\n3\nnever\n1500\n0\n",
        ",0\n0,3.0\n1,\n2,1500.0\n3,0.0\n",
        "round;wait\n1;3,0\n2;\n;\n3;1.500,0\n4;0,0\n",
        "cost,Delay\n9,3\n8,\n\n2,1500\n4,0\n",
        ",kind,delay\n0,delay,3\n1,other,\n2,delay,1500\n3,other,0\n",
    ],
)
def test_a_column_as_people_save_it(save, text):
    assert read_delays(save(text)).tolist() == [3, NEVER, 1500, 0]


def test_a_cell_that_repeats_the_name_is_not_the_header(save):
    assert read_delays(save(",kind,wait\n0,wait,3\n1,other,4\n"), "wait").tolist() == [3, 4]


def test_missing_delays_at_the_top_are_not_a_header(save):
    assert read_delays(save("NA\n4\n")).tolist() == [NEVER, 4]
    assert read_delays(save("NA\nNA\n")).tolist() == [NEVER, NEVER]


def test_a_huge_delay_never_arrives(save):
    assert read_delays(save("delay\n99999999999999999999\n")).tolist() == [NEVER]


def test_a_blank_line_in_one_column_is_ambiguous(save):
    path = save("delay\n3\n\n1\n")
    with pytest.raises(InputError, match=r"row 3\b.*blank_lines=skip.*blank_lines=never"):
        read_delays(path)
    assert read_delays(path, None, "skip").tolist() == [3, 1]
    assert read_delays(path, None, "never").tolist() == [3, NEVER, 1]


def test_several_numeric_columns_need_a_choice(save):
    path = save("id,wait,cost\n1,4,7\n2,0,3\n")
    with pytest.raises(InputError, match=r"delays\.column\b.*wait, cost"):
        read_delays(path)
    assert read_delays(path, "WAIT").tolist() == read_delays(path, 2).tolist() == [4, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("delay\n3\n-1\n", r"row 3, column 'delay': '-1'.*missing=\[-1\]"),
        ("delay\n3\n2.5\n", "row 3, column 'delay': '2.5'.*whole"),
        ("delay\n3 days\n5 hours\n", "'3 days'.*delays.missing"),
        ("delay\n1.000\n2\n", "delays.decimal=point"),
        ("?\n3\n4\n", "row 1:.*delays.header=1"),
    ],
)
def test_refusals_name_the_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_delays(save(text))
