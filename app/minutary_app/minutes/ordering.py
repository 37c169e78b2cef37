"""The order of items: the summary, and then each topic followed by its own items."""

from collections.abc import Sequence
from math import inf

from minutary_app.minutes.document import MinutesItem
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Seconds


def get_sort_key(item: MinutesItem) -> tuple[Seconds, bool]:
    """Order by moment, with a topic before the other items of its moment, and items without a moment last."""
    if item.kind == ItemKind.SUMMARY:
        return -inf, False
    moment = inf if item.moment is None else item.moment
    return moment, item.kind != ItemKind.TOPIC


def find_chronological_index(items: Sequence[MinutesItem], new_item: MinutesItem) -> int:
    """Return the index for `new_item` under the topic of its moment. A later topic's items may cite earlier words."""
    new_key = get_sort_key(new_item)
    later_topic_indices = (
        index for index, item in enumerate(items) if item.kind == ItemKind.TOPIC and get_sort_key(item) > new_key
    )
    index = next(later_topic_indices, len(items))
    while index > 0 and get_sort_key(items[index - 1]) > new_key:
        index -= 1
    return index
