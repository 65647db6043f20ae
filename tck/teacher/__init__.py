"""Large pretrained networks that only training runs. No model or export holds them."""

from tck.teacher.teacher import Teacher

__all__ = ["Teacher"]
