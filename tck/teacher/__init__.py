"""Large pretrained networks that only training runs. No model or export holds them."""

from tck.teacher.sam import Prompt
from tck.teacher.teacher import OFFER_SIDE, Teacher, downloaded_teacher

__all__ = ["OFFER_SIDE", "Prompt", "Teacher", "downloaded_teacher"]
