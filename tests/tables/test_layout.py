"""Tables laid out for the eye: merged cells, summary rows, blocks and columns of rates."""

import pytest

from ratecheck.tables import Request, find_curves, read_table

SEEDS = "seed,n,error\n1,10,0.4\n1,20,0.2\n2,10,0.6\n2,20,0.4\n"
FIRST, SECOND = "1,1\n2,0.5\n4,0.25\n", "1.5,1\n3,0.25\n6,0.0625\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **request):
        (tmp_path / "results.csv").write_text(content)
        return find_curves(read_table([tmp_path / "results.csv"]), Request(**request))

    return read


def errors(reading):
    return [curve.runs.errors.tolist() for curve in reading.curves]


@pytest.mark.parametrize("request_", [{}, {"replicate": "seed"}])
def test_a_mean_is_not_one_more_replicate(read, request_):
    reading = read(SEEDS + "Mean,10,0.5\nMean,20,0.3\nstd,10,0.1\nstd,20,0.1\n", x="n", **request_)
    assert errors(reading) == [[[0.4, 0.2], [0.6, 0.4]]]
    assert reading.notes == ("left out 4 summary rows ('Mean', 'std' in column 'seed'): lines 6, 7, 8, 9",)


def test_a_row_of_no_replicate_is_refused_and_the_advice_works(read):
    content = SEEDS + ",10,0.5\n,20,0.3\n"
    with pytest.raises(ValueError, match=r"lines 6, 7: 'seed' does not say.*--where 'seed!='"):
        read(content, replicate="seed")
    assert errors(read(content, replicate="seed", where=("seed!=",))) == [[[0.4, 0.2], [0.6, 0.4]]]


def test_a_total_is_left_out_aloud_but_other_words_are_damage(read):
    reading = read(f"n,error\n{FIRST}Total,1.75\n")
    assert errors(reading) == [[1, 0.5, 0.25]]
    assert "line 5" in reading.notes[0]
    with pytest.raises(ValueError, match="line 5: 'eight'"):
        read(f"n,error\n{FIRST}eight,0.125\n")


def test_methods_may_be_called_mean_and_median(read):
    content = "run,n,error\nmean,1,4\nmean,2,2\nmedian,1,6\nmedian,2,3\ntrimmed,1,8\ntrimmed,2,4\n"
    with pytest.raises(ValueError, match="--by run"):
        read(content)
    assert len(read(content, by=("run",)).curves) == 3


def test_merged_cells_label_their_whole_group(read):
    content = "degree,n,error\n1,1,1\n,2,0.5\n2,1,1\n,2,0.25\n"
    assert errors(read(content, by=("degree",))) == [[1, 0.5], [1, 0.25]]
    assert errors(read(content, where=("degree=2",))) == [[1, 0.25]]


def test_merged_cells_show_a_sweep_whose_grids_never_meet(read):
    with pytest.raises(ValueError, match="--by degree"):
        read("degree,n,error\n1,4,1\n,9,0.5\n,25,0.25\n2,8,1\n,24,0.25\n,80,0.06\n", x="n", y=("error",))


def test_an_empty_label_among_repeated_ones_is_a_group_of_its_own(read):
    content = "penalty,n,error\nl1,1,1\nl1,2,0.5\nl2,1,1\nl2,2,0.4\n,1,1\n,2,0.25\n"
    assert [curve.group["penalty"] for curve in read(content, by=("penalty",)).curves] == ["l1", "l2", ""]


@pytest.mark.parametrize("divider", ["\n", "# degree 2\n", "n,error\n"])
def test_blocks_are_not_pooled_unasked(read, divider):
    content = f"n,error\n{FIRST}{divider}{SECOND}"
    with pytest.raises(ValueError, match=r"--by block.*--pool block"):
        read(content)
    assert errors(read(content, by=("block",), y=("*",))) == [[1, 0.5, 0.25], [1, 0.25, 0.0625]]
    assert len(errors(read(content, pool=("block",)))[0]) == 6


def test_many_blocks_are_replicates_only_if_the_user_says_so(read):
    content = "n,error\n" + "".join(f"# p = {p}\n1,1\n2,{2.0**-p}\n4,{4.0**-p}\n" for p in range(1, 10))
    with pytest.raises(ValueError, match="--replicate block"):
        read(content)
    assert read(content, replicate="block").curves[0].runs.replicates == 9


def test_a_header_repeated_along_one_curve_divides_nothing(read):
    assert len(errors(read(f"n,error\n{FIRST}n,error\n8,0.1\n16,0.05\n32,0.02\n"))[0]) == 6


def test_output_times_are_a_sweep(read):
    rows = "".join(f"{h},{time},{time * h}\n" for time in range(1, 10) for h in (0.5, 0.25, 0.125))
    with pytest.raises(ValueError, match="--by time"):
        read("h,time,error\n" + rows, x="h", y=("error",))


def test_rates_are_not_errors_but_an_error_rate_is(read):
    assert errors(read("n,L2,rate\n2,1,-\n4,0.25,2\n")) == [[1, 0.25]]
    assert errors(read("n,a,EOC,b,EOC\n2,1,,1,\n4,0.25,2,0.5,1\n", y=("*",))) == [[1, 0.25], [1, 0.5]]
    assert errors(read("n,error rate\n1,0.5\n2,0.25\n")) == [[0.5, 0.25]]


def test_a_pattern_takes_neither_x_nor_labels(read):
    reading = read("scheme,seed,n,a,b\nrk,1,1,4,8\nrk,1,2,2,1\n", y=("*",))
    assert [curve.title for curve in reading.curves] == ["a against n", "b against n"]
    with pytest.raises(ValueError, match="say which column is x"):
        read("M,a,b\n1,4,8\n2,2,1\n", y=("*",))


def test_an_index_may_be_x(read):
    with pytest.raises(ValueError, match="say which column is x"):
        read("index,a,b\n1,4,8\n2,2,1\n")


def test_gaps_in_the_rates_do_not_excuse_failed_runs(read):
    content = "h,error,rate\n0.5,1,-\n0.25,0.25,2\n0.125,,-\n0.0625,,-\n0.03125,0.01,-\n"
    assert len(errors(read(content, x="h", y=("error",)))[0]) == 5
