"""Long lists, a page at a time."""

import math
from typing import Annotated

from fastapi import Query

PageNumber = Annotated[int, Query(alias="page", ge=1)]
Words = Annotated[str, Query(max_length=500)]


class Pager:
    """A number past the end gives the last page, since the list may have shrunk."""

    size = 30

    def __init__(self, number: int, total: int) -> None:
        self.total, self.last = total, max(1, math.ceil(total / self.size))
        self.number = min(number, self.last)
        self.offset = (self.number - 1) * self.size
