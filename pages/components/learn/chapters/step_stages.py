"""The stages of one training step: what each says, and which arrays and code it is about."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.lessons import step_worked as worked
from engine.lessons.source import Part
from engine.lessons.step import Step
from engine.nn.activations import Sigmoid
from engine.nn.dense import Dense
from engine.nn.loss import jce, jce_gradient, softmax
from engine.nn.optimizers import GradientDescent
from engine.nn.scaling import Scaling


@dataclass(frozen=True)
class Slide:
    title: str
    equation: str
    prose: str
    arrays: str
    """The names of those that it uses and makes."""
    shows: str
    """The array in the picture, or else the name of a picture of its own."""
    arithmetic: Callable[..., worked.Lines]
    sources: tuple[Callable[..., object], ...]
    part: Part = "whole"

    @property
    def needs_rate(self) -> bool:
        return self.shows in ("update", "after")

    def lines(self, step: Step, alpha: float) -> worked.Lines:
        return self.arithmetic(step, alpha) if self.needs_rate else self.arithmetic(step)


STAGES = (
    Slide(
        "The batch",
        r"x = (\text{raw} - \text{mean}) / \text{deviation}",
        "A step learns from a *batch* of $n$ examples. Each is one row of $x$, scaled to small "
        "numbers. Its row in $y$ is the right answer: 1 for its own class, 0 for the others. "
        "Sums are shown for the first. W1[2,1] will mean row 2, column 1 of the table W1.",
        "x y", "y", worked.inputs, (Scaling.__call__,),
    ),
    Slide(
        "Weigh the inputs",
        r"Z_1 = x \cdot W_1 + b_1",
        "Each hidden unit is a neuron, with its weights in one column of $W_1$. The dot is a "
        "*matrix product*: multiply a row by a column, number by number, and add up.",
        "x W1 b1 Z1", "Z1", worked.hidden_sums, (Dense.forward,), "forward",
    ),
    Slide(
        "Squash",
        r"A_1 = \operatorname{sigmoid}(Z_1) = 1 / (1 + e^{-Z_1})",
        "The sigmoid bends each sum into the range 0 to 1: off, on, or in between.",
        "Z1 A1", "A1", worked.squashed, (Sigmoid.forward,), "forward",
    ),
    Slide(
        "Guess",
        r"Z_2 = A_1 \cdot W_2 + b_2 \qquad A_2 = \operatorname{softmax}(Z_2)",
        "The output units weigh the hidden ones, giving a score for each class. Softmax makes "
        "those probabilities. Nothing is learned yet, so they are only guesses.",
        "A1 W2 b2 Z2 A2", "A2", worked.guesses, (softmax,),
    ),
    Slide(
        "Measure the error",
        r"\mathrm{JCE} = -\tfrac{1}{n} \textstyle\sum_i \sum_k y_{ik} \ln A_{2,ik}",
        "$\\sum$ means add up, over examples $i$ and classes $k$. The zeros in $y$ leave only the "
        "right class, whose $-\\ln$ is the *surprise*. JCE is the mean surprise.",
        "y A2", "surprise", worked.loss, (jce,),
    ),
    Slide(
        "The chain rule",
        r"\frac{\partial \mathrm{JCE}}{\partial Z_2} = \frac{\partial \mathrm{JCE}}{\partial p}"
        r"\cdot \frac{\partial p}{\partial Z_2}",
        "$\\partial a / \\partial b$ is a slope: how fast $a$ moves when $b$ does. Along a chain, "
        "slopes multiply, like gears. A score moves $p$, the right class's probability, and $p$ "
        "moves JCE. Calculus gives the slopes: $-1/(np)$ for JCE, $p(1 - p)$ for the right "
        "score, and $-pq$ for a wrong score whose probability is $q$.",
        "Z2 A2 δ2", "A2", worked.chain_rule, (jce_gradient,),
    ),
    Slide(
        "Why δ2 = (A2 − y)/n",
        r"\frac{-1}{np} \cdot p(1 - p) = \frac{p - 1}{n} \qquad "
        r"\frac{-1}{np} \cdot (-pq) = \frac{q - 0}{n}",
        "Multiply those slopes, and $p$ cancels. For the right class and for a wrong one, what is "
        "left is *guess minus truth*, over $n$. We call it $\\delta_2 = (A_2 - y)/n$. It is "
        "negative for the right class: raising that score would lower JCE.",
        "A2 y δ2", "δ2", worked.score_gradients, (jce_gradient,),
    ),
    Slide(
        "Gradient of W2",
        r"dW_2 = A_1^\top \cdot \delta_2 \qquad db_2 = \textstyle\sum_i \delta_2",
        "$dW_2$ is short for $\\partial \\mathrm{JCE} / \\partial W_2$. One more link: a weight "
        "moves its score as fast as its input $A_1$, and a bias at the rate 1. Multiply by "
        "$\\delta_2$, and add up over the batch. ($\\top$ swaps rows and columns.)",
        "A1 δ2 dW2 db2", "dW2", worked.output_gradients, (Dense.forward,), "backward",
    ),
    Slide(
        "Pass it back",
        r"dA_1 = \delta_2 \cdot W_2^\top \qquad \delta_1 = dA_1 \circ A_1 \circ (1 - A_1)",
        "A hidden unit moves every score, each through one weight, so those paths add up. Then "
        "multiply, number by number ($\\circ$), by the sigmoid's slope $A_1(1 - A_1)$.",
        "δ2 W2 A1 δ1", "δ1", worked.passed_back, (Dense.forward, Sigmoid.forward), "backward",
    ),
    Slide(
        "Gradient of W1",
        r"dW_1 = x^\top \cdot \delta_1 \qquad db_1 = \textstyle\sum_i \delta_1",
        "The last link is the input $x$. The whole chain was: weight → sum → sigmoid → scores → "
        "JCE. Working from the end, each slope was needed only once. That is *backpropagation*.",
        "x δ1 dW1 db1", "dW1", worked.hidden_gradients, (Dense.forward,), "backward",
    ),
    Slide(
        "Update",
        r"\theta \leftarrow \theta - \alpha \cdot d\theta",
        "Every weight and bias $\\theta$ moves against its slope, all at once. Here is the one "
        "with the steepest slope in each table.",
        "W1 b1 W2 b2", "update", worked.updates, (GradientDescent.step,),
    ),
    Slide(
        "Measure again",
        r"\mathrm{JCE}(\theta - \alpha \cdot d\theta) - \mathrm{JCE}(\theta)",
        "Send the same batch through the new weights. A short step lowers JCE. A long one can "
        "overshoot, because a slope holds only close to where it was measured. Training is this "
        "step, thousands of times, on new batches.",
        "x y", "after", worked.change, (jce,),
    ),
)  # fmt: skip
