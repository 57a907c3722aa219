"""Adam over one flat buffer, as release 1 trained and stored it. Players use torch's own."""

from collections.abc import Iterable

from torch import Tensor, nn
from torch.optim.adam import adam

ALIGN = 16  # floats, so that every parameter starts on a cache line


class FlatAdam:
    """Turns each parameter and its gradient into a view of one buffer. Torch's default betas."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float) -> None:
        trained = [p for p in parameters if p.requires_grad]
        sizes = [-(-p.numel() // ALIGN) * ALIGN for p in trained]
        self.lr = lr
        self.weights, self.gradients, self.mean, self.square = trained[0].new_zeros(4, sum(sizes))
        self.steps = trained[0].new_zeros(())
        views = zip(self.weights.split(sizes), self.gradients.split(sizes), strict=True)
        for parameter, (weight, gradient) in zip(trained, views, strict=True):
            parameter.data = weight[: parameter.numel()].view_as(parameter).copy_(parameter.data)
            parameter.grad = gradient[: parameter.numel()].view_as(parameter)

    def step(self) -> None:
        """Apply the gradients, and clear them."""
        buffers = [self.weights], [self.gradients], [self.mean], [self.square]
        adam(
            *buffers,
            [],
            [self.steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.lr,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
        self.gradients.zero_()

    def tensors(self) -> dict[str, Tensor]:
        return {"adam.mean": self.mean, "adam.square": self.square, "adam.steps": self.steps}
