"""The stages of one training step: what each says, and which arrays and code it is about."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.lessons.source import Part
from engine.nn.activations import Sigmoid
from engine.nn.dense import Dense
from engine.nn.loss import jce, jce_gradient, softmax, targets
from engine.nn.optimizers import GradientDescent
from engine.nn.training import UpdateRule


@dataclass(frozen=True)
class Stage:
    title: str
    equation: str
    prose: str
    arrays: str
    """The names of those whose shapes are listed."""
    shows: str
    """The array in the picture, or else the name of a picture of its own."""
    sources: tuple[Callable[..., object], ...]
    part: Part = "whole"


STAGES = (
    Stage(
        "The batch",
        r"x = \frac{\text{pixels} - \text{mean}}{\text{deviation}}",
        "A step learns from a *batch* of $n = 100$ pictures. Each picture's 28 × 28 pixels are "
        "laid out as one row of 784 numbers in $x$. Its row in $y$ is the right answer: 1 for its "
        "own class and 0 for the other nine. The weights start as small random numbers.",
        "x y", "y", (targets,),
    ),
    Stage(
        "Weigh the pixels",
        r"Z_1 = x \cdot W_1 + b_1",
        "Each of 300 hidden units multiplies every pixel by a weight of its own, adds up the "
        "results, and adds its bias. The dot is a matrix product: it does all those sums, for all "
        "100 pictures, at once.",
        "x W1 b1 Z1", "Z1", (Dense.forward,), "forward",
    ),
    Stage(
        "Squash",
        r"A_1 = \operatorname{sigmoid}(Z_1) = \frac{1}{1 + e^{-Z_1}}",
        "The sigmoid bends each sum into the range 0 to 1: off, on, or in between. Without a "
        "bend, two layers could do no more than one.",
        "Z1 A1", "A1", (Sigmoid.forward,), "forward",
    ),
    Stage(
        "Guess",
        r"Z_2 = A_1 \cdot W_2 + b_2 \qquad A_2 = \operatorname{softmax}(Z_2)",
        "Ten output units weigh the hidden ones in the same way, giving a score for each class. "
        "Softmax raises $e$ to each score and divides by the row's total, so a row becomes "
        "probabilities that add up to 1. Nothing is learned yet, so these are only guesses.",
        "A1 W2 b2 Z2 A2", "A2", (softmax,),
    ),
    Stage(
        "Measure the error",
        r"\mathrm{JCE} = -\frac{1}{n} \sum_i \sum_k y_{ik} \log A_{2,ik}",
        "Take the probability given to the right class. Its $-\\log$ is the surprise: 0 for a "
        "sure, right answer, and 2.3 for one chance in ten. JCE is the mean surprise over the "
        "batch. Learning means making this one number smaller.",
        "y A2", "surprise", (jce,),
    ),
    Stage(
        "Blame the scores",
        r"\delta_2 = \frac{A_2 - y}{n}",
        "Now we go backwards, asking of each number: if it were a little larger, how fast would "
        "JCE rise? That rate is its *gradient*. For the scores it is simply guess minus truth. "
        "It is negative for the right class, so raising that score would lower JCE.",
        "A2 y δ2", "δ2", (jce_gradient,),
    ),
    Stage(
        "Gradient of W2",
        r"dW_2 = A_1^\top \cdot \delta_2 \qquad db_2 = \sum_i \delta_2",
        "A weight matters as much as the unit that feeds it is on. So its gradient is that unit's "
        "output times the blame on the score that it feeds, added up over the batch. The $\\top$ "
        "swaps rows and columns, so that the sum runs over the pictures.",
        "A1 δ2 dW2 db2", "dW2", (Dense.forward,), "backward",
    ),
    Stage(
        "Pass the blame back",
        r"\delta_1 = \delta_2 \cdot W_2^\top \circ A_1 \circ (1 - A_1)",
        "Each hidden unit collects blame from the ten scores, through the same weights that "
        "carried its signal forward. That is multiplied, number by number ($\\circ$), by the "
        "sigmoid's steepness $A_1(1 - A_1)$: a unit stuck near 0 or 1 hardly responds to a nudge.",
        "δ2 W2 A1 δ1", "δ1", (Dense.forward, Sigmoid.forward), "backward",
    ),
    Stage(
        "Gradient of W1",
        r"dW_1 = x^\top \cdot \delta_1 \qquad db_1 = \sum_i \delta_1",
        "The same rule, one layer earlier: input times blame. A unit's gradient is therefore a "
        "blend of the batch's pictures, some added and some taken away. That is why you can see "
        "their ghosts in it.",
        "x δ1 dW1 db1", "dW1", (Dense.forward,), "backward",
    ),
    Stage(
        "Update",
        r"\theta \leftarrow \theta - \alpha \cdot d\theta",
        "Every weight and bias $\\theta$ moves against its gradient, since that is the way JCE "
        "falls. The *learning rate* $\\alpha$ sets how far. One step changes each weight only "
        "slightly, but it changes all 238,510 of them together.",
        "W1 b1 W2 b2", "update", (GradientDescent.step, UpdateRule.apply),
    ),
    Stage(
        "Measure again",
        r"\mathrm{JCE}(\theta - \alpha \cdot d\theta) < \mathrm{JCE}(\theta)\;?",
        "Send the same batch through the new weights. A short step lowers JCE a little. A long "
        "one overshoots, because the gradient holds only close to where it was measured. "
        "Training is this step, repeated thousands of times on new batches.",
        "x y", "after", (jce,),
    ),
)  # fmt: skip
