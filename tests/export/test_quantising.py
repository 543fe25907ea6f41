import numpy as np
import onnxruntime
import pytest
import torch

from colpo.export.quantising import to_int8, to_onnx


class Lopsided(torch.nn.Module):
    """One large weight among 75 for each channel, so that each small one rounds to nothing."""

    def __init__(self, side):
        super().__init__()
        self.copies = 25 // side**2
        self.trunk = torch.nn.Sequential(torch.nn.Conv2d(3 * self.copies, 4, side), torch.nn.ReLU())
        with torch.no_grad():
            self.trunk[0].weight.fill_(0.007)[:, 0, 0, 0] = 1
            self.trunk[0].bias.zero_()

    def forward(self, picture):
        maps = picture.permute(0, 3, 1, 2) / 255
        return self.trunk(maps.repeat(1, self.copies, 1, 1)).mean((1, 2, 3))


# A bias can mend the first. The second needs each kernel's sum, as the pictures' light differs.
@pytest.mark.parametrize(("side", "dimming"), [(1, 1), (5, 4)])
def test_rounding_the_weights_does_not_move_every_score_one_way(side, dimming):
    pictures = np.random.default_rng(0).integers(256, size=(40, 32, 32, 3), dtype=np.uint8)
    float32 = to_onnx(Lopsided(side), (pictures[0],), ["picture"], ["score"])
    int8 = to_int8(float32, [(picture,) for picture in pictures[:20]])
    before, after = (
        onnxruntime.InferenceSession(model).run(None, {"picture": pictures[20:] // dimming})[0]
        for model in (float32, int8)
    )
    assert b"QuantizeLinear" in int8
    assert np.abs(after - before).max() < 0.01  # the small weights are worth 0.26
