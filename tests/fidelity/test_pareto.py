import moocore
import numpy as np
import patterns
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from support import assert_close

from fidcore import pareto_distance, pareto_front, pareto_rank, pareto_weights
from fidcore.testing import reference
from fidcore.testing.strategies import design_spaces

FUNCTIONS = [pareto_front, pareto_rank, pareto_distance, pareto_weights]


@given(design_spaces(st.integers(1, 40), values="any"))
def test_fronts_and_layers_match_the_reference(space):
    points, maximize = space
    assert (
        pareto_front(points, maximize=maximize).tolist() == reference.pareto_front(*space).tolist()
    )
    assert pareto_rank(points, maximize=maximize).tolist() == reference.pareto_rank(*space).tolist()


@given(design_spaces(values="finite"))
def test_distances_match_the_reference(space):
    points, maximize = space
    distances = pareto_distance(points, maximize=maximize)
    assert_close(distances, reference.pareto_distance(*space))
    assert (distances[reference.pareto_front(*space)] == 0).all()


@given(
    design_spaces(values="moderate"), st.sampled_from([0, 0.5, 1000]), st.sampled_from([0.5, 1, 2])
)
def test_weights_match_the_reference(space, s, k):
    assert_close(
        pareto_weights(space[0], maximize=space[1], s=s, k=k),
        reference.pareto_weights(*space, s, k),
    )


@pytest.mark.parametrize("pattern", patterns.SPACES)
@pytest.mark.parametrize(("n", "objectives"), [(511, 2), (1500, 2), (257, 3), (1500, 3), (1100, 6)])
def test_match_the_reference_past_each_leaf_size(pattern, n, objectives, rng):
    points = patterns.SPACES[pattern](rng, n, objectives)
    assert np.array_equal(pareto_rank(points), reference.pareto_rank(points))
    assert np.array_equal(pareto_front(points), reference.pareto_front(points))
    assert_close(pareto_distance(points), reference.pareto_distance(points))


@pytest.mark.parametrize("pattern", patterns.SPACES)
@pytest.mark.parametrize(("n", "objectives"), [(70_000, 2), (20_000, 3), (14_000, 4), (9_000, 8)])
def test_match_moocore_past_each_task_size(pattern, n, objectives, rng):
    points = patterns.SPACES[pattern](rng, n, objectives)
    layers = moocore.pareto_rank(points)
    assert np.array_equal(pareto_rank(points), layers)
    assert np.array_equal(pareto_front(points), layers == 0)
    if objectives > 2:
        unit = (points - points.min(axis=0)) / np.ptp(points, axis=0)
        assert_close(pareto_distance(points), KDTree(unit[layers == 0]).query(unit)[0])


def test_distance_to_a_huge_straight_front(rng):
    along = np.concatenate([[0, 1], rng.integers(0, 2**30, 200_000) / 2**30])
    above = rng.uniform(0.55, 1, (50_000, 2))
    distances = pareto_distance(np.vstack([np.column_stack([along, 1 - along]), above]))
    assert_close(distances, np.concatenate([0 * along, (above.sum(axis=1) - 1) / np.sqrt(2)]))


def test_a_real_space_with_a_maximised_objective(data):
    table = np.genfromtxt(data / "nasbench-macro/data.csv", delimiter=",", names=True)
    points = table[["mean_acc", "flops", "params"]]
    expected = moocore.pareto_rank(np.array(points.tolist()), maximise=[True, False, False])
    assert np.array_equal(pareto_rank(points, maximize="mean_acc"), expected)


@pytest.mark.parametrize("copies", [2, 5000])
def test_every_copy_of_a_front_point_is_on_it(copies):
    points = [(1, 5), (5, 1), (6, 6)] * copies
    assert pareto_front(points).tolist() == [True, True, False] * copies
    assert pareto_rank(points).tolist() == [0, 0, 1] * copies


def test_ties_in_the_first_column_are_settled_by_the_second():
    assert pareto_front([(1, 9), (1, 4)]).tolist() == [False, True]


@pytest.mark.parametrize("copies", [1, 1000])
@pytest.mark.parametrize(
    ("dtype", "offset"),
    [(float, 0), (np.uint8, 0), (np.uint64, 2**64 - 4), (np.int64, -(2**63) - 1)],
)
def test_maximize_holds_on_every_path(dtype, offset, copies):
    points = np.array(
        [(a + offset, b + offset) for a, b in [(1, 1), (1, 3), (2, 2)]] * copies, dtype
    )
    assert pareto_front(points, maximize=[False, True]).tolist() == [False, True, False] * copies
    assert pareto_rank(points, maximize=[False, True]).tolist() == [1, 0, 1] * copies
    assert_close(pareto_distance(points, maximize=[False, True]), [1, 0, np.hypot(1, 0.5)] * copies)


def test_maximize_takes_one_bool_or_names():
    points = {"speed": [1, 2, 3], "area": [1, 2, 3]}
    assert pareto_front(points, maximize=True).tolist() == [False, False, True]
    assert pareto_front(points, maximize="speed").all()
    assert pareto_front(points, maximize=np.array([True, False])).all()
    for bad, message in (
        ("sped", "Did you mean 'speed'"),
        ([True], "1 entries for 2"),
        ({"speed": True, "area": False}, "not a mapping"),
        ([0, 1], "no objective 0"),
    ):
        with pytest.raises(ValueError, match=f"maximize.*{message}"):
            pareto_front(points, maximize=bad)


def test_degenerate_shapes():
    assert pareto_rank([4, 2, 2]).tolist() == [1, 0, 0]
    for function in FUNCTIONS:
        assert function(np.empty((0, 2))).shape == function([]).shape == (0,)
        with pytest.raises(ValueError, match="points has no columns"):
            function(np.empty((3, 0)))
        with pytest.raises(ValueError, match="each design must be a row"):
            function(np.zeros((2, 1000)))


@pytest.mark.parametrize(
    ("function", "absent"), list(zip(FUNCTIONS, [False, -1, np.nan, np.nan], strict=True))
)
def test_a_row_with_nan_is_refused_or_keeps_its_place(function, absent):
    points = [(np.nan, 0), (1, 2), (2, 1), (3, 3)]
    with pytest.raises(ValueError, match=r"points column 0 has 1 missing.* row 0"):
        function(points)
    np.testing.assert_array_equal(
        function(points, nan_policy="omit"), [absent, *function(points[1:])]
    )


def test_an_infinite_objective_has_a_layer_but_no_distance():
    points = [(np.inf, np.nan), (1, 2), (np.inf, 1)]
    assert pareto_rank(points, nan_policy="omit").tolist() == [-1, 0, 0]
    with pytest.raises(ValueError, match="points column 0 is infinite at row 2"):
        pareto_distance(points, nan_policy="omit")


@pytest.mark.parametrize("objectives", [2, 3])
def test_a_million_points_that_are_all_optimal(objectives, rng):
    points = rng.integers(0, 2**40, (10**6, objectives))
    points[:, -1] = -points[:, :-1].sum(axis=1)
    assert pareto_front(points).all()
    assert not pareto_rank(points).any()
    assert not pareto_distance(points).any()


@pytest.mark.parametrize(
    "options", [{"s": -1}, {"s": np.nan}, {"s": np.inf}, {"s": "1"}, {"k": 0}, {"k": None}]
)
def test_bad_falloff_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be a finite number"):
        pareto_weights([1, 2], **options)
