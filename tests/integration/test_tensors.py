"""Tensors as a training loop has them. The real libraries are in the `tensors` group."""

import numpy as np
import pytest
from scipy import sparse

import fidcore
import fidcore.testing

ACTUAL, ESTIMATED, GROUPS = [1.0, 2.0, 3.0, 4.0], [0.5, 0.25, 2.0, 8.0], [0, 0, 1, 1]


def assert_read(convert):
    actual, estimated = convert(ACTUAL), convert(ESTIMATED)
    assert fidcore.fm_tau(actual, estimated) == fidcore.fm_tau(ACTUAL, ESTIMATED)
    assert fidcore.wfm_rho(actual, estimated, actual) == fidcore.wfm_rho(ACTUAL, ESTIMATED, ACTUAL)
    assert fidcore.top_k(actual, estimated, 1).regret == 1
    assert fidcore.fit_ols({"x": estimated}, actual) == fidcore.fit_ols({"x": ESTIMATED}, ACTUAL)
    points = convert([[1.0, 2.0], [2.0, 1.0], [2.0, 2.0]])
    assert fidcore.pareto_front(points).tolist() == [True, True, False]
    assert fidcore.fm_tau(actual, estimated, by=convert([0.0, 0.0, 1.0, 1.0])) == 0


class OnDevice:
    """Refuses what a bfloat16 tensor with gradients on a GPU refuses."""

    def __init__(self, values, obstacles=frozenset({"grad", "device", "dtype"})):
        self.values, self.obstacles = values, obstacles

    def detach(self):
        return OnDevice(self.values, self.obstacles - {"grad"})

    def cpu(self):
        return OnDevice(self.values, self.obstacles - {"device"})

    def float(self):
        return OnDevice(self.values, self.obstacles - {"dtype"})

    def numpy(self):
        if self.obstacles:
            raise (RuntimeError if "grad" in self.obstacles else TypeError)("cannot convert")
        return np.array(self.values, np.float32)


def test_a_tensor_on_another_device():
    assert_read(OnDevice)
    assert fidcore.fm_rho(ACTUAL, [OnDevice(each) for each in ACTUAL]) == 1


def test_another_librarys_error_names_the_argument():
    class Traced:
        def __array__(self, dtype=None, copy=None):
            raise RuntimeError("it has no value yet\nand much more")

    with pytest.raises(ValueError, match=r"^estimated is a Traced that gives no array: it .* yet$"):
        fidcore.fm_tau(ACTUAL, Traced())
    with pytest.raises(ValueError, match=r"^actual must be a column"):
        fidcore.fm_tau(sparse.eye_array(4), ACTUAL)


def test_torch():
    torch = pytest.importorskip("torch")
    for dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
        assert_read(
            lambda values, dtype=dtype: torch.tensor(values, dtype=dtype, requires_grad=True) * 1
        )
    assert_read(lambda values: torch.tensor(values).to(torch.float8_e5m2))
    outputs = torch.nn.Parameter(torch.tensor(ESTIMATED))
    assert fidcore.fm_tau(ACTUAL, list(outputs), by=list(torch.tensor(GROUPS))) == 0
    assert fidcore.fm_rho(ESTIMATED, outputs[:, None]).tolist() == [1]
    assert fidcore.fm_tau(torch.arange(4) + 2**60, ACTUAL) == 1
    assert fidcore.pareto_front(list(zip(outputs, -outputs, strict=True))).all()
    fidcore.testing.check(
        lambda x, y: torch.tensor(fidcore.fm_tau(x, y), dtype=float, requires_grad=True), "fm_tau"
    )
    with pytest.raises(ValueError, match="nonnegative must be one bool"):
        fidcore.fit_ols(np.eye(4, 2), ACTUAL, nonnegative=torch.tensor([False, True]))
    points = torch.tensor([[1, 1], [2, 2]])
    assert fidcore.pareto_front(points, maximize=torch.tensor([True, False])).all()
    assert fidcore.DesignSpace(ACTUAL).sweep(ESTIMATED, 0, s=outputs).s.tolist() == ESTIMATED
    assert (outputs.requires_grad, outputs.grad) == (True, None)
    for wrong in (torch.empty(4, device="meta"), torch.ones(4).to_sparse(), torch.ones(4) * 1j):
        with pytest.raises(ValueError, match=r"^estimated "):
            fidcore.fm_tau(ACTUAL, wrong)


def test_jax():
    jax = pytest.importorskip("jax")
    for dtype in ("float32", "bfloat16", "float8_e5m2"):
        assert_read(lambda values, dtype=dtype: jax.numpy.array(values, dtype))
    assert fidcore.fm_tau(ACTUAL, ESTIMATED, by=jax.numpy.array(GROUPS)) == 0
    assert fidcore.fm_tau(ACTUAL, list(jax.numpy.array(ACTUAL, "bfloat16"))) == 1
    with pytest.raises(ValueError, match=r"^estimated is a .*Tracer"):
        jax.jit(lambda traced: fidcore.fm_tau(ACTUAL, traced))(jax.numpy.ones(4))
